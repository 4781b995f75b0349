// Small blocks run side by side in one gang, which no kernel may be able to tell.
#include "../device.hpp"

using namespace test;

TEST_CASE("each small block has its own index, threads and warps") {
    Device device(kernel(R"(
        mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %warpid;
        mad.lo.u32 %r0, %r0, 10, %r1; mad.lo.u32 %r0, %r0, 10, %r2; mad.lo.u32 %r0, %r0, 1000, %t;
        st.global.u32 [%mine], %r0;)"));
    for (const ptx::Dimensions grid : {ptx::Dimensions{37}, {12, 5}, {7, 9}})
        for (const std::uint32_t threads : {32, 64, 96, 128})
            CHECK_WORDS(device.run(grid, {threads}), words(grid.x * grid.y * threads, [&](auto i) {
                            const auto block = i / threads, thread = i % threads;
                            return block % grid.x * 100000 + block / grid.x * 10000 + thread / 32 * 1000 + thread;
                        }));
}

TEST_CASE("each has its own shared memory, and passes its own number of barriers") {
    // Each round, a thread takes the word of the next one, and the block counts its threads.
    Device device(kernel(R"(
        mov.u32 %r0, ring; mad.lo.u32 %r1, %t, 4, %r0; mov.u32 %r2, %ntid.x;
        add.u32 %r3, %t, 1; rem.u32 %r3, %r3, %r2; mad.lo.u32 %r3, %r3, 4, %r0;
        mov.u32 %r4, %ctaid.x; rem.u32 %r4, %r4, 3; mov.u32 %r5, %i; cvta.shared.u64 %d0, count;
        setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [count], 0;
    again:
        st.shared.u32 [%r1], %r5; bar.sync 0;
        ld.shared.u32 %r5, [%r3]; red.add.u32 [%d0], 1; bar.sync 0;
        sub.s32 %r4, %r4, 1; setp.ge.s32 %p0, %r4, 0; @%p0 bra again;
        ld.shared.u32 %r6, [count]; mad.lo.u32 %r5, %r6, 10000, %r5; st.global.u32 [%mine], %r5;)",
                         ".shared .u32 ring[128]; .shared .u32 count;"));
    for (const std::uint32_t threads : {32, 64, 128})
        CHECK_WORDS(device.run({35}, {threads}), words(35 * threads, [&](auto i) {
                        const auto block = i / threads, rounds = block % 3 + 1;
                        return rounds * threads * 10000 + block * threads + (i + rounds) % threads;
                    }));
}

TEST_CASE("a fault names the block and the thread, and running into the next block's shared memory is one") {
    Device device(kernel(R"(
        mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 21; selp.u32 %r1, 1, 0, %p0; add.u32 %r1, %r1, %t;
        mov.u32 %r0, own; mad.lo.u32 %r1, %r1, 4, %r0; st.shared.u32 [%r1], 0;)",
                         ".shared .u32 own[32];"));
    const ptx::Finding finding = device.fail({64}, {32});
    CHECK(finding.block.value_or(ptx::Dimensions{}).text() == "(21, 0, 0)");
    CHECK(finding.thread.value_or(ptx::Dimensions{}).text() == "(31, 0, 0)");
}
