// Atomic additions whose results nobody reads are made late, which no kernel may be able to tell.
#include "../device.hpp"

using namespace test;

TEST_CASE("every addition arrives, from several host threads and to more words than are gathered at once") {
    Device device(kernel(R"(
        mul.lo.u32 %r0, %i, 7919; rem.u32 %r0, %r0, %n; mad.wide.u32 %d0, %r0, 4, %out;
        red.global.add.u32 [%d0], %i; atom.add.u32 %r1, [%d0], -1;)"));
    device.host_threads = 3;
    for (const std::uint32_t bins : {1, 100, 10000}) {
        Words expected(200 * 96);
        for (std::uint32_t i = 0; i < expected.size(); ++i)
            expected[i * 7919 % bins] += i - 1;
        CHECK_WORDS(device.run({200}, {96}, {0}, bins), expected);
    }
}

TEST_CASE("a sum of 64 bits carries, and one of 32 does not") {
    Device device(kernel("red.global.add.u64 [%out], 0x80000000; red.global.add.u32 [%out+8], 0x80000000;"));
    CHECK_WORDS(device.run({1}, {5}), {0x80000000, 2, 0x80000000, 0, 0});
}

TEST_CASE("a thread's other accesses come after its own additions") {
    const auto after_adding = [](const std::string& text) {
        return Device(kernel("red.global.add.u32 [%mine], 5;" + text)).run({2}, {64});
    };
    CHECK_WORDS(after_adding("st.global.u32 [%mine], 1;"), Words(128, 1));
    CHECK_WORDS(after_adding("ld.u32 %r0, [%mine]; red.global.add.u32 [%mine], %r0;"), Words(128, 10));
    CHECK_WORDS(after_adding("red.global.max.u32 [%mine], 7;"), Words(128, 7));
}

TEST_CASE("the last block to arrive sees what all the others have added") {
    for (const std::string arrive : {"fence.acq_rel.gpu; atom.global.inc.u32 %r0, [%in], -1; fence.acq_rel.gpu;",
                                     "atom.acq_rel.gpu.global.inc.u32 %r0, [%in], -1;"}) {
        Device device(kernel("red.global.add.u32 [%out], 3;" + arrive + R"(
            setp.eq.u32 %p0, %r0, 4999; @%p0 ld.relaxed.gpu.global.u32 %r1, [%out]; @%p0 st.global.u32 [%out+4], %r1;)"));
        device.host_threads = 4;
        CHECK(device.run({5000}, {1})[1] == 15000);
    }
}

TEST_CASE("additions that were made before a fault are not lost, nor made again") {
    Device device(kernel("red.global.add.u32 [%out], 1; setp.ne.u32 %p0, %n, 0; @%p0 trap;"));
    device.launch.block = {32};
    const std::uint64_t out = device.make(4);
    CHECK_THROWS_AS(device.run("k", {out, 0, 1}), ptx::Fault);
    CHECK_WORDS(device.read(out), {32});
    device.run("k", {out, 0, 0});
    CHECK_WORDS(device.read(out), {64});
}
