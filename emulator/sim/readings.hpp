// The values that the simulator's NVML reports, which tests set through sim::set_readings or LATECU_SIM_NVML.
#pragma once

#include "emulator/sim/simulator.hpp"

#include <map>
#include <string_view>

namespace latecu::emulator {

struct NvmlSettings {
    std::map<int, sim::Readings> readings; ///< By ordinal.
    int failure = 0;                       ///< The status that every call gives.
};

const sim::Readings& readings_of(const Device& gpu);

/// The bytes that other processes hold: none if the GPU does not report its memory.
std::size_t memory_of_others(const sim::Readings& readings);

/// Applies LATECU_SIM_NVML: "temperature=90,1.link_width=8", where a number before a name picks one device.
void read_nvml_settings(std::string_view list);

} // namespace latecu::emulator
