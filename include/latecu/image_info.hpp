// What an image holds, and where it runs. Nothing here throws, or needs a GPU or a driver.
#pragma once

#include <latecu/capabilities.hpp>
#include <latecu/image.hpp>

#include <string>
#include <vector>

namespace latecu {

enum class CodeKind {
    ptx,     ///< Text that the driver compiles.
    cubin,   ///< Machine code.
    tile_ir, ///< Compiled by drivers from CUDA 13.1.
    other,   ///< Something in a fatbin that latecu does not read, such as code for link-time optimisation.
};

/// The GPUs that code was compiled for.
struct Architecture {
    /// All zero where the image does not say.
    ComputeCapability compute_capability{};
    /// 'a' for that GPU alone (sm_90a), 'f' for its family (sm_100f), or none.
    char suffix = '\0';

    friend bool operator==(const Architecture&, const Architecture&) = default;
};

/// One piece of code. A fatbin has several, of which the driver picks one.
struct ImageEntry {
    CodeKind kind = CodeKind::other;
    Architecture architecture{};
    /// Zero unless it is PTX.
    PtxVersion ptx_version{};
    /// The oldest driver that takes it, as a CUDA version: 12040 is 12.4. Zero where the image does not say.
    int oldest_cuda = 0;
};

} // namespace latecu
