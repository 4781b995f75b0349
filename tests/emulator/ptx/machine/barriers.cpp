// Barriers of a block, named barriers and mbarriers.
#include "../device.hpp"

using namespace test;
using Kind = ptx::Finding::Kind;

TEST_CASE("a reduction through shared memory, in blocks of any size and any order") {
    Device device(kernel(R"(
        mov.u32 %r0, sums; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %i;
        mov.u32 %r2, 512;
    again:
        bar.sync 0;
        add.u32 %r3, %t, %r2; setp.lt.u32 %p0, %t, %r2; setp.lt.u32 %p1, %r3, %n; and.pred %p0, %p0, %p1;
        @!%p0 bra skip;
        mad.lo.u32 %r3, %r3, 4, %r0; ld.shared.u32 %r4, [%r3]; ld.shared.u32 %r5, [%r1];
        add.u32 %r4, %r4, %r5; st.shared.u32 [%r1], %r4;
    skip:
        shr.u32 %r2, %r2, 1; setp.ne.u32 %p2, %r2, 0; @%p2 bra again;
        bar.sync 0;
        ld.shared.u32 %r4, [sums]; st.global.u32 [%mine], %r4;)",
                         ".shared .u32 sums[1024];"));
    for (const ptx::Dimensions block : {ptx::Dimensions{1}, {33}, {256}, {1000}, {16, 16}, {24, 20}, {7, 5, 9}})
        for (const unsigned seed : {0, 5}) {
            const auto n = static_cast<std::uint32_t>(block.count());
            device.launch.shuffle_seed = seed;
            CHECK_WORDS(device.run({3, 2}, block, {0}, n),
                        words(6 * n, [&](auto i) { return i / n * n * n + n * (n - 1) / 2; }));
        }
}

TEST_CASE("threads that have exited do not hold up a barrier") {
    Device device(kernel(R"(
        setp.ge.u32 %p0, %t, 300; @%p0 ret;
        mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %t;
        bar.sync 0;
        sub.u32 %r1, 299, %t; mad.lo.u32 %r1, %r1, 4, %r0; ld.shared.u32 %r2, [%r1]; st.global.u32 [%mine], %r2;)",
                         ".shared .u32 cells[300];"));
    CHECK_WORDS(device.run({1}, {640}), words(640, [](auto i) { return i < 300 ? 299 - i : 0; }));
}

TEST_CASE("threads may come to one barrier by different instructions") {
    Device device(kernel(R"(
        mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 4, %r0; xor.b32 %r2, %t, 33; mad.lo.u32 %r2, %r2, 4, %r0;
        and.b32 %r3, %t, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra even;
        st.shared.u32 [%r1], %t; barrier.sync 1; ld.shared.u32 %r4, [%r2]; bra done;
    even:
        neg.s32 %r4, %t; st.shared.u32 [%r1], %r4; barrier.sync 1; ld.shared.u32 %r4, [%r2];
    done:
        st.global.u32 [%mine], %r4;)",
                         ".shared .u32 cells[64];"));
    CHECK_WORDS(device.run({1}, {64}), words(64, [](auto i) { return i % 2 == 0 ? i ^ 33 : 0 - (i ^ 33); }));
}

TEST_CASE("a producer arrives at a counted barrier without waiting") {
    Device device(kernel(R"(
        and.b32 %r0, %t, 31; mov.u32 %r1, cells; mad.lo.u32 %r1, %r0, 4, %r1; mov.u32 %r2, 0; mov.u32 %r3, 0;
        shr.u32 %r4, %t, 5; setp.eq.u32 %p0, %r4, 0; setp.eq.u32 %p1, %r4, 9;
        @%p0 bra consume; @!%p1 ret;
    produce:
        mad.lo.u32 %r5, %r2, 100, %r0; st.shared.u32 [%r1], %r5; bar.arrive 2, 64; bar.sync 3, 64;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 4; @%p2 bra produce;
        ret;
    consume:
        bar.sync 2, 64; ld.shared.u32 %r5, [%r1]; add.u32 %r3, %r3, %r5; bar.arrive 3, 64;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 4; @%p2 bra consume;
        st.global.u32 [%mine], %r3;)",
                         ".shared .u32 cells[32];"));
    CHECK_WORDS(device.run({1}, {320}), words(320, [](auto i) { return i < 32 ? 600 + 4 * i : 0; }));
}

