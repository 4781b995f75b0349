#include "emulator/sim/readings.hpp"

#include "emulator/driver/device/devices.hpp"
#include "support/environment/variable.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

using sim::Readings;

#define FIELD(name)                                                                                                    \
    { #name, &Readings::name }
constexpr std::pair<std::string_view, std::int64_t Readings::*> fields[] = {
    FIELD(memory_of_others),    FIELD(utilization),        FIELD(memory_utilization), FIELD(temperature),
    FIELD(milliwatts),          FIELD(max_milliwatts),     FIELD(sm_clock),           FIELD(max_sm_clock),
    FIELD(memory_clock),        FIELD(max_memory_clock),   FIELD(throttle_reasons),   FIELD(link_generation),
    FIELD(max_link_generation), FIELD(link_width),         FIELD(max_link_width),     FIELD(ecc_enabled),
    FIELD(corrected_errors),    FIELD(uncorrected_errors), FIELD(mig_enabled)};
#undef FIELD
static_assert(std::size(fields) * sizeof(std::int64_t) == sizeof(Readings));

/// What other processes hold is taken from the device, so that the driver's functions miss it too.
void set_readings(Device& gpu, const Readings& wanted) {
    const std::size_t own = gpu.used_memory - memory_of_others(readings_of(gpu));
    const std::size_t others = memory_of_others(wanted);
    require(others <= gpu.total_memory - std::min(own, gpu.total_memory),
            "other processes can hold from none of the free memory to all of it");
    gpu.used_memory = own + others;
    singleton<NvmlSettings>().readings[gpu.ordinal] = wanted;
}

template <class Number>
Number number_in(std::string_view text) {
    const std::optional<Number> number = detail::parse_integer<Number>(text);
    require(number.has_value(), "NAME=NUMBER or DEVICE.NAME=NUMBER was expected");
    return *number;
}

void set_one(Device& gpu, std::string_view name, std::int64_t value) {
    const auto* field = std::find_if(std::begin(fields), std::end(fields),
                                     [&](auto each) { return detail::is_word(name, each.first); });
    require(field != std::end(fields), "a name is no member of latecu::sim::Readings");
    Readings changed = readings_of(gpu);
    changed.*field->second = value;
    set_readings(gpu, changed);
}

} // namespace

const Readings& readings_of(const Device& gpu) {
    return singleton<NvmlSettings>().readings[gpu.ordinal];
}

std::size_t memory_of_others(const Readings& readings) {
    return readings.memory_of_others == sim::unsupported ? 0 : static_cast<std::size_t>(readings.memory_of_others);
}

void read_nvml_settings(std::string_view list) {
    detail::for_each_item(list, [](std::string_view value) {
        std::string_view name = detail::take_until(value, '=');
        if (detail::is_word(name, "failure")) {
            singleton<NvmlSettings>().failure = number_in<int>(value);
        } else if (name.find('.') != name.npos) {
            Device& gpu = device(number_in<int>(detail::take_until(name, '.')));
            set_one(gpu, name, number_in<std::int64_t>(value));
        } else {
            for (int ordinal = 0; ordinal < device_count(); ++ordinal)
                set_one(device(ordinal), name, number_in<std::int64_t>(value));
        }
    });
}

void control_readings(Controls& controls) {
    controls.set_readings = [](int gpu, const Readings* wanted) {
        return control([&] { set_readings(device(gpu), *wanted); });
    };
    controls.set_nvml_failure = [](int status) { return control([&] { singleton<NvmlSettings>().failure = status; }); };
}

} // namespace latecu::emulator
