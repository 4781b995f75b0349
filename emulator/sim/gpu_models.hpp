// The GPUs that the simulator can be, one of which LATECU_SIM_GPU chooses.
#pragma once

#include "emulator/driver/device/devices.hpp"

#include <string_view>

namespace latecu::emulator {

/// Takes "sm_86", "86" or "8.6", in any case, and refuses anything else. It has to come before any device is made.
void choose_gpu_model(std::string_view architecture);

/// Gives a new device the name, the attributes and the NVML readings of the chosen GPU, if one has been chosen.
void apply_gpu_model(Device& device);

} // namespace latecu::emulator
