// The search for one of the catalog's libraries: the general one, plus the checks that only NVIDIA's libraries allow.
// Nothing here needs the C++ runtime.
#pragma once

#include "loader/search/find_library.hpp"

namespace latecu::detail {

/// As `find_library`. It also passes over link stubs, and asks each file its version to learn its CUDA major. The
/// result's `version` is that major's, such as 13000, or 0 if it is not known.
SearchResult find_nvidia_library(const LibraryDescription& library, SearchOptions options = {}) noexcept;

/// Turns a library that was found into one that is unavailable, if the driver is emulated and the library holds
/// kernels. It would run those through a CUDA runtime of its own, which relies on private parts of NVIDIA's driver.
void refuse_if_emulated(const LibraryDescription& library, SearchResult& found) noexcept;

} // namespace latecu::detail
