// Decides which code object of an image a GPU and a driver would load, and describes an image for error messages.
#pragma once

#include "support/image/code_object.hpp"

#include <span>

namespace latecu::detail {

/// Whether the GPU can run the code, given a driver that takes it. True where the code names no architecture.
bool targets_gpu(const ImageEntry& code, ComputeCapability gpu) noexcept;

enum class Compatibility {
    runs,
    wrong_gpu,  ///< No code suits the GPU.
    old_driver, ///< Some does, but the driver is too old for it.
};

struct CodeChoice {
    Compatibility compatibility = Compatibility::wrong_gpu;
    /// What the driver would load, or with `old_driver` what needs the least update. Null with `wrong_gpu`.
    const ImageEntry* code = nullptr;
};

/// As the driver chooses: machine code before PTX, and then the newest architecture. The choice points into `entries`.
CodeChoice choose_code(std::span<const CodeObject> entries, ComputeCapability gpu, int cuda_version) noexcept;
CodeChoice choose_code(std::span<const ImageEntry> entries, ComputeCapability gpu, int cuda_version) noexcept;

/// "PTX 8.7 for sm_80", "a cubin for sm_90" or "a fatbin that holds sm_80 and sm_120, and no PTX".
std::string describe_image(ImageKind kind, std::span<const CodeObject> entries);

} // namespace latecu::detail
