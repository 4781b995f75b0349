// Which CUDA brought which PTX.
#pragma once

#include <latecu/capabilities.hpp>

#include <algorithm>

namespace latecu::detail {

/// Releases over which the two numberings rise in step. CUDA 12.6 brought no new PTX.
struct ReleaseRun {
    int first_cuda, last_cuda;
    PtxVersion first_ptx;
};

constexpr ReleaseRun release_runs[] = {
    {13000, 13020, {9, 0}}, {12070, 12090, {8, 6}}, {12000, 12050, {8, 0}},
    {11000, 11080, {7, 0}}, {10000, 10020, {6, 3}}, {9000, 9020, {6, 0}},
};

/// A driver newer than the table takes at least this.
constexpr PtxVersion newest_ptx_of(int cuda_version) noexcept {
    for (const ReleaseRun& run : release_runs)
        if (cuda_version >= run.first_cuda)
            return {run.first_ptx.major,
                    run.first_ptx.minor + (std::min(cuda_version, run.last_cuda) - run.first_cuda) / 10};
    return {};
}

/// Past the table's end the numberings are taken to stay in step. Zero before CUDA 9.
constexpr int oldest_cuda_for(PtxVersion ptx) noexcept {
    for (const ReleaseRun& run : release_runs)
        if (ptx >= run.first_ptx)
            return run.first_cuda + (ptx.major - run.first_ptx.major) * 1000 + (ptx.minor - run.first_ptx.minor) * 10;
    return 0;
}

} // namespace latecu::detail
