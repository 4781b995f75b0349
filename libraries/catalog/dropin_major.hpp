// Records which CUDA major each of this binary's drop-ins was built for. The wrappers search for that major too, since
// a handle must come from the same copy of the library that the drop-in will pass it to.
#pragma once

#include "loader/search/description.hpp"

namespace latecu::detail {

/// In both, `library` is one of the catalog's.
void set_dropin_major(const LibraryDescription& library, int cuda_major) noexcept;

/// 0 if the binary has no drop-in for the library.
int dropin_major(const LibraryDescription& library) noexcept;

} // namespace latecu::detail
