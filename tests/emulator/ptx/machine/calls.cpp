// Calls, recursion, function pointers and alloca.
#include "../device.hpp"

using namespace test;
using Kind = ptx::Finding::Kind;

namespace {

constexpr std::string_view fibonacci = R"(
.func (.param .b32 result) fibonacci(.param .b32 of) {
    .local .u32 kept; .reg .pred %p; .reg .b32 %n, %a, %b;
    ld.param.u32 %n, [of]; setp.lt.u32 %p, %n, 2; mov.u32 %a, %n; @%p bra done;
    { .param .b32 x; .param .b32 y; sub.u32 %a, %n, 1; st.param.u32 [x], %a; call (y), fibonacci, (x);
      ld.param.u32 %a, [y]; st.local.u32 [kept], %a; }
    { .param .b32 x; .param .b32 y; sub.u32 %a, %n, 2; st.param.u32 [x], %a; call (y), fibonacci, (x);
      ld.param.u32 %b, [y]; }
    ld.local.u32 %a, [kept]; add.u32 %a, %a, %b;
done:
    st.param.u32 [result], %a; ret;
})";

constexpr std::string_view operations = R"(
.func (.reg .b32 %r) twice(.reg .b32 %a) { add.u32 %r, %a, %a; ret; }
.func (.reg .b32 %r) square(.reg .b32 %a) { mul.lo.u32 %r, %a, %a; ret; }
.func (.reg .b32 %r) profiled(.reg .b32 %a) { mov.u32 %r, %pm0; ret; }
.global .u64 table[4] = {twice, square, profiled, 1234};)";

} // namespace

TEST_CASE("recursion to a different depth in each lane") {
    Device device(kernel(R"(
        and.b32 %r0, %t, 7; add.u32 %r0, %r0, 1;
        { .param .b32 x; .param .b32 y; st.param.u32 [x], %r0; call (y), fibonacci, (x); ld.param.u32 %r1, [y]; }
        mad.lo.u32 %r1, %r0, 100, %r1; st.global.u32 [%mine], %r1;)",
                         fibonacci));
    const Words numbers{1, 1, 2, 3, 5, 8, 13, 21};
    CHECK_WORDS(device.run({2}, {40}), words(80, [&](auto i) { return numbers[i % 8] + 100 * (i % 8 + 1); }));
}

TEST_CASE("functions that call each other") {
    Device device(kernel("call (%r0), down, (%t); st.global.u32 [%mine], %r0;", R"(
        .func (.reg .b32 %r) across(.reg .b32 %a);
        .func (.reg .b32 %r) down(.reg .b32 %a) {
            .reg .pred %p; .reg .b32 %b;
            mov.u32 %r, 0; setp.eq.u32 %p, %a, 0; @%p ret;
            sub.u32 %b, %a, 1; call (%r), across, (%b); add.u32 %r, %r, %a; ret;
        }
        .func (.reg .b32 %r) across(.reg .b32 %a) { call (%r), down, (%a); add.u32 %r, %r, %a; ret; })"));
    CHECK_WORDS(device.run({1}, {12}), words(12, [](auto i) { return i * i; }));
}

TEST_CASE("a stack overflows at its limit") {
    Device device(kernel("call deeper, (%n);", R"(
        .func deeper(.reg .b32 %a) {
            .local .b8 room[120]; .reg .pred %p;
            sub.u32 %a, %a, 1; setp.ne.u32 %p, %a, 0; @%p call deeper, (%a); ret;
        })"));
    device.run({1}, {2}, {0}, 9);
    const ptx::Finding finding = device.fail({1}, {2}, {0}, 10);
    CHECK(finding.kind == Kind::stack_overflow);
    CHECK_CONTAINS(finding.problem, "the stack of 1024 bytes overflows, at a depth of 10 calls");
    device.launch.stack_bytes = 128 * 1000;
    device.run({1}, {2}, {0}, 1000);
}

TEST_CASE("calls through pointers") {
    Device device(kernel(R"(
        and.b32 %r0, %t, 1; max.u32 %r0, %r0, %n; mov.u64 %d0, table; mad.wide.u32 %d0, %r0, 8, %d0;
        ld.global.u64 %d0, [%d0];
        unary: .callprototype (.reg .b32 _) _ (.reg .b32 _);
        call (%r1), %d0, (%t), unary; st.global.u32 [%mine], %r1;)",
                         operations));
    CHECK_WORDS(device.run({1}, {50}), words(50, [](auto i) { return i % 2 == 0 ? 2 * i : i * i; }));
    CHECK_CONTAINS(device.fail({1}, {1}, {0}, 2).problem, "cannot run: the register '%pm'");
    CHECK_CONTAINS(device.fail({1}, {1}, {0}, 3).problem, "it calls 0x4d2, which is no function");
}

TEST_CASE("a function may wait at a barrier, write through a pointer to its caller's frame, or exit") {
    // One with local memory is not inlined.
    for (const std::string locals : {"", ".local .u32 unused;"}) {
        Device device(kernel(R"(
        .local .u32 mine;
        mov.u64 %d0, mine; cvta.local.u64 %d0, %d0; call swap, (%d0, %t);
        ld.local.u32 %r0, [mine]; st.global.u32 [%mine], %r0;)",
                             ".func swap(.reg .b64 %to, .reg .b32 %t) {" + locals + R"(
            .shared .u32 cells[300]; .reg .b32 %a, %b; .reg .pred %p;
            setp.ge.u32 %p, %t, 300; @%p exit;
            mov.u32 %a, cells; mad.lo.u32 %b, %t, 4, %a; st.shared.u32 [%b], %t; bar.sync 0;
            mad.lo.s32 %b, %t, -4, %a; ld.shared.u32 %a, [%b+1196]; st.u32 [%to], %a; ret;
        })"));
        CHECK_WORDS(device.run({1}, {320}), words(320, [](auto i) { return i < 300 ? 299 - i : 0; }));
    }
}