TEST_CASE("barriers count, and and or their predicates") {
    Device device(kernel(R"(
        setp.lt.u32 %p0, %t, %n;
        bar.red.popc.u32 %r0, 0, %p0; bar.red.and.pred %p1, 0, %p0; bar.red.or.pred %p2, 0, !%p0;
        selp.u32 %r1, 10000, 0, %p1; selp.u32 %r2, 20000, 0, %p2;
        add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r2; st.global.u32 [%mine], %r0;)"));
    CHECK_WORDS(device.run({2}, {500}, {0}, 261), Words(1000, 20261));
    CHECK_WORDS(device.run({2}, {70}, {0}, 261), Words(140, 10070));
}

TEST_CASE("an mbarrier waits for asynchronous copies, phase after phase") {
    Device device(kernel(R"(
        setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 96; bar.sync 0;
        mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 16, %r0; mad.wide.u32 %d0, %t, 16, %in;
        and.b32 %r2, %t, 3; shl.b32 %r2, %r2, 2;
        cp.async.ca.shared.global [%r1], [%d0], 16, %r2; cp.async.mbarrier.arrive.shared.b64 [gate];
        mbarrier.arrive.shared.b64 %d1, [gate];
    first:
        mbarrier.test_wait.shared.b64 %p1, [gate], %d1; @!%p1 bra first;
        sub.u32 %r3, 95, %t; mad.lo.u32 %r3, %r3, 16, %r0; ld.shared.v4.u32 {%r4, %r5, %r6, %r7}, [%r3];
        mbarrier.arrive.shared.b64 _, [gate];
    second:
        mbarrier.test_wait.parity.shared.b64 %p1, [gate], 1; @!%p1 bra second;
        add.u32 %r4, %r4, %r5; add.u32 %r4, %r4, %r6; add.u32 %r4, %r4, %r7; st.global.u32 [%mine], %r4;)",
                         ".shared .b64 gate; .shared .align 16 .u32 cells[384];"));
    for (const unsigned seed : {0, 1}) {
        device.launch.shuffle_seed = seed;
        CHECK_WORDS(device.run({1}, {96}, Words(384, 7)), words(96, [](auto i) { return (95 - i) % 4 * 7; }));
    }
}

TEST_CASE("a barrier that can never complete is a fault") {
    const auto problem = [](std::string_view body) {
        const ptx::Finding finding = Device(kernel(body)).fail({1}, {64});
        CHECK(finding.kind == Kind::deadlock);
        return finding.problem;
    };
    CHECK_CONTAINS(problem("bar.sync 1, 96;"), "barrier 1 can never complete: 64 of 96 threads");
    CHECK_CONTAINS(problem("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 2; @!%p0 bar.sync 3;"),
                   "barrier 2 can never complete: 32 of 64 threads");
    CHECK_CONTAINS(problem("setp.lt.u32 %p0, %t, 40; @%p0 bar.warp.sync -1; bar.sync 0;"),
                   "'bar.warp.sync' can never complete: the lanes 0xffffff00");
}

TEST_CASE("a barrier's number and count are checked") {
    CHECK_CONTAINS(Device(kernel("bar.sync %n;")).fail({1}, {32}, {0}, 16).problem, "there is no barrier 16");
    CHECK_CONTAINS(Device(kernel("bar.sync 0, %n;")).fail({1}, {64}, {0}, 40).problem, "cannot wait for 40 threads");
}
