// Each mistake of kernels/twins.cu is found, once, and the kernel is silent when it is mended.
#include "corpus.hpp"

#include <latecu/sim.hpp>

namespace {

using namespace corpus;
namespace sim = latecu::sim;

const test::Needs simulator{"the simulator and nvcc", [] { return sim::active() && nvcc.met(); }};

void check_twins(const std::string& kernel, const char* words, bool needs_async_copies = false) {
    for_each_trial(
        "twins",
        [&](Trial& trial) {
            if (needs_async_copies && trial.compiler == "nvcc 75")
                return;
            INFO(kernel);
            sim::set_checks({.races = true, .init = true, .keep_going = true});
            sim::take_findings();
            trial.run(kernel.c_str(), {1, 64}, {1}, 64);
            CHECK(sim::take_findings().empty());
            trial.run(kernel.c_str(), {1, 64}, {0}, 64);
            const auto findings = sim::take_findings();
            sim::set_checks({.races = true, .init = true});
            REQUIRE(findings.size() == 1);
            CHECK_CONTAINS(findings[0].text, words);
            // Without optimisation, the library's functions are not inlined, and so the line is theirs.
            if (trial.compiler != "nvcc debug")
                CHECK_CONTAINS(findings[0].text, line_of("twins", kernel).c_str());
        },
        1);
}

} // namespace

TEST_CASE("atomics on memory that was never zeroed are found" * simulator) {
    check_twins("unzeroed_sum", "is updated atomically");
    check_twins("unzeroed_maximum", "never written, at offset 0 of the shared variable");
}

TEST_CASE("overruns into the next variable are found" * simulator) {
    check_twins("into_next_shared", "at offset 256 of the shared variable 'into_next_shared::first'");
    check_twins("into_next_local", "at offset 32 of a local variable (32 bytes)");
}

TEST_CASE("a copy that is not waited for is found" * simulator) {
    check_twins("unawaited_copy", "before any wait for the asynchronous copy", true);
}

TEST_CASE("mistakes within a warp are found" * simulator) {
    check_twins("split_barrier", "has to reach an aligned barrier together");
    check_twins("caller_left_out", "with the mask 0xffff, which leaves it out");
    check_twins("absent_lane", "which takes no part");
}

TEST_CASE("atomic stores of bytes and shorts need no initialised word" * nvcc) {
    check("twins", "narrow_atomic_stores", {1, 64}, {0},
          table(48, [](std::size_t i) { return i < 16 ? 0x01010101 : 0x00020002; }));
}
