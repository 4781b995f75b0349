// latecu-run: runs a program that knows nothing of latecu on the simulator or the CPU device. See docs/latecu-run.md.
#include "environment.hpp"
#include "process.hpp"
#include "report.hpp"

#include <cerrno>
#include <cstring>

#include <sys/wait.h>

namespace latecu::run {
namespace {

using namespace std::chrono_literals;

/// The last three are those of env and timeout.
enum ExitStatus { has_findings = 1, usage_error = 2, own_failure = 125, cannot_start = 126, not_found = 127 };

constexpr auto report_interval = 20ms;
/// How long processes that outlive the program have to start the driver. Daemons never end, so there must be a limit.
constexpr auto grace_period = 2s;

struct Outcome {
    int status = 0;
    int signal = 0; ///< What killed the program, if anything.
};

void wait_for_orphans(ProcessTree& processes, RunReport& report) {
    auto last_use = std::chrono::steady_clock::now();
    while (!processes.is_empty() && !processes.was_interrupted()) {
        const auto now = std::chrono::steady_clock::now();
        if (report.is_device_in_use())
            last_use = now;
        else if (now - last_use > grace_period)
            return say("note: the program has left processes running, which are no longer checked");
        processes.wait(report_interval);
        report.print_new_records();
    }
}

Outcome run_program(const Options& options) try {
    const TemporaryFolder temporary;
    const LibraryFolders folders = with_plain_paths(find_libraries(options), temporary);
    const std::filesystem::path sarif = take_sarif_path(options);
    select_device(options, folders);
    preload_libraries(folders);
    RunReport report(temporary.path() / "report", sarif);
    report_to(temporary.path() / "report");

    ProcessTree processes(options.command);
    while (!processes.status()) {
        processes.wait(report_interval);
        report.print_new_records();
    }
    wait_for_orphans(processes, report);
    report.finish();

    const int status = *processes.status();
    if (WIFSIGNALED(status))
        return {.signal = WTERMSIG(status)};
    return {.status = WEXITSTATUS(status) == 0 && report.has_failed() ? has_findings : WEXITSTATUS(status)};
} catch (const StartError& error) {
    const std::string& program = options.command.front();
    const bool is_only_here =
        error.code == ENOENT && program.find('/') == std::string::npos && std::filesystem::is_regular_file(program);
    say("cannot run " + program + ": " +
        (is_only_here ? "it is not on the PATH, so write ./" + program : std::strerror(error.code)));
    return {.status = error.code == ENOENT ? not_found : cannot_start};
}

} // namespace
} // namespace latecu::run

int main(int argc, char** argv) {
    using namespace latecu::run;
    try {
        const std::optional<Options> options = parse_options({argv + (argc > 0 ? 1 : 0), argv + argc});
        const Outcome outcome = options ? run_program(*options) : Outcome{};
        if (outcome.signal != 0)
            die_by_signal(outcome.signal);
        return outcome.status;
    } catch (const UsageError& error) {
        say(error.message + "\nRun latecu-run --help for the options.");
        return usage_error;
    } catch (const std::exception& error) {
        say(error.what());
        return own_failure;
    }
}
