// The check for accesses that leave one shared or local variable for the next.
#include "watched.hpp"

namespace {

using namespace test;
using std::string;

const string variables = ".shared .u32 a[8]; .shared .u32 b[8]; .extern .shared .u32 rest[];";
const string name_both = "mov.u32 %r1, a; mov.u32 %r2, b; mad.lo.u32 %r1, %t, 4, %r1; mad.lo.u32 %r2, %t, 4, %r2;";

/// Two arrays of four words, as LLVM lays them out. The thread's word of the first is at %d1.
const string depot = ".local .align 4 .b8 __local_depot0[32]; .reg .b64 %SP, %SPL; mov.u64 %SPL, __local_depot0;"
                     "cvta.local.u64 %SP, %SPL; add.u64 %d1, %SPL, 0; add.u64 %d2, %SP, 16;"
                     "mad.wide.u32 %d1, %t, 4, %d1;";

} // namespace

TEST_CASE("an overrun into the next shared variable is found, from either side") {
    CHECK(findings_in(name_both + "st.shared.u32 [%r1], 1; st.shared.u32 [%r2], 1;", 8, variables) == "");
    CHECK_CONTAINS(findings_in(name_both + "st.shared.u32 [%r1+4], 1;", 8, variables),
                   "thread (7, 0, 0): a 4-byte write is out of bounds, and runs into another variable, at offset 32 "
                   "of the shared variable 'a' (32 bytes)");
    CHECK_CONTAINS(findings_in(name_both + "ld.shared.u32 %r3, [%r2+-4];", 8, variables),
                   "at offset -4 of the shared variable 'b'");
    CHECK_CONTAINS(
        findings_in(name_both + "cvt.u64.u32 %d0, %r1; cvta.shared.u64 %d0, %d0; red.add.u32 [%d0], 1;", 9, variables),
        "at offset 32 of the shared variable 'a'");
}

TEST_CASE("dynamic shared memory is a variable too, and redzones add nothing to the sizes that a kernel sees") {
    const auto run = [](ptx::Checks checks, const string& store) {
        Device device(kernel(name_both + "st.shared.u32 [rest], 1;" + store +
                                 "mov.u32 %r3, %aggr_smem_size; st.u32 [%mine], %r3;",
                             variables));
        device.launch.checks = checks;
        device.launch.dynamic_shared_bytes = 64;
        return device.run({1}, {1});
    };
    CHECK(run({.races = true}, "") == run({}, ""));
    CHECK_ERROR("at offset 32 of the shared variable 'b'", run({.races = true}, "st.shared.u32 [b+32], 1;"));
}

TEST_CASE("a load may be widened past its variable, but not a store") {
    const string odd = ".shared .align 16 .u32 three[3]; .shared .u32 next;",
                 name = "mov.u32 %r1, three; mov.u32 %r2, next;";
    CHECK(findings_in(name + "ld.shared.v4.u32 {%r3, %r4, %r5, %r6}, [%r1];", 1, odd) == "");
    CHECK(findings_in(name + "st.shared.v4.u32 [%r1], {%t, %t, %t, %t};", 1, odd) != "");
}

TEST_CASE("an overrun into the next local variable is found") {
    CHECK(findings_in(depot + "st.local.u32 [%d1], 1;", 4) == "");
    CHECK_CONTAINS(findings_in(depot + "st.local.u32 [%d1], 1;", 5), "at offset 16 of a local variable (16 bytes)");
    CHECK_CONTAINS(findings_in(".local .u32 x[2]; .local .u32 y; st.local.u32 [x+8], 1;", 1),
                   "at offset 8 of the local variable 'x'");
    CHECK_CONTAINS(findings_in(depot + "{ .param .u64 p; st.param.u64 [p], %d2; call below, (p); }", 1,
                               ".func below(.param .u64 p) { .local .u32 own; .reg .u64 %p; ld.param.u64 %p, [p];"
                               "st.u32 [%p+-4], 1; ret; }"),
                   "at offset -4 of a local variable");
}

TEST_CASE("moving a depot's variables apart keeps their values") {
    // The second way to a variable's address is not LLVM's, so that depot has to be left as it is.
    for (const char* address : {"mov.b64 %d3, %d2;", "add.s64 %d3, %SP, 16;"}) {
        Device device(kernel(depot + address +
                             "st.u32 [%SP+20], 5; st.u32 [%SP+12], 1; ld.u32 %r1, [%d3+4];"
                             "ld.local.u32 %r2, [%d1+12]; add.u32 %r1, %r1, %r2; st.u32 [%mine], %r1;"));
        device.launch.checks.races = true;
        CHECK(device.run({1}, {1}) == Words{6});
    }
}
