// Converts between CUDA versions and the PTX versions that they introduced.
#pragma once

#include <latecu/capabilities.hpp>

#include <algorithm>

namespace latecu::detail {

/// CUDA releases in which each minor version brought the next minor version of PTX. CUDA 12.6 brought no new PTX.
struct ReleaseRange {
    int first_cuda, last_cuda;
    PtxVersion first_ptx;
};

constexpr ReleaseRange release_ranges[] = {
    {13000, 13020, {9, 0}}, {12070, 12090, {8, 6}}, {12000, 12050, {8, 0}},
    {11000, 11080, {7, 0}}, {10000, 10020, {6, 3}}, {9000, 9020, {6, 0}},
};

/// A driver newer than the table takes at least this.
constexpr PtxVersion newest_ptx_of(int cuda_version) noexcept {
    for (const ReleaseRange& range : release_ranges)
        if (cuda_version >= range.first_cuda)
            return {range.first_ptx.major,
                    range.first_ptx.minor + (std::min(cuda_version, range.last_cuda) - range.first_cuda) / 10};
    return {};
}

/// Past the table's end the numberings are taken to stay in step. Zero before CUDA 9.
constexpr int oldest_cuda_for(PtxVersion ptx) noexcept {
    for (const ReleaseRange& range : release_ranges)
        if (ptx >= range.first_ptx)
            return range.first_cuda + (ptx.major - range.first_ptx.major) * 1000 +
                   (ptx.minor - range.first_ptx.minor) * 10;
    return 0;
}

} // namespace latecu::detail
