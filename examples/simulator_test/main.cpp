// A user's own test of GPU code, for CI that has no GPU:
//
//     LATECU_DRIVER=build/sim/13.2/libcuda.so.1 LATECU_SIM_CHECK=all build/bin/simulator-test
//
// The same program runs on a GPU, where it skips what only a simulator can do.
#include "sums.hpp"

#include <latecu/latecu.hpp>
#include <latecu/sim.hpp>

#include <cstdio>
#include <numeric>

namespace sim = latecu::sim;

namespace {

// The code under test.

struct Sum {
    int value;
    bool on_gpu;
};

/// Adds the values: on the GPU if it can, and otherwise on the CPU.
Sum sum(const std::vector<int>& values) {
    try {
        latecu::Context gpu;
        latecu::Stream stream(gpu);
        latecu::Module module(gpu, sums::image);
        auto kernel = module.kernel<const int*, std::size_t, int*>("sum");
        latecu::DeviceBuffer<int> buffer(stream, values), total(stream, {0});
        stream.launch(kernel, latecu::cover(values.size()), buffer, values.size(), total);

        std::vector<int> result(1);
        stream.copy(total, result);
        stream.synchronize();
        return {result[0], true};
    } catch (const latecu::Error&) {
        return {std::accumulate(values.begin(), values.end(), 0), false};
    }
}

// The tests.

struct Outcome {
    bool correct, on_gpu;
};

Outcome try_sum() {
    std::vector<int> values(1000);
    std::iota(values.begin(), values.end(), 1);
    const Sum result = sum(values);
    return {result.value == 500'500, result.on_gpu};
}

/// latecu keeps a device's context and memory pool for reuse, so it is asked to let go of them first.
bool nothing_leaked() {
    latecu::release_primary_context();
    const std::vector<sim::Leak> leaks = sim::leaks();
    for (const sim::Leak& leak : leaks)
        std::printf("leaked: %zu bytes from %s\n", leak.bytes, leak.function.c_str());
    return leaks.empty();
}

bool uses_the_gpu() {
    const auto [correct, on_gpu] = try_sum();
    return correct && on_gpu;
}

bool works_in_any_order() {
    bool works = true;
    for (const std::uint64_t seed : {1, 2, 3, 0}) {
        sim::set_shuffle_seed(seed);
        works &= uses_the_gpu();
    }
    return works;
}

bool falls_back_when_memory_runs_out() {
    sim::fail_allocations();
    const auto [correct, on_gpu] = try_sum();
    sim::clear_failures();
    return correct && !on_gpu && nothing_leaked();
}

bool falls_back_when_the_kernel_faults() {
    sim::register_kernel<const int*, std::size_t, int*>("sum",
                                                        [](const sim::Thread& thread, auto...) { thread.trap(); });
    const auto [correct, on_gpu] = try_sum();
    sim::unregister_kernel("sum");
    sim::clear_fault();
    return correct && !on_gpu && nothing_leaked();
}

bool survives_each_driver_call_failing() {
    for (std::uint64_t nth = 1;; ++nth) {
        sim::fail_call(nth, latecu::sys::error_unknown);
        const bool correct = try_sum().correct;
        const std::string failed = sim::last_failed();
        sim::clear_failures();
        if (!correct || !nothing_leaked()) {
            std::printf("when %s failed\n", failed.c_str());
            return false;
        }
        if (failed.empty()) // sum() makes fewer calls than that.
            return nth > 1;
    }
}

bool run(const char* name, bool (*test)()) {
    const bool passed = test();
    std::printf("%s: %s\n", passed ? "passed" : "FAILED", name);
    return passed;
}

} // namespace

int main() {
    if (const auto& cuda = latecu::probe(); !cuda) {
        std::printf("skipped: %s\nSet LATECU_DRIVER to the simulator's path.\n", cuda.summary().c_str());
        return 77;
    }
    if (!run("it uses the GPU", uses_the_gpu))
        return 1;
    bool passed = true;
    if (sim::active()) {
        passed &= run("it works in any order of blocks and warps", works_in_any_order);
        passed &= run("it falls back when memory runs out", falls_back_when_memory_runs_out);
        passed &= run("it falls back when the kernel faults", falls_back_when_the_kernel_faults);
        passed &= run("it survives each driver call failing", survives_each_driver_call_failing);
    } else {
        std::puts("skipped: the tests of failures, which need the simulator");
    }
    return passed ? 0 : 1;
}
