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
