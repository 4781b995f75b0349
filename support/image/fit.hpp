// Whether an image runs on a GPU and a driver, and the words for why not.
#pragma once

#include "support/image/code.hpp"

#include <span>

namespace latecu::detail {

/// Whether the GPU can run the code, given a driver that takes it. True where the code names no architecture.
bool suits(const ImageEntry& code, ComputeCapability gpu) noexcept;

enum class Fit {
    runs,
    wrong_gpu,  ///< No code suits the GPU.
    old_driver, ///< Some does, but the driver is too old for it.
};

struct Choice {
    Fit fit = Fit::wrong_gpu;
    /// What the driver would load, or with `old_driver` what needs the least update. Null with `wrong_gpu`.
    const ImageEntry* code = nullptr;
};

/// As the driver chooses: machine code before PTX, and then the newest architecture. The choice points into `entries`.
Choice choose_code(std::span<const Code> entries, ComputeCapability gpu, int cuda_version) noexcept;
Choice choose_code(std::span<const ImageEntry> entries, ComputeCapability gpu, int cuda_version) noexcept;

/// "PTX 8.7 for sm_80", "a cubin for sm_90" or "a fatbin that holds sm_80 and sm_120, and no PTX".
std::string describe_image(ImageKind kind, std::span<const Code> entries);

} // namespace latecu::detail
