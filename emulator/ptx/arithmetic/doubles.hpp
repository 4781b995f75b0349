// Arithmetic on doubles in any rounding mode, without the host's modes or its fused multiply-add.
// The bits of a NaN are whatever the host gives.
#pragma once

#include "formats.hpp"

namespace latecu::ptx::arithmetic {

double fused_multiply_add(double a, double b, double c, Rounding rounding);
double divide_rounded(double a, double b, Rounding rounding);
double square_root(double a, Rounding rounding);

} // namespace latecu::ptx::arithmetic
