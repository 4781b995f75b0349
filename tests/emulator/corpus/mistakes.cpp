#include "corpus.hpp"

#include <latecu/sim.hpp>

namespace {

using namespace corpus;
namespace sim = latecu::sim;

const test::Needs simulator{"the simulator, and nvcc or clang", [] { return sim::active() && a_compiler.met(); }};

using Words = std::vector<std::string>;

void check_finding(const std::string& kernel, const Words& words, const std::function<void(Trial&)>& launch) {
    for_each_trial(
        "mistakes",
        [&](Trial& trial) {
            const std::string error = test::error_of([&] { launch(trial); });
            for (const std::string& text : {error, sim::explanation()}) {
                CHECK_CONTAINS(text, ("kernel '" + kernel + "' at ").c_str());
                CHECK_CONTAINS(text, line_of("mistakes", kernel).c_str());
                for (const std::string& each : words)
                    CHECK_CONTAINS(text, each.c_str());
            }
        },
        2);
}

/// `in` and `out` have 200 numbers each.
void check_finding(const std::string& kernel, unsigned blocks, unsigned threads, const Words& words) {
    check_finding(kernel, words, [&](Trial& trial) {
        trial.run(kernel.c_str(), {blocks, threads}, numbers(200), 200);
    });
}

} // namespace

TEST_CASE("accesses out of bounds are found" * simulator) {
    check_finding(
        "overrun", 4, 64,
        {"block (3, 0, 0), thread (8, 0, 0): a 4-byte write is out of bounds, at offset 800 of", "(800 bytes)"});
    check_finding("overrun_by_a_byte", 1, 1, {"a 1-byte read is out of bounds, at offset 800 of"});
    check_finding("underrun", 1, 64, {"thread (0, 0, 0): a 4-byte read is out of bounds, at offset -4 of"});
    check_finding("shared_overrun", 1, 64, {"thread (63, 0, 0)", "out of bounds, at offset 256 of", "(256 bytes)"});
    check_finding("local_overrun", 1, 1, {"a 4-byte write is out of bounds", "local memory"});
    check_finding("misaligned", 1, 1, {"an 8-byte write is not aligned to 8 bytes, at offset 4 of"});
}

TEST_CASE("freed and host memory are found" * simulator) {
    check_finding("use_after_free", 1, 1, {"a 4-byte write", "at offset 4 of", "freed", "(8 bytes)"});
    const auto read = [](Trial& trial, const int* address) {
        trial.stream.launch(trial.module.kernel<const int*, int*, int*, int>("wild_pointer"), {1, 1}, address,
                            trial.zeros, trial.zeros, 0);
        trial.stream.synchronize();
    };
    check_finding("wild_pointer", {"freed", "(40 bytes)"}, [&](Trial& trial) {
        const int* const freed = latecu::DeviceBuffer<int>(trial.gpu, 10).data();
        read(trial, freed);
    });
    const int on_the_stack = 0;
    check_finding("wild_pointer", {"host memory"}, [&](Trial& trial) { read(trial, &on_the_stack); });
}

TEST_CASE("kernels that cannot end well are ended" * simulator) {
    check_finding("deep_recursion", 1, 1, {"the stack of 1024 bytes overflows"});
    check_finding("stuck_barrier", 1, 64, {"barrier 1 can never complete: 32 of 64 threads have arrived"});
    check_finding("failed_assertion", 1, 64, {"thread (5, 0, 0)", "the assertion 'threadIdx.x != 5' has failed"});
    sim::set_instruction_budget(500);
    check_finding("endless", 1, 1, {"still running after its budget of 500 instructions"});
    sim::set_instruction_budget(0);
}

TEST_CASE("races are found" * simulator) {
    for (const std::string kernel : {"missing_barrier", "missing_second_barrier", "missing_syncwarp"})
        check_finding(kernel, 1, 64,
                      {"races with", line_of("mistakes", kernel + "_other"),
                       "the shared variable '" + kernel + "::tile' (256 bytes)"});
    check_finding("missing_atomic", 2, 64,
                  {"a 4-byte read races with a 4-byte write", "block (0, 0, 0)", "block (1, 0, 0)", "at offset 0 of",
                   "(16384 bytes)"});
    check_finding("missing_fence", 2, 64,
                  {"a 4-byte read races with a 4-byte write", line_of("mistakes", "missing_fence_other")});
}

TEST_CASE("reads of unwritten memory are found" * simulator) {
    check_finding("unwritten_global", 1, 1,
                  {"is stored to global memory", "never written, at offset 0 of", "(800 bytes)"});
    check_finding("unwritten_shared", 1, 64, {"never written, at offset 252 of the shared variable"});
    check_finding("unwritten_heap", 1, 1, {"steers a branch", "never written, at offset 4 of", "(8 bytes)"});
}
