// Hands the checks to each kernel that runs, and prints what they find.
#include "emulator/sim/checks.hpp"
#include "emulator/driver/core/finding.hpp"
#include "emulator/driver/core/run_report.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/text.hpp"

#include <cstdio>

namespace latecu::emulator {

void print_finding(std::string_view finding) {
    if (has_run_report())
        return add_to_run_report(RecordKind::note, finding);
    std::fputs(detail::text("latecu-sim: {}\n", detail::printable(finding)).c_str(), stderr);
    std::fflush(stderr);
}

void Simulator::configure_launch(ptx::Launch& launch) {
    const CheckSettings& settings = singleton<CheckSettings>();
    launch.checks = {.races = settings.checks.races, .unwritten = settings.checks.init};
    launch.shuffle_seed = settings.seed;
    launch.budget = settings.budget;
}

bool Simulator::on_finding(const Finding& finding) {
    add_to_run_report(RecordKind::finding, finding.message);
    if (active_checks().print && !has_run_report())
        print_finding(finding.message);
    return finding.kind == Finding::Kind::faults || !active_checks().keep_going;
}

void control_checks(Controls& controls) {
    controls.get_checks = [](sim::Checks* checks) {
        return control([&] { *checks = singleton<CheckSettings>().checks; });
    };
    controls.set_checks = [](const sim::Checks* checks) {
        return control([&] { singleton<CheckSettings>().checks = *checks; });
    };
    controls.set_shuffle_seed = [](std::uint64_t seed) {
        return control([&] { singleton<CheckSettings>().seed = seed; });
    };
    controls.set_instruction_budget = [](std::uint64_t budget) {
        return control([&] { singleton<CheckSettings>().budget = budget; });
    };
}

} // namespace latecu::emulator
