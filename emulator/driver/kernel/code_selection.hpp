// Finding, in an image, the code that a device would take.
#pragma once

#include "emulator/driver/device/devices.hpp"

#include <optional>
#include <string_view>

namespace latecu::emulator {

struct SelectedCode {
    bool has_machine_code = false; ///< If so, a GPU would run that, and never read the PTX.
    std::optional<std::string> ptx;
    std::string why_no_ptx;                          ///< With what to do about it.
    std::optional<std::vector<std::string>> kernels; ///< Those of the machine code, if they can be read.
};

/// Refuses an image that is damaged, or that has nothing for the device.
SelectedCode select_code(std::string_view image, const Device& gpu);

/// Refuses what is no image, or a damaged one.
void require_image(std::string_view image);
/// The extent of an image that comes with no size.
std::string_view image_at(const void* start);
std::string read_file(const char* path);

} // namespace latecu::emulator
