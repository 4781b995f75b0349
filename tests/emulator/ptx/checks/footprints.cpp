// The bytes that a launch says it has touched, and the sets that hold them.
#include "../device.hpp"

#include <bitset>
#include <random>

namespace {

using namespace test;
using Use = ptx::AllocationFootprint::Use;

ptx::ByteSet range(std::uint64_t offset, std::uint64_t size) {
    ptx::ByteSet set;
    set.add(offset, size);
    return set;
}

} // namespace

TEST_CASE("sets of bytes agree with plain bitmaps") {
    constexpr std::size_t size = 1024;
    std::mt19937 random(1);
    const auto make = [&] {
        std::pair<ptx::ByteSet, std::bitset<size>> both;
        for (auto ranges = random() % 6; ranges != 0; --ranges) {
            const std::size_t first = random() % 700, count = random() % (random() % 2 == 0 ? 8 : 300);
            both.first.add(first, count);
            for (std::size_t i = 0; i < count; ++i)
                both.second.set(first + i);
        }
        return both;
    };
    const auto bits_of = [](const ptx::ByteSet& set) {
        std::bitset<size> bits;
        for (std::size_t i = 0; i < size; ++i)
            bits[i] = set.contains(i);
        return bits;
    };
    for (int trial = 0; trial < 300; ++trial) {
        const auto a = make(), b = make();
        const ptx::ByteSet common = a.first & b.first;
        CHECK(bits_of(a.first | b.first) == (a.second | b.second));
        CHECK(bits_of(a.first - b.first) == (a.second & ~b.second));
        CHECK(bits_of(common) == (a.second & b.second));
        CHECK(a.first.size() == a.second.count());
        CHECK(((a.first - b.first) | common) == a.first);
        CHECK(a.first.first_common(b.first).value_or(size) == (common.empty() ? size : common.front()));
    }
}

TEST_CASE("a footprint is exact to the byte, and small, on any number of threads") {
    for (const unsigned threads : {1, 3}) {
        const std::string update =
            threads == 1 ? "red.add.u32 [%in+100], %r1;" : ""; // It keeps a launch on one thread.
        Device device(kernel("st.u16 [%mine], 1;\nld.v4.u32 {%r1, %r2, %r3, %r4}, [%in]; add.u32 %r1, %r1, %r2;"
                             "add.u32 %r1, %r1, %r3; st.shared.u32 [cell], %r1;" +
                                 update,
                             ".shared .u32 cell;"));
        device.launch.checks.footprint = true;
        device.launch.checking_threads = threads;
        device.launch.head_start = {};
        device.run({200}, {64}, Words(32));
        const ptx::Footprint& footprint = device.footprint;
        REQUIRE(footprint.allocations.size() == 2);
        const ptx::AllocationFootprint &out = footprint.allocations[0], &in = footprint.allocations[1];
        REQUIRE(out.bytes[Use::write].runs().size() == 1);
        CHECK(out.bytes[Use::write].runs()[0] == ptx::ByteSet::Run{0, 800, 0x3333333333333333});
        CHECK(out.bytes[Use::read].empty());
        CHECK(in.bytes[Use::read] == range(0, 12));
        CHECK(in.bytes[Use::atomic_write] == (threads == 1 ? range(100, 4) : ptx::ByteSet{}));
        CHECK(footprint.stack_at(in, Use::read, 3).at(0).ptx_line ==
              footprint.stack_at(out, Use::write, 51'196).at(0).ptx_line + 1);
        CHECK_FALSE(footprint.synchronizes);
    }
}
