#include "options.hpp"

#include <CLI/CLI.hpp>

namespace latecu::run {
namespace {

constexpr const char* footer = R"(Examples:
  nvcc -cudart shared -lineinfo test.cu -o test
  latecu-run -- ./test
  latecu-run --check all,leaks --sarif findings.sarif -- ctest
  latecu-run --break -- gdb ./test
  latecu-run --cpu -- python train.py

Exit status: the program's. If that is 0, it is 1 after a finding or a kernel that could not run.
It is 2 for wrong usage, 125 if latecu-run fails, 126 if the program cannot start, and 127 if it is not found.)";

/// Only the simulator knows which values are good, so they are checked once it is loaded.
constexpr struct {
    const char *option, *value_name, *variable, *help;
    bool is_list = false;
} simulator_options[] = {
    {"--check", "CHECKS", "LATECU_SIM_CHECK",
     "What to look for: all (the default: races, init and streams), leaks or none", true},
    {"--suppressions", "FILE", "LATECU_SIM_SUPPRESSIONS", "Accept the findings that the rules in this file match"},
    {"--gpu", "sm_NN", "LATECU_SIM_GPU", "The GPU to simulate, from sm_75 to sm_90 (the default)"},
    {"--devices", "COUNT", "LATECU_SIM_DEVICES", "The number of GPUs"},
    {"--seed", "NUMBER", "LATECU_SIM_SEED", "Shuffle the order of blocks and warps, repeatably"},
    {"--budget", "COUNT", "LATECU_SIM_BUDGET", "Stop a kernel once a thread has run this many instructions"},
    {"--fail", "FUNCTION:CODE", "LATECU_SIM_FAIL", "Make a driver function fail, as in cuMemAlloc:2"},
    {"--nvml", "READINGS", "LATECU_SIM_NVML", "Set NVML's readings, as in temperature=95", true},
};

constexpr struct {
    const char *option, *variable, *value, *help;
} simulator_flags[] = {
    {"--halt-on-error", "LATECU_SIM_KEEP_GOING", "0", "Make the first finding a fault, which later calls return"},
    {"--break", "LATECU_SIM_BREAK", "1", "Stop in the debugger at each finding, if PROGRAM is or runs under one"},
};

// An unset variable in a script must not turn the checks off.
void refuse_if_blank(const char* option, const std::string& value) {
    if (value.find_first_not_of(", \t\r\n") == std::string::npos)
        throw CLI::ValidationError(option, "the value is empty");
}

class HelpFormatter : public CLI::Formatter {
public:
    HelpFormatter() { column_width(34); }

    std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
        return "Usage: " + name + " [OPTIONS] -- PROGRAM [ARGUMENT...]\n";
    }
    std::string make_option_opts(const CLI::Option* option) const override {
        return option->get_expected_min() > 0 ? ' ' + option->get_type_name() : "";
    }
};

/// The command starts after "--", or at the first word that is neither an option nor its value. CLI11 never sees it,
/// since it would take some of the program's arguments apart.
std::size_t count_own_arguments(const CLI::App& app, const std::vector<std::string>& arguments) {
    std::size_t count = 0;
    while (count < arguments.size() && arguments[count].starts_with('-') && arguments[count] != "--") {
        const CLI::Option* const option = app.get_option_no_throw(arguments[count++]);
        if (option != nullptr && option->get_expected_min() > 0 && count < arguments.size() && arguments[count] != "--")
            ++count;
    }
    return count;
}

} // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments) {
    Options options;
    CLI::App app("Runs a CUDA program with no GPU: on a simulator that finds its mistakes, or on the CPU.",
                 "latecu-run");
    app.footer(footer);
    app.formatter(std::make_shared<HelpFormatter>());
    app.set_version_flag("--version", "latecu-run " LATECU_VERSION_TEXT);
    CLI::Option* const cpu = app.add_flag("--cpu", options.cpu, "Use the CPU device, which is fast and checks little");
    for (const auto& each : simulator_options) {
        const auto keep = [&options, &each](const std::string& value) {
            refuse_if_blank(each.option, value);
            options.settings.push_back({each.option, each.variable, value});
        };
        CLI::Option* const option = app.add_option_function<std::string>(each.option, keep, each.help);
        option->type_name(each.value_name)->group("The simulator")->excludes(cpu);
        if (each.is_list)
            option->join(',');
    }
    for (const auto& each : simulator_flags) {
        const auto keep = [&options, &each] { options.settings.push_back({each.option, each.variable, each.value}); };
        app.add_flag_callback(each.option, keep, each.help)->group("The simulator")->excludes(cpu);
    }
    const auto keep_sarif = [&](const std::string& file) {
        refuse_if_blank("--sarif", file);
        options.sarif = file;
    };
    app.add_option_function<std::string>("--sarif", keep_sarif, "Also write the findings to a SARIF file, for CI")
        ->type_name("FILE");
    app.add_option("--cuda", options.cuda_version, "The driver's CUDA version: 11.4, 12.0 or 13.2 (the default)")
        ->type_name("VERSION")
        ->check(CLI::IsMember({"11.4", "12.0", "13.2"}).description(""))
        ->group("The simulator")
        ->excludes(cpu);

    auto command = arguments.begin() + static_cast<std::ptrdiff_t>(count_own_arguments(app, arguments));
    try {
        app.parse(std::vector(std::make_reverse_iterator(command), arguments.rend()));
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw UsageError{error.what()};
    }
    if (command != arguments.end() && *command == "--")
        ++command;
    options.command.assign(command, arguments.end());
    if (options.command.empty())
        throw UsageError{"no program was named"};
    return options;
}

} // namespace latecu::run
