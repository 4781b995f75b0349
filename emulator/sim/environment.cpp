// The LATECU_SIM_ variables.
#include "emulator/driver/device/devices.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/readings.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/take.hpp"
#include "support/text.hpp"

#include <charconv>
#include <cstdlib>
#include <utility>

namespace latecu::emulator {
namespace {

struct Environment {
    bool has_been_read = false;
    std::string mistake;
};

template <class Number>
Number whole_number(std::string_view text) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    require(error == std::errc{} && end == text.data() + text.size(), "a whole number was expected");
    return number;
}

void read_variable(const char* name, void (*apply)(std::string_view)) {
    const char* value = std::getenv(name);
    try {
        if (value && *value)
            apply(value);
    } catch (const Refusal& refusal) {
        the<Environment>().mistake = detail::text("{}={}: {}", name, value, refusal.why);
    }
}

void read_checks(std::string_view list) {
    sim::Checks checks;
    while (!list.empty()) {
        const std::string_view word = detail::take_until(list, ',');
        require(word == "all" || word == "races" || word == "init" || word == "none",
                "all, races, init or none was expected");
        checks.races |= word == "all" || word == "races";
        checks.init |= word == "all" || word == "init";
    }
    checks.print = checks.races || checks.init;
    the<Scrutiny>().checks = checks;
}

} // namespace

void read_environment() {
    if (std::exchange(the<Environment>().has_been_read, true))
        return;
    read_variable("LATECU_SIM_DEVICES", [](std::string_view value) { set_device_count(whole_number<int>(value)); });
    read_variable("LATECU_SIM_FAIL", [](std::string_view value) {
        require(value.find(':') != value.npos, "FUNCTION:CODE was expected");
        const std::string function(detail::take_until(value, ':'));
        inject(function.c_str(), static_cast<sys::Result>(whole_number<int>(value)), 0, UINT64_MAX);
    });
    read_variable("LATECU_SIM_NVML", read_nvml_settings);
    read_variable("LATECU_SIM_CHECK", read_checks);
    read_variable("LATECU_SIM_SEED",
                  [](std::string_view value) { the<Scrutiny>().seed = whole_number<std::uint64_t>(value); });
    read_variable("LATECU_SIM_BUDGET",
                  [](std::string_view value) { the<Scrutiny>().budget = whole_number<std::uint64_t>(value); });
}

void Simulator::initialize() {
    const std::string& mistake = the<Environment>().mistake;
    // Whoever asked for checks must hear that there are none, even from a program that goes on without a GPU.
    if (mistake.starts_with("LATECU_SIM_CHECK="))
        print_finding(mistake);
    require(mistake.empty(), mistake.c_str());
}

} // namespace latecu::emulator
