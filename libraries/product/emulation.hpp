// NVIDIA's libraries on a driver that is not NVIDIA's. Nothing here needs the C++ runtime.
#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail {

/// Turns a library that was found into one that is unavailable, if it cannot start on this driver. One that holds
/// kernels runs them through a CUDA runtime of its own, which relies on parts of the driver that are not public.
void refuse_if_emulated(const Product& product, LibraryFacts& facts) noexcept;

} // namespace latecu::detail
