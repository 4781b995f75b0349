#include "options.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace latecu::command {
namespace {

constexpr const char* footer = R"(Examples:
  latecu-probe --require "cuda>=12.4, cc>=8.0, memory>=16GiB, memory_pools"
  latecu-probe --require "free_memory>=8GiB, most_free_memory"
  latecu-probe --self-test --json

Exit status: 0 if CUDA is ready and all that was asked for holds, 1 if not, 2 for wrong usage.)";

Requirements read_requirements(const std::vector<std::string>& lists) {
    std::string text;
    for (const std::string& list : lists) {
        // An unset variable in an installer must not turn its check into one that cannot fail.
        if (list.find_first_not_of(", \t\r\n") == std::string::npos)
            throw CLI::ValidationError("--require", "the list of needs is empty");
        text += list + '\n';
    }
    const ParsedRequirements parsed = parse_requirements(text);
    if (!parsed)
        throw CLI::ValidationError("--require", parsed.error);
    return parsed.requirements;
}

/// CLI11's own check takes a path to be in the system's code page.
void require_file(const std::string& path) {
    std::error_code error;
    const auto status = std::filesystem::status(std::u8string(path.begin(), path.end()), error);
    if (error || std::filesystem::is_directory(status))
        throw CLI::ValidationError("--module", '"' + path + "\": " + (error ? error.message() : "Is a directory"));
}

} // namespace

Options parse_options(const std::vector<std::string>& arguments) {
    Options options;
    bool all = false;
    std::vector<std::string> needs;

    CLI::App app("Says whether CUDA works here, what it can do, and why not.", "latecu-probe");
    app.footer(footer);
    app.set_version_flag("--version", "latecu-probe " LATECU_VERSION_TEXT);
    app.add_flag("--json", options.json, "Print the whole report as one JSON object");
    app.add_flag("--attributes", options.attributes, "Show every attribute and feature of each device");
    app.add_flag("--functions", options.functions, "Show every function, and whether the driver has it");
    app.add_flag("--search", options.search, "Show every place where a driver was looked for");
    app.add_flag("-a,--all", all, "Show all three");
    app.add_flag("--libraries", options.libraries, "Load NVML, cuBLAS and NVIDIA's other libraries, and list them");
    app.add_option("--require", needs, "Fail unless a device meets these needs")
        ->type_name("NEEDS")
        ->allow_extra_args(false);
    app.add_flag("--self-test", options.self_test, "Run a copy and a kernel on each device, and check the results");
    app.add_option("--module", options.modules, "Load this PTX, cubin or fatbin on each device")
        ->type_name("FILE")
        ->allow_extra_args(false);
    app.add_option("--timeout", options.timeout, "Give up on the driver after this long")
        ->type_name("SECONDS")
        ->capture_default_str();

    try {
        app.parse(std::vector(arguments.rbegin(), arguments.rend()));
        if (!std::isfinite(options.timeout) || options.timeout <= 0)
            throw CLI::ValidationError("--timeout", "give a number of seconds above zero");
        if (!needs.empty())
            options.requirements = read_requirements(needs);
        std::for_each(options.modules.begin(), options.modules.end(), require_file);
        if (all)
            options.attributes = options.functions = options.search = true;
    } catch (const CLI::CallForHelp&) {
        options.answer = app.help();
    } catch (const CLI::CallForVersion&) {
        options.answer = app.version() + '\n';
    } catch (const CLI::ParseError& error) {
        options.usage_error = error.what();
        options.json = std::find(arguments.begin(), arguments.end(), "--json") != arguments.end();
    }
    return options;
}

} // namespace latecu::command
