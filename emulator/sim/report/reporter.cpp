#include "emulator/sim/report/reporter.hpp"
#include "emulator/driver/core/run_report.hpp"
#include "emulator/findings/record.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/report.hpp"
#include "emulator/sim/report/host_stacks.hpp"
#include "emulator/sim/report/system.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <utility>

namespace latecu::emulator {
namespace {

using detail::printable;

void print(const std::string& text) {
    std::fputs(("latecu-sim: " + text + '\n').c_str(), stderr);
    std::fflush(stderr);
}

std::vector<Frame> printable_frames(std::vector<Frame> frames) {
    for (Frame& frame : frames)
        frame = {printable(frame.function), printable(frame.file), frame.line, printable(frame.position)};
    return frames;
}

/// The host has a function of each kernel's name, which only launches it. Where that has been inlined, it may be named
/// without its namespaces and its parameters.
bool is_stub_of(const std::string& kernel, const std::string& function) {
    const auto bare = [](const std::string& name) { return "::" + name.substr(0, name.find('<')); };
    if (kernel.empty() || function.find('(') != std::string::npos)
        return !kernel.empty() && function == kernel;
    return bare(kernel.substr(0, kernel.rfind('('))).ends_with(bare(function));
}

findings::Side resolve(const Finding::Side& side) {
    std::vector<Frame> host = frames_of(side.host);
    if (host.size() > 1 && is_stub_of(side.kernel, host.front().function))
        host.erase(host.begin());
    return {printable(side.label), printable(side.kernel), printable_frames(side.kernel_frames),
            printable_frames(std::move(host)), side.is_context};
}

findings::Entry resolve(const Finding& finding) {
    findings::Entry entry{
        .kind = finding.kind, .program = program_name(), .message = printable(finding.message), .count = finding.count};
    for (const Finding::Side& side : finding.sides)
        entry.sides.push_back(resolve(side));
    return entry;
}

} // namespace

bool Reporter::report(const Finding& finding) {
    findings::Entry entry = resolve(finding);
    entry.is_suppressed = suppressions.match(entry);
    const bool is_new = all_.add(entry);
    tell(entry, is_new);
    if (entry.is_suppressed)
        return false;
    recent_.add(entry);
    write_sarif([&] { sarif->add(entry, is_new); });
    if (is_new && breaks_into_debugger)
        break_into_debugger();
    return true;
}

// latecu-run hears of each at once, since the process may never reach its exit handlers.
void Reporter::tell(const findings::Entry& entry, bool is_new) {
    const bool was_heard =
        is_new ? append_to_run_report(RecordKind::entry, findings::record_of(entry))
               : append_to_run_report(RecordKind::repeat, detail::text("{} {}", fingerprint_of(entry), entry.count));
    if (was_heard || !(active_checks().print || has_run_report()))
        return;
    owes_summary_ = true;
    if (is_new && !entry.is_suppressed)
        print(text_of(entry));
}

void Reporter::finish() {
    write_sarif([&] { sarif->flush(); });
    if (owes_summary_)
        print(all_.summary());
}

findings::Log Reporter::take_recent() {
    return std::exchange(recent_, {});
}

template <class Write>
void Reporter::write_sarif(Write write) try {
    if (sarif)
        write();
} catch (const std::runtime_error& error) {
    sarif.reset();
    print_note(detail::text("the file that LATECU_SIM_SARIF names cannot be written: {}", error.what()));
}

void read_suppressions(std::string_view file) {
    singleton<Reporter>().suppressions = Suppressions::read(detail::path_from_utf8(file));
}

void add_findings_to_sarif(std::string_view file) try {
    singleton<Reporter>().sarif.emplace(detail::path_from_utf8(file));
} catch (const std::runtime_error& error) {
    refuse(sys::error_invalid_value, error.what());
}

void set_break_on_findings(bool breaks) {
    singleton<Reporter>().breaks_into_debugger = breaks;
}

void print_note(std::string_view note) {
    if (has_run_report())
        add_to_run_report(RecordKind::note, note);
    else
        print(printable(note));
}

bool Simulator::on_finding(const Finding& finding) {
    const bool counts = singleton<Reporter>().report(finding);
    return finding.kind == Finding::Kind::faults || (counts && !active_checks().keep_going);
}

HostStack Simulator::capture_host_stack() {
    static const bool is_under_latecu_run = has_run_report();
    const sim::Checks& checks = active_checks();
    if (!(checks.races || checks.init || checks.streams || checks.leaks || checks.print || is_under_latecu_run))
        return nullptr;
    const HostStack stack = record_host_stack();
    if (checks.leaks)
        frames_of(stack); // By exit, a plugin on the stack may have been unloaded.
    return stack;
}

void control_findings(Controls& controls) {
    controls.take_findings = [](void* list, void (*add)(void*, const char*, const char*, std::uint64_t)) {
        return control([&] {
            const findings::Log recent = singleton<Reporter>().take_recent();
            for (const findings::Entry& entry : recent.entries())
                add(list, name_of(entry.kind).data(), text_of(entry).c_str(), entry.count);
        });
    };
}

} // namespace latecu::emulator
