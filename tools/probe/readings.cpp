// NVML's readings of a device, and what is worth a warning among them.
#include "readings.hpp"

#include <latecu/driver.hpp>
#include <latecu/nvml.hpp>

#include <fmt/core.h>

namespace latecu::command {
namespace {

template <class T>
Json or_null(const std::optional<T>& reading) {
    return reading ? Json(*reading) : Json();
}

Json throttling_of(const nvml::Readings& now) {
    Json names = now.throttling ? Json::array() : Json();
    for (const nvml::Throttle reason : now.throttling.value_or(std::vector<nvml::Throttle>()))
        names.push_back(name(reason));
    return names;
}

Json processes_of(const nvml::Readings& now) {
    Json list = now.processes ? Json::array() : Json();
    for (const nvml::Process& process : now.processes.value_or(std::vector<nvml::Process>()))
        list.push_back({{"id", process.id}, {"name", process.name}, {"memory", or_null(process.memory)}});
    return list;
}

/// Null for a reason that is no fault, such as being idle or a limit that was set on purpose.
const char* cause_of(nvml::Throttle reason) {
    switch (reason) {
    case nvml::Throttle::power_limit:
        return "it has reached its power limit";
    case nvml::Throttle::hardware_slowdown:
        return "its board has cut the clocks, for heat or power";
    case nvml::Throttle::thermal:
        return "it is too hot. Check its cooling";
    case nvml::Throttle::power_brake:
        return "the power supply has asked it to slow down";
    default:
        return nullptr;
    }
}

Json warnings_of(const nvml::Readings& now) {
    Json warnings = Json::array();
    // A lower generation is not one: every GPU drops to the first while it is idle.
    if (now.link_width && now.max_link_width && *now.link_width < *now.max_link_width)
        warnings.push_back(fmt::format("The PCIe link is narrowed to x{} of x{}, which slows copies. Unless it widens "
                                       "under load, check the slot and any riser.",
                                       *now.link_width, *now.max_link_width));
    for (const nvml::Throttle reason : now.throttling.value_or(std::vector<nvml::Throttle>()))
        if (const char* cause = cause_of(reason))
            warnings.push_back(fmt::format("The GPU is throttled: {}.", cause));
    if (now.uncorrected_errors.value_or(0) != 0)
        warnings.push_back(fmt::format("Its memory has had errors that ECC could not correct ({}). Reset the GPU.",
                                       *now.uncorrected_errors));
    return warnings;
}

} // namespace

Json describe_readings(const DeviceInfo& device) {
    if (driver().is_cpu())
        return {{"free_memory", or_null(nvml::free_memory(device))}};
    const nvml::Readings now = nvml::read(device);
    // A GPU that shares the host's memory has this figure without NVML's help.
    const std::optional<std::size_t> free_memory = now.free_memory ? now.free_memory : nvml::free_memory(device);
    if (!now && free_memory)
        return {{"free_memory", *free_memory}, {"why_no_readings", now.problem}};
    if (!now)
        return {{"why_no_readings", now.problem}};
    return {{"free_memory", or_null(free_memory)},
            {"readings",
             {{"used_memory", or_null(now.used_memory)},
              {"utilization", or_null(now.utilization)},
              {"memory_utilization", or_null(now.memory_utilization)},
              {"temperature", or_null(now.temperature)},
              {"power", or_null(now.power)},
              {"power_limit", or_null(now.power_limit)},
              {"sm_clock", or_null(now.sm_clock)},
              {"max_sm_clock", or_null(now.max_sm_clock)},
              {"memory_clock", or_null(now.memory_clock)},
              {"max_memory_clock", or_null(now.max_memory_clock)},
              {"throttling", throttling_of(now)},
              {"link_generation", or_null(now.link_generation)},
              {"max_link_generation", or_null(now.max_link_generation)},
              {"link_width", or_null(now.link_width)},
              {"max_link_width", or_null(now.max_link_width)},
              {"ecc_enabled", or_null(now.ecc_enabled)},
              {"corrected_errors", or_null(now.corrected_errors)},
              {"uncorrected_errors", or_null(now.uncorrected_errors)},
              {"mig_enabled", or_null(now.mig_enabled)},
              {"processes", processes_of(now)}}},
            {"warnings", warnings_of(now)}};
}

} // namespace latecu::command
