// Runs a trial's kernel on the loaded driver.
#include "trial.hpp"

#include <latecu/device_buffer.hpp>
#include <latecu/module.hpp>
#include <latecu/stream.hpp>

namespace differential {

std::vector<std::uint64_t> run(latecu::ContextRef gpu, const Trial& trial) {
    std::vector<std::uint64_t> results(trial.subjects.size() * trial.results_each);
    const latecu::Module module(gpu, trial.ptx, {.optimization_level = trial.optimization_level});
    latecu::Stream stream(gpu);
    latecu::DeviceBuffer<std::uint64_t> input(stream, trial.input), output(stream, results);
    stream.launch(module.kernel<const std::uint64_t*, std::uint64_t*>("trial"), {trial.grid, trial.block}, input,
                  output);
    stream.copy(output, results);
    stream.synchronize();
    return results;
}

} // namespace differential
