// Runs the inspection in a child process, and reports a crash or a hang. The child sends its whole report as one line
// before each risky step, so the last whole lines say both what is known and what the child was doing when it died.
#include "report.hpp"
#include "system.hpp"

#include <sstream>
#include <utility>
#include <vector>

namespace latecu::command {
namespace {

struct Message {
    Json report = blank_report();
    Step step{"starting"}; ///< Has no action once the report is complete.
};

void inspect_and_send(const Options& options, const Send& send) {
    const auto send_progress = [&](const Json& report, const Step& step) {
        // The newline in front cuts off anything that a driver wrote to our pipe by mistake.
        send('\n' + to_json_text({{"action", step.action}, {"remedy", step.remedy}, {"report", report}}, -1) + '\n');
    };
    send_progress(inspect(options, send_progress), {});
}

Message last_message(const std::string& received) {
    Message last;
    std::istringstream lines(received);
    std::vector<std::string> sent;
    for (std::string line; std::getline(lines, line);)
        sent.push_back(std::move(line));
    for (bool have_step = false; !sent.empty(); sent.pop_back()) {
        Json json = Json::parse(sent.back(), nullptr, false);
        if (!json.contains("report") || !json.contains("action"))
            continue;
        if (!std::exchange(have_step, true))
            last.step = {json["action"], json["remedy"]};
        if (!json["report"].is_null())
            return {std::move(json["report"]), std::move(last.step)};
    }
    return last;
}

Json failed(Json report, const char* status, const std::string& summary, const std::string& advice) {
    report.update({{"status", status}, {"ok", false}, {"summary", summary}, {"advice", advice}});
    // A library that never came back from being opened has no outcome of its own.
    for (Json& candidate : report["candidates"])
        if (candidate["outcome"].is_null())
            candidate["outcome"] = status;
    return report;
}

} // namespace

std::string to_json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json inspect_in_child(const Options& options) {
    const ChildOutcome child = run_in_child([&](const Send& send) { inspect_and_send(options, send); },
                                            std::chrono::duration<double>(options.timeout));
    Message last = last_message(child.received);
    if (last.step.action.empty())
        return std::move(last.report);

    if (child.end == ChildOutcome::End::not_started)
        return failed(std::move(last.report), "init_failed",
                      "No process could be started to ask the driver: " + child.detail + '.',
                      "Check the limits on processes, open files and memory, and try again.");
    if (child.end == ChildOutcome::End::timed_out) {
        std::ostringstream seconds;
        seconds << options.timeout;
        return failed(std::move(last.report), "timed_out",
                      "The driver gave no answer within " + seconds.str() + " s, while " + last.step.action + '.',
                      "A machine with many GPUs can be slow to start them: try a longer --timeout. If nvidia-smi "
                      "hangs too, look for \"Xid\" or \"NVRM\" in the kernel's log, and reset the GPU or reboot.");
    }
    return failed(std::move(last.report), "crashed",
                  "The driver ended the process (" + child.detail + ") while " + last.step.action + '.',
                  last.step.remedy + " LATECU_TRACE=1 shows the calls that came before the crash.");
}

} // namespace latecu::command
