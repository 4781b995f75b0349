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

/// "sm_90a".
std::string to_string(Architecture architecture);

/// "ptx", "cubin", "tile_ir" or "other".
const char* name(CodeKind kind) noexcept;

/// An image's table of contents. It does not need the image.
struct ImageInfo {
    /// For runs_on() and why_not(): a driver that is new enough for anything.
    static constexpr int any_driver = 1'000'000'000;

    std::vector<ImageEntry> entries;
    /// "a fatbin that holds sm_80 and sm_120, and no PTX".
    std::string summary;
    /// Why it is no image, or a damaged one. Empty on success.
    std::string error;

    /// As inspect_image(). The path is UTF-8.
    static ImageInfo from_file(const std::string& path);

    explicit operator bool() const noexcept { return error.empty(); }

    /// That of its oldest PTX, or zero if it has none.
    PtxVersion ptx_version() const noexcept;
    /// The oldest driver that takes any of its code, or zero if it does not say.
    int oldest_cuda() const noexcept;

    /// Whether it has code that suits such a GPU and driver. Whether that code compiles, only a driver can tell.
    bool runs_on(ComputeCapability gpu, int cuda_version = any_driver) const noexcept;
    /// Empty if it runs.
    std::string why_not(ComputeCapability gpu, int cuda_version = any_driver) const;
};

ImageInfo inspect_image(Image image);

} // namespace latecu
