// Which CUDA major this binary's drop-ins call. A handle must come from the library that a drop-in will pass it to.
#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail {

void note_dropin(const Product& product, int cuda_major) noexcept;

/// 0 if the binary has no drop-in for the product.
int dropin_major(const Product& product) noexcept;

} // namespace latecu::detail
