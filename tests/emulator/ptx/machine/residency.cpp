// How many blocks are under way at once, and the memory that they take.
#include "../device.hpp"

using namespace test;
using Kind = ptx::Finding::Kind;

namespace {

constexpr std::string_view grid_barrier = R"(
        red.global.add.u32 [%in], 1; fence.acq_rel.gpu; mov.u32 %r1, %nctaid.x;
    wait:
        ld.relaxed.gpu.global.u32 %r0, [%in]; setp.lt.u32 %p0, %r0, %r1; @%p0 bra wait;
        st.global.u32 [%mine], %r0;)";

/// Works for %n rounds, and looks at a flag in each.
constexpr std::string_view search = R"(
        mov.u32 %r1, 0;
    again:
        ld.volatile.global.u32 %r0, [%in]; add.u32 %r1, %r1, 1; add.u32 %r0, %r0, %r1;
        setp.lt.u32 %p0, %r0, %n; @%p0 bra again;
        st.global.u32 [%mine], %r0;)";

const std::string large_frame = ".local .b8 table[600000]; st.local.u32 [table], 0;";

} // namespace

TEST_CASE("all the blocks that the device holds can wait for one another, on any number of host threads") {
    Device device(kernel(grid_barrier));
    device.launch.resident_blocks = 24;
    for (const unsigned host_threads : {1, 2, 5}) {
        device.host_threads = host_threads;
        CHECK_WORDS(device.run({24}, {1}), Words(24, 24));
    }
}

TEST_CASE("so can those of a grid that only a larger device holds") {
    Device device(kernel(grid_barrier));
    device.launch.resident_blocks = 4;
    device.launch.max_resident_blocks = 20;
    for (const unsigned host_threads : {1, 3}) {
        device.host_threads = host_threads;
        CHECK_WORDS(device.run({20}, {1}), Words(20, 20));
    }
    device.host_threads = 1;
    device.launch.budget = 1 << 17;
    CHECK(device.fail({21}, {1}).kind == Kind::budget);
}

TEST_CASE("a kernel that polls takes memory for the blocks that the device holds, however many threads run it") {
    Device device(kernel(search));
    device.launch.resident_blocks = 12;
    device.launch.max_resident_blocks = 200;
    for (const unsigned host_threads : {1, 6}) {
        device.host_threads = host_threads;
        CHECK_WORDS(device.run({200}, {1}, {0}, 100), Words(200, 100));
        CHECK(device.loans.size() < 12);
    }
}

TEST_CASE("large blocks that poll take a few tens of megabytes, however many the device holds") {
    Device device(kernel(".local .b8 table[1000000]; st.local.u32 [table], 0;" + std::string(search)));
    CHECK_WORDS(device.run({100}, {4}, {0}, 100), Words(400, 100));
    CHECK(device.loans.size() < 10);
}

TEST_CASE("a launch makes do with the memory that there is, and fails only with none") {
    Device device(kernel(large_frame + std::string(search)));
    device.host_threads = 3;
    device.max_loans = 1;
    CHECK_WORDS(device.run({9}, {2}, {0}, 100), Words(18, 100));
    CHECK(device.loans.size() == 1);
    device.max_loans = 0;
    CHECK(device.fail({9}, {2}).kind == Kind::out_of_memory);
}

TEST_CASE("a cooperative launch that cannot have memory for all its blocks fails, and does not hang") {
    Device device(kernel(grid_barrier));
    device.launch.is_cooperative = true;
    device.max_loans = 2;
    CHECK(device.fail({8}, {1}).kind == Kind::out_of_memory);
}

TEST_CASE("what a launch needs includes the frames of its calls") {
    Device device(kernel("call outer;", ".func inner() {" + large_frame + "ret; } .func outer() {" + large_frame +
                                            "call inner; ret; }"));
    const ptx::MemoryNeeds needs = ptx::memory_needs(device.program.kernel(2), {.block = {3}});
    CHECK(needs.borrows_first_block);
    CHECK(needs.block_bytes / 100000 == 3 * 12);
    device.run({1}, {3});
    REQUIRE(device.loans.size() == 1);
    CHECK(device.loans[0].size() == needs.block_bytes);
}
