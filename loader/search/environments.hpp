// Searches the folders in which Python wheels and conda environments keep NVIDIA's libraries.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

/// The folders of site-packages/nvidia that may hold a library.
struct WheelFilter {
    std::string_view wheel = {}; ///< As in its description. Empty takes any.
    int cuda_major = 0;          ///< Of a folder that a major's libraries share. 0 takes any.
};

/// Offers the environments that the calling binary lies in, and then the active ones.
void search_environments(Search& search, const WheelFilter& filter) noexcept;

/// Offers the installation that `member` is part of: the folder of its real file, that of any link to it, and the
/// other wheels beside its own.
void search_installation(Search& search, const WheelFilter& filter, const char* member) noexcept;

} // namespace latecu::detail