TEST_CASE("alloca gives each lane its own size, until the stack is restored") {
    Device device(kernel(R"(
        mov.u32 %r0, 0; mov.u32 %r1, 0;
    again:
        stacksave.u64 %d2; mad.wide.u32 %d1, %t, 4, 4; mad.wide.u32 %d1, %n, 4, %d1; alloca.u64 %d0, %d1, 16;
        mad.wide.u32 %d0, %t, 4, %d0; st.local.u32 [%d0], %t; ld.volatile.global.u32 %r3, [%in];
        mad.wide.u32 %d0, %r3, 4, %d0; ld.local.u32 %r2, [%d0]; add.u32 %r1, %r1, %r2;
        stackrestore.u64 %d2; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 50; @%p0 bra again;
        st.global.u32 [%mine], %r1;)"));
    CHECK_WORDS(device.run({1}, {40}), words(40, [](auto i) { return 50 * i; }));
    CHECK(device.fail({1}, {40}, {0}, 1000).kind == Kind::stack_overflow);
    CHECK_CONTAINS(device.fail({1}, {40}, {1}).text(), "out of bounds, at offset 4 of the thread's local memory");
}

TEST_CASE("what is not implemented is refused, only for kernels that reach it") {
    const std::string functions = R"(.extern .func (.param .b32 r) cudaDeviceSynchronize();
        .func tensors() {
            wgmma.fence.sync.aligned; ret; }
        .func outer() { call tensors; ret; })";
    Device(kernel("", functions)).run({1}, {1});
    const auto refusal = [&](std::string_view body) {
        const ptx::Finding finding = Device(kernel(body, functions)).fail({1}, {1});
        CHECK(finding.kind == Kind::unsupported);
        return finding.text();
    };
    CHECK(refusal("setp.eq.u32 %p0, %n, 1; @%p0 call outer;") ==
          "kernel 'k' at line 6 of the PTX: the instruction 'wgmma.fence.sync.aligned' is not implemented on the CPU. "
          "Compile the kernel for an older architecture. Programs that generate code for their device avoid it on the "
          "simulator with LATECU_SIM_GPU=sm_80");
    CHECK_CONTAINS(refusal(".param .b32 r; call (r), cudaDeviceSynchronize, ();"),
                   "the function 'cudaDeviceSynchronize' is not implemented on the CPU. Kernels cannot use dynamic");
    // A modifier that would change the meaning is not passed over.
    CHECK_CONTAINS(refusal("vadd.u32.u32.u32.sat %r0, %r1, %r2;"), "vadd.u32.u32.u32.sat");
}
