// The names and versions of the table's entries, and the names and meanings of the driver's errors, from the generated
// data. Nothing here needs the C++ runtime.
#pragma once

#include <cstddef>

namespace latecu::detail {

/// The export behind an entry of sys::Table, such as "cuStreamCreate". `index` is below sys::entry_count.
const char* entry_name(std::size_t index) noexcept;

/// The CUDA version that introduced an entry, such as 11020.
int entry_since(std::size_t index) noexcept;

/// NVIDIA's name for a result, such as "CUDA_ERROR_NO_DEVICE"; null for an unknown one.
const char* error_name(int code) noexcept;

/// What a result means, in one line; null for an unknown one.
const char* error_text(int code) noexcept;

} // namespace latecu::detail
