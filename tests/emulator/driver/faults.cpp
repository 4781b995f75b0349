// The code that each of a kernel's mistakes gives.
#include "tests/emulator/driver/fixture.hpp"

namespace {

// On a GPU a fault lasts for the rest of the process.
bool may_fault() {
    return sim::active() || test::isolated();
}

const std::string recursion = R"(
    .func descend(.param .b32 given) {
        .reg .pred %done;
        .reg .b32 %depth, %kept;
        ld.param.b32 %depth, [given];
        ld.volatile.global.u32 %kept, [sink];
        setp.eq.u32 %done, %depth, 0;
        @%done ret;
        sub.u32 %depth, %depth, 1;
        { .param .b32 next; st.param.b32 [next], %depth; call descend, (next); }
        st.volatile.global.u32 [sink], %kept;
        ret;
    })";

} // namespace

DRIVER_TEST("a misaligned access gives 716") {
    if (may_fault())
        CHECK(run(kernel(".param .u64 at", "ld.param.u64 %d0, [at]; st.u32 [%d0], 1;"), 1, 1, allocate(8) + 2) == 716);
}

DRIVER_TEST("a write far outside shared memory gives 700") {
    if (may_fault())
        CHECK(run(kernel(".param .u32 at",
                         ".shared .u32 tile[4]; ld.param.u32 %r0, [at]; st.volatile.shared.u32 [%r0], 1;"),
                  1, 1, 1 << 20) == 700);
}

DRIVER_TEST("a trap gives 719") {
    if (may_fault())
        CHECK(run(kernel("", "trap;"), 1, 1) == 719);
}

// A GPU writes the assertion to standard error, which a test that is isolated may not.
DRIVER_TEST("fail an assertion" * doctest::skip()) {
    const sys::Function asserting = kernel(
        "", R"(
        cvta.global.u64 %d0, words;
        { .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;
          st.param.b64 [a], %d0; st.param.b64 [b], %d0; st.param.b32 [c], 7; st.param.b64 [d], %d0; st.param.b64 [e], 1;
          call __assertfail, (a, b, c, d, e); })",
        ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);\n"
        ".global .b8 words[] = {120, 62, 48, 0};");
    CHECK(run(asserting, 1, 1) == 710);
    if (sim::active())
        CHECK_CONTAINS(sim::explanation(), "x>0");
}

TEST_CASE("a failed assertion gives 710") {
    const test::Finished child = test::run({test::own_path(), "--no-skip", "--test-case=fail an assertion"});
    CHECK_CONTAINS(child.out, "\n1 passed, 0 failed");
}

DRIVER_TEST("recursion has the stack that its context allows, and past that gives 700") {
    if (!may_fault())
        return;
    const sys::Function deep = kernel(
        ".param .u32 depth", "ld.param.u32 %r0, [depth]; { .param .b32 a; st.param.b32 [a], %r0; call descend, (a); }",
        ".global .u32 sink;" + recursion);
    OK(CtxSetLimit(sys::limit_stack_size, 32 << 10));
    CHECK(run(deep, 1, 1, 200) == 0);
    OK(CtxSetLimit(sys::limit_stack_size, 1 << 10));
    CHECK(run(deep, 1, 1, 200) == 700);
}
