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

enum ExitStatus { holds = 0, does_not_hold = 1, wrong_usage = 2 };

/// A report that did not arrive must not pass a health check.
ExitStatus print(const std::string& text, ExitStatus status) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return status;
    std::fprintf(stderr, "latecu-probe: cannot write to standard output: %s\n", std::strerror(errno));
    return status == holds ? does_not_hold : status;
}

ExitStatus refuse(const Options& options) {
    const std::string advice = "Run latecu-probe --help for the options.";
    std::fprintf(stderr, "latecu-probe: %s\n%s\n", printable(options.usage_error).c_str(), advice.c_str());
    if (!options.json)
        return wrong_usage;
    Json report = blank_report();
    report.update({{"summary", options.usage_error}, {"advice", advice}});
    return print(to_json_text(report, 2) + '\n', wrong_usage);
}

bool colour_is_welcome() {
    const char* refusal = std::getenv("NO_COLOR");
    return refusal == nullptr || *refusal == '\0';
}

ExitStatus run(const Options& options) {
    if (!options.answer.empty())
        return print(options.answer, holds);
    if (!options.usage_error.empty())
        return refuse(options);

    const Json report = options.images.empty() ? inspect_in_child(options) : inspect_images(options);
    const ExitStatus status = report["ok"] == true ? holds : does_not_hold;
    if (options.json)
        return print(to_json_text(report, 2) + '\n', status);
    return print(to_text(report, options, prepare_terminal() && colour_is_welcome()), status);
}

} // namespace
} // namespace latecu::command

int main(int argc, char** argv) {
    using namespace latecu::command;
    return run(parse_options(utf8_arguments(argc, argv)));
}
