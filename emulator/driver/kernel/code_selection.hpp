// Finding, in an image, the code that a device would take.
#pragma once

#include "emulator/driver/device/devices.hpp"

#include <optional>
#include <string_view>

namespace latecu::emulator {

/// An image as a program gives it.
struct CodeImage {
    std::string bytes;
    /// If nvcc has linked it (-rdc=true), it has machine code only. These are the fatbins that went into it.
    std::vector<std::string> relocatable_parts{};
};

struct SelectedCode {
    bool has_machine_code = false; ///< If so, a GPU would run that, and never read the PTX.
    std::optional<std::string> ptx;
    std::string why_no_ptx;                          ///< With what to do about it.
    std::optional<std::vector<std::string>> kernels; ///< Those of the machine code, if they can be read.
};

/// Refuses an image that is damaged, or that has nothing for the device. The PTX of a linked image is that of all its
/// parts, one after another.
SelectedCode select_code(const CodeImage& image, const Device& gpu);

/// Refuses what is no image, or a damaged one.
void require_image(std::string_view image);
/// Copies an image that comes with no size, or all that the CUDA runtime's wrapper points to.
CodeImage image_at(const void* start);
CodeImage read_file(const char* path);

} // namespace latecu::emulator
