// Hands the checks to each kernel that runs.
#include "emulator/sim/checks.hpp"
#include "emulator/ptx/execution.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/host/host.hpp"

namespace latecu::emulator {

void Simulator::configure_launch(ptx::Launch& launch) {
    const CheckSettings& settings = singleton<CheckSettings>();
    launch.checks = {.races = settings.checks.races, .unwritten = settings.checks.init};
    static const std::size_t processors = detail::host::cpu_allowance();
    launch.checking_threads = static_cast<std::uint32_t>(processors);
    launch.shuffle_seed = settings.seed;
    launch.budget = settings.budget;
}

void Simulator::execute(ptx::Execution& kernel, const ptx::Launch& launch) noexcept {
    kernel.start_checks();
    Personality::execute(kernel, launch);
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
