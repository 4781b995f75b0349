// Where Python wheels and conda environments keep NVIDIA's libraries.
#pragma once

#include "loader/search/library.hpp"

namespace latecu::detail {

/// Offers the environments that the calling binary lies in, and then the active ones.
void search_environments(Search& search, const LibraryDescription& wanted) noexcept;

/// Offers the installation that `member` is part of: the folder of its real file, that of any link to it, and the
/// other wheels beside its own.
void search_installation(Search& search, const LibraryDescription& wanted, const char* member) noexcept;

} // namespace latecu::detail
