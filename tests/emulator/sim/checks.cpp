// The checks, the seed and the budget, as the simulator hands them to a kernel. The executor's tests have their depth.
#include "tests/emulator/driver/fixture.hpp"

namespace {

struct Checked : Gpu {
    ~Checked() {
        sim::set_checks(before);
        sim::set_shuffle_seed(0);
        sim::set_instruction_budget(0);
    }

    /// Whether a kernel that uses the byte at an address is said to have read what was never written.
    bool is_unwritten(sys::Deviceptr address) const {
        const int result = run(user, 1, 1, address, out);
        if (result != 0)
            CHECK_CONTAINS(sim::explanation(), "written");
        sim::clear_fault();
        return result == sys::error_launch_failed;
    }

    /// The order in which nine blocks ran, as a number.
    int order() const {
        *as<int>(out) = 0;
        REQUIRE(run(kernel(".param .u64 out", "ld.param.u64 %d0, [out]; ld.u32 %r0, [%d0]; mov.u32 %r1, %ctaid.x;"
                                              "mad.lo.u32 %r0, %r0, 10, %r1; st.u32 [%d0], %r0;"),
                    9, 1, out) == 0);
        return *as<int>(out);
    }

    static sys::Function racer() {
        return kernel("", ".shared .u32 cell; mov.u32 %r0, %tid.x; st.shared.u32 [cell], %r0;");
    }

    sim::Checks before = sim::checks();
    sys::Deviceptr out = word();
    sys::Function user =
        kernel(".param .u64 at, .param .u64 out", "ld.param.u64 %d0, [at]; ld.param.u64 %d1, [out];"
                                                  "ld.u8 %r0, [%d0]; add.u32 %r0, %r0, 1; st.u32 [%d1], %r0;");
};

test::Finished run_child(const char* name, const test::Environment& environment) {
    return test::run({test::own_path(), "--no-skip", std::string("--test-case=") + name}, environment);
}

} // namespace

#define CHECKED_TEST(...) TEST_CASE_FIXTURE(Checked, __VA_ARGS__* simulator)

CHECKED_TEST("a race fails its launch only while races are checked") {
    sim::set_checks({});
    CHECK(run(racer(), 1, 64) == 0);
    sim::set_checks({.races = true});
    CHECK(run(racer(), 1, 64) == sys::error_launch_failed);
    CHECK_CONTAINS(sim::explanation(), "race");
}

CHECKED_TEST("copies, fills and kernels write exactly their bytes") {
    sim::set_checks({.init = true});
    for (const std::size_t size : {64, 2 << 20, 300 << 20}) {
        const sys::Deviceptr memory = allocate(size);
        const char zeros[3] = {};
        OK(MemcpyHtoD_v2(memory + 1, zeros, 3));
        OK(MemsetD2D8Async(memory + 16, 8, 0xCD, 2, 2, stream));
        CHECK(run(kernel(".param .u64 at", "ld.param.u64 %d0, [at]; st.u8 [%d0], 0;"), 1, 1, memory + 41) == 0);
        std::string map;
        for (std::size_t offset = 0; offset < 44; ++offset)
            map += is_unwritten(memory + offset) ? '.' : 'w';
        CHECK(map == ".www............ww......ww...............w..");
    }
}

CHECKED_TEST("a copy moves unwritten bytes as they are, also by way of the host") {
    sim::set_checks({.init = true});
    const sys::Deviceptr from = allocate(32), to = allocate(64);
    OK(MemsetD8_v2(from, 0, 12));
    OK(MemsetD8_v2(to, 0, 64));
    OK(MemcpyDtoD_v2(to + 4, from, 24));
    char pageable[24] = {};
    OK(MemcpyDtoH_v2(pageable, from, 24));
    OK(MemcpyHtoD_v2(to + 32, pageable, 24));
    std::string map;
    for (std::size_t offset = 0; offset < 64; offset += 4)
        map += is_unwritten(to + offset) ? '.' : 'w';
    CHECK(map == "wwww...wwwww..ww");
}

