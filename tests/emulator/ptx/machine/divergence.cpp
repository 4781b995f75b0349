// Threads that take different branches, reconverge, and wait for one another.
#include "../device.hpp"

using namespace test;

TEST_CASE("lanes meet again after a branch, wherever its arms stand in the text") {
    Device device(kernel(R"(
        and.b32 %r0, %t, 3; setp.eq.u32 %p0, %r0, 1; @%p0 bra rare;
    joined:
        activemask.b32 %r1; add.u32 %r1, %r1, %r0; st.global.u32 [%mine], %r1; ret;
    rare:
        ld.global.u32 %r0, [%in]; bra joined;)"));
    CHECK_WORDS(device.run({1}, {64}, {50}), words(64, [](auto i) { return (i % 4 == 1 ? 50 : i % 4) - 1; }));
}

TEST_CASE("lanes that go round a loop early wait for the rest") {
    Device device(kernel(R"(
        mov.u32 %r0, 0; mov.u32 %r1, -1;
    again:
        setp.ge.u32 %p0, %r0, 4; @%p0 bra done;
        activemask.b32 %r2; and.b32 %r1, %r1, %r2; add.u32 %r0, %r0, 1;
        add.u32 %r3, %r0, %t; and.b32 %r3, %r3, 1; setp.eq.u32 %p1, %r3, 0; @%p1 bra again;
        st.global.u32 [%mine], %r3; bra again;
    done:
        st.global.u32 [%mine], %r1;)"));
    CHECK_WORDS(device.run({1}, {32}), Words(32, UINT32_MAX));
}

TEST_CASE("a loop with two ways in") {
    Device device(kernel(R"(
        mov.u32 %r0, %t; mov.u32 %r1, 0; and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 0; @%p0 bra second;
    first:
        add.u32 %r1, %r1, 100;
    second:
        add.u32 %r1, %r1, 1; sub.s32 %r0, %r0, 8; setp.gt.s32 %p1, %r0, 0; @%p1 bra first;
        st.global.u32 [%mine], %r1;)"));
    CHECK_WORDS(device.run({1}, {70}),
                words(70, [](auto i) { return std::max(1U, (i + 7) / 8) * 101 - (i % 2 == 0 ? 100 : 0); }));
}

TEST_CASE("an indirect branch") {
    Device device(kernel(R"(
        table: .branchtargets a, b, c;
        and.b32 %r0, %t, %n; brx.idx %r0, table;
    c:  mov.u32 %r1, 30; bra done;
    a:  mov.u32 %r1, 10; bra done;
    b:  mov.u32 %r1, 20;
    done:
        st.global.u32 [%mine], %r1;)"));
    CHECK_WORDS(device.run({1}, {40}, {0}, 1), words(40, [](auto i) { return 10 + i % 2 * 10; }));
    CHECK_WORDS(device.run({1}, {40}, {0}, 2), words(40, [](auto i) { return 10 + (i & 2) * 10; }));
    CHECK_CONTAINS(device.fail({1}, {40}, {0}, 3).problem, "index 3 of 3 labels");
}

TEST_CASE("every thread gets a spin lock in the end") {
    Device device(kernel(R"(
    spin:
        atom.acquire.gpu.global.cas.b32 %r0, [%in], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
        ld.global.u32 %r1, [%in+4]; mad.wide.u32 %d0, %r1, 4, %out; st.global.u32 [%d0], 1;
        add.u32 %r1, %r1, 1; st.global.u32 [%in+4], %r1;
        st.release.gpu.global.u32 [%in], 0;)"));
    for (const unsigned host_threads : {1, 3}) {
        device.host_threads = host_threads;
        CHECK_WORDS(device.run({3}, {70}, {0, 0}), Words(210, 1));
    }
}

TEST_CASE("a thread may wait for any later one in its block") {
    Device device(kernel(R"(
        setp.eq.u32 %p0, %t, 299; mov.u32 %r0, 0; @%p0 bra go;
    wait:
        ld.volatile.global.u32 %r0, [%mine+4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;
    go:
        add.u32 %r0, %r0, 1; st.volatile.global.u32 [%mine], %r0;)"));
    CHECK_WORDS(device.run({1}, {300}), words(300, [](auto i) { return 300 - i; }));
}
