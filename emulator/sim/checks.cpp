#include "emulator/sim/checks.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/text.hpp"

#include <cstdio>

namespace latecu::emulator {

void print_finding(std::string_view finding) {
    std::fputs(detail::text("latecu-sim: {}\n", detail::printable(finding)).c_str(), stderr);
    std::fflush(stderr);
}

void Simulator::tune(ptx::Launch& launch) {
    const Scrutiny& scrutiny = the<Scrutiny>();
    launch.checks = {.races = scrutiny.checks.races, .unwritten = scrutiny.checks.init};
    launch.shuffle_seed = scrutiny.seed;
    launch.budget = scrutiny.budget;
}

void Simulator::found(const std::string& finding) {
    if (the<Scrutiny>().checks.print)
        print_finding(finding);
}

void control_checks(Controls& controls) {
    controls.get_checks = [](sim::Checks* checks) { return control([&] { *checks = the<Scrutiny>().checks; }); };
    controls.set_checks = [](const sim::Checks* checks) { return control([&] { the<Scrutiny>().checks = *checks; }); };
    controls.set_shuffle_seed = [](std::uint64_t seed) { return control([&] { the<Scrutiny>().seed = seed; }); };
    controls.set_instruction_budget = [](std::uint64_t budget) {
        return control([&] { the<Scrutiny>().budget = budget; });
    };
}

} // namespace latecu::emulator