CHECKED_TEST("what the host writes counts in a large allocation too") {
    sim::set_checks({.init = true});
    constexpr std::size_t size = (300 << 20) + 16;
    const auto managed = make<sys::Deviceptr>(cu().MemAllocManaged, size, sys::mem_attach_global);
    for (const sys::Deviceptr address : {managed + size / 2, managed + size - 16}) {
        std::memset(as<char>(address), 0, 8);
        CHECK_FALSE(is_unwritten(address));
        CHECK(is_unwritten(address + 8));
    }
}

CHECKED_TEST("what the host and stand-ins write counts as written") {
    sim::set_checks({.init = true});
    const auto managed = make<sys::Deviceptr>(cu().MemAllocManaged, 32, sys::mem_attach_global);
    const auto pinned = reinterpret_cast<sys::Deviceptr>(make<void*>(cu().MemAllocHost_v2, 17));
    const sys::Deviceptr plain = allocate(32);
    std::memset(as<char>(managed), 0, 16);
    std::memset(as<char>(pinned), 0xCD, 17);
    sim::register_kernel<char*>("half", [](const sim::Thread& thread, char* bytes) { bytes[thread.x()] = 0; });
    REQUIRE(run(function(load(".entry half(.param .u64 bytes) { ret; }"), "half"), 1, 16, plain) == 0);
    for (const sys::Deviceptr address : {managed, managed + 15, pinned, pinned + 16, plain, plain + 15})
        CHECK_FALSE(is_unwritten(address));
    CHECK(is_unwritten(managed + 16));
    CHECK(is_unwritten(plain + 16));
}

CHECKED_TEST("a seed shuffles the blocks, the same way each time") {
    sim::set_checks({});
    sim::set_shuffle_seed(0);
    CHECK(order() == 12345678);
    sim::set_shuffle_seed(7);
    const int shuffled = order();
    CHECK(shuffled != 12345678);
    CHECK(order() == shuffled);
}

CHECKED_TEST("a budget ends an endless kernel") {
    sim::set_instruction_budget(10'000);
    CHECK(run(kernel("", "AGAIN: bra AGAIN;"), 1, 1) == sys::error_launch_timeout);
}

// The child processes of the next test.
TEST_CASE_FIXTURE(Checked, "race and carry on" * doctest::skip()) {
    std::printf("result %d\n", run(racer(), 1, 64));
}

TEST_CASE_FIXTURE(Checked, "show the order and loop for ever" * doctest::skip()) {
    std::printf("%s\n", order() == 12345678 ? "in order" : "shuffled");
    std::printf("result %d\n", run(kernel("", "AGAIN: bra AGAIN;"), 1, 1));
}

TEST_CASE("the environment sets the checks, the seed and the budget, and has findings printed" * simulator) {
    const test::Finished found = run_child("race and carry on", {{"LATECU_SIM_CHECK", "all"}});
    CHECK_CONTAINS(found.out, "result 719");
    CHECK_CONTAINS(found.err, "latecu-sim: kernel 'k' at line 7 of the PTX");
    const test::Finished missed = run_child("race and carry on", {{"LATECU_SIM_CHECK", "init"}});
    CHECK_CONTAINS(missed.out, "result 0");
    CHECK(missed.err == "");
    CHECK_CONTAINS(run_child("race and carry on", {{"LATECU_SIM_CHECK", " ALL\r"}}).out, "result 719");
    const test::Finished misspelt = run_child("race and carry on", {{"LATECU_SIM_CHECK", "inti, races"}});
    CHECK_CONTAINS(misspelt.out, "result 719");
    CHECK_CONTAINS(misspelt.err, "LATECU_SIM_CHECK=inti was ignored: all, races");

    const test::Finished ended =
        run_child("show the order and loop for ever",
                  {{"LATECU_SIM_CHECK", {}}, {"LATECU_SIM_SEED", "7"}, {"LATECU_SIM_BUDGET", "1000"}});
    CHECK_CONTAINS(ended.out, "shuffled");
    CHECK_CONTAINS(ended.out, "result 702");
    CHECK(ended.err == "");
}
