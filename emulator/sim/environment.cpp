// Applies the LATECU_SIM_ variables. What is not understood changes nothing, and is kept for the probe's report.
#include "emulator/driver/device/devices.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/gpu_models.hpp"
#include "emulator/sim/readings.hpp"
#include "emulator/sim/report.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/environment/ignored_setting.hpp"
#include "support/environment/variable.hpp"
#include "support/text.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

using detail::is_word;

struct Environment {
    struct Ignored {
        const char* name;
        std::string value, reason;
    };

    bool has_been_read = false;
    std::vector<Ignored> ignored;
};

/// Takes a value, or refuses it and changes nothing.
using Apply = void (*)(std::string_view value);

void try_value(const char* name, std::string_view value, Apply apply) {
    try {
        apply(value);
    } catch (const Refusal& refusal) {
        singleton<Environment>().ignored.push_back({name, std::string(value), refusal.why});
    }
}

void read_variable(const char* name, Apply apply) {
    if (const detail::EnvironmentVariable variable(name); variable.is_set())
        try_value(name, variable.text(), apply);
}

void read_list(const char* name, Apply apply) {
    const detail::EnvironmentVariable variable(name);
    detail::for_each_item(variable.text(), [&](std::string_view item) { try_value(name, item, apply); });
}

template <class Integer>
Integer whole_number(std::string_view text) {
    const std::optional<Integer> number = detail::parse_integer<Integer>(text);
    require(number.has_value(), "a whole number was expected");
    return *number;
}

bool switch_value(std::string_view text) {
    const std::optional<bool> is_on = detail::parse_switch(text);
    require(is_on.has_value(), "1 or 0 was expected");
    return *is_on;
}

void turn_on_check(std::string_view word) {
    const std::optional<bool> is_on = detail::parse_switch(word);
    const bool all = is_word(word, "all") || is_on == true;
    const bool races = all || is_word(word, "races");
    const bool init = all || is_word(word, "init");
    const bool streams = all || is_word(word, "streams");
    const bool leaks = is_word(word, "leaks");
    const bool any = races || init || streams || leaks;
    require(any || is_word(word, "none") || is_on == false, "all, races, init, streams, leaks or none was expected");
    require(!leaks || can_check_leaks(), "leaks are not checked on this system");
    sim::Checks& checks = singleton<CheckSettings>().checks;
    checks.races |= races;
    checks.init |= init;
    checks.streams |= streams;
    checks.leaks |= leaks;
    checks.print |= any;
}

/// The driver's own spelling of a function's name, or else the name as it is.
std::string function_named(std::string_view name) {
    for (const Entry& entry : entries())
        for (const std::string_view spelling : {entry.name, entry.family})
            if (is_word(name, spelling))
                return std::string(spelling);
    return std::string(name);
}

void make_function_fail(std::string_view setting) {
    require(setting.find(':') != setting.npos, "FUNCTION:CODE was expected");
    const std::string function = function_named(detail::take_until(setting, ':'));
    inject(function.c_str(), static_cast<sys::Result>(whole_number<int>(setting)), 0, UINT64_MAX);
}

void read_checks_and_reporting() {
    read_list("LATECU_SIM_CHECK", turn_on_check);
    read_variable("LATECU_SIM_KEEP_GOING",
                  [](std::string_view value) { singleton<CheckSettings>().checks.keep_going = switch_value(value); });
    read_variable("LATECU_SIM_BREAK", [](std::string_view value) { set_break_on_findings(switch_value(value)); });
    read_variable("LATECU_SIM_SUPPRESSIONS", read_suppressions);
    read_variable("LATECU_SIM_SARIF", add_findings_to_sarif);
    // Whoever asked for one of these must hear that it is off, even from a program that shows no report.
    for (const Environment::Ignored& setting : singleton<Environment>().ignored)
        print_note(detail::text("{}={} was ignored: {}", setting.name, setting.value, setting.reason));
}

} // namespace

void read_environment() {
    if (std::exchange(singleton<Environment>().has_been_read, true))
        return;
    report_at_exit();
    read_checks_and_reporting();
    read_variable("LATECU_SIM_GPU", choose_gpu_model);
    read_variable("LATECU_SIM_DEVICES", [](std::string_view value) { set_device_count(whole_number<int>(value)); });
    read_variable("LATECU_SIM_FAIL", make_function_fail);
    read_list("LATECU_SIM_NVML", read_nvml_settings);
    read_variable("LATECU_SIM_SEED",
                  [](std::string_view value) { singleton<CheckSettings>().seed = whole_number<std::uint64_t>(value); });
    read_variable("LATECU_SIM_BUDGET", [](std::string_view value) {
        singleton<CheckSettings>().budget = whole_number<std::uint64_t>(value);
    });
}

extern "C" bool latecu_sim_ignored_setting(std::size_t index, detail::IgnoredSetting* setting) {
    bool exists = false;
    control([&] {
        const auto& ignored = singleton<Environment>().ignored;
        exists = index < ignored.size();
        if (exists)
            *setting = {ignored[index].name, ignored[index].value.c_str(), ignored[index].reason.c_str()};
    });
    return exists;
}

} // namespace latecu::emulator
