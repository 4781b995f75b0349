// Arithmetic on doubles in any rounding mode, without the host's modes or its fused multiply-add. NaNs are the host's.
#pragma once

#include "formats.hpp"

namespace latecu::ptx::arithmetic {

double fused(double a, double b, double c, Rounding rounding);
double quotient(double a, double b, Rounding rounding);
double square_root(double a, Rounding rounding);

} // namespace latecu::ptx::arithmetic
