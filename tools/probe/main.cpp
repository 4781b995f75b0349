// latecu-probe: says whether CUDA works here, what it can do, and why not. See docs/latecu-probe.md.
#include "images.hpp"
#include "options.hpp"
#include "report.hpp"
#include "system.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace latecu::command {
namespace {

enum ExitStatus { all_passed = 0, some_failed = 1, usage_error = 2 };

/// A report that did not arrive must not pass a health check.
ExitStatus print(const std::string& text, ExitStatus status) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return status;
    std::fprintf(stderr, "latecu-probe: cannot write to standard output: %s\n", std::strerror(errno));
    return status == all_passed ? some_failed : status;
}

ExitStatus report_usage_error(const Options& options) {
    const std::string advice = "Run latecu-probe --help for the options.";
    std::fprintf(stderr, "latecu-probe: %s\n%s\n", printable(options.usage_error).c_str(), advice.c_str());
    if (!options.json)
        return usage_error;
    Json report = blank_report();
    report.update({{"summary", options.usage_error}, {"advice", advice}});
    return print(to_json_text(report, 2) + '\n', usage_error);
}

bool is_colour_allowed() {
    const char* no_color = std::getenv("NO_COLOR");
    return no_color == nullptr || *no_color == '\0';
}

ExitStatus run(const Options& options) {
    if (!options.help_text.empty())
        return print(options.help_text, all_passed);
    if (!options.usage_error.empty())
        return report_usage_error(options);

    const Json report = options.images.empty() ? inspect_in_child(options) : inspect_images(options);
    const ExitStatus status = report["ok"] == true ? all_passed : some_failed;
    if (options.json)
        return print(to_json_text(report, 2) + '\n', status);
    return print(to_text(report, options, prepare_terminal() && is_colour_allowed()), status);
}

} // namespace
} // namespace latecu::command

int main(int argc, char** argv) {
    using namespace latecu::command;
    return run(parse_options(utf8_arguments(argc, argv)));
}
