// Whole launches: host threads, the order of blocks, budgets, cancelling and observers.
#include "../device.hpp"

#include <cfenv>
#include <thread>

using namespace test;
using Kind = ptx::Finding::Kind;

namespace {

/// Each thread writes its place in the order in which they all ran.
constexpr std::string_view take_a_number = "atom.global.add.u32 %r0, [%in], 1; st.global.u32 [%mine], %r0;";
constexpr std::string_view endless = "again: add.u32 %r0, %r0, 1; bra again;";

Words sorted(Words all) {
    std::ranges::sort(all);
    return all;
}

} // namespace

TEST_CASE("several host threads run each block once, and their atomics do not clash") {
    Device device(kernel(take_a_number));
    device.host_threads = 4;
    CHECK_WORDS(sorted(device.run({20, 5, 3}, {33})), words(9900, [](auto i) { return i; }));
}

TEST_CASE("a seed shuffles blocks and warps, the same way each time") {
    Device device(kernel(take_a_number));
    const Words in_order = words(37 * 128, [](auto i) { return i; });
    CHECK_WORDS(device.run({37}, {128}), in_order);
    device.launch.shuffle_seed = 1;
    const Words first = device.run({37}, {128});
    CHECK_WORDS(sorted(first), in_order);
    CHECK_WORDS(device.run({37}, {128}), first);
    CHECK(words(37, [&](auto i) { return first[128 * i] / 128; }) != words(37, [](auto i) { return i; }));
    CHECK(words(37, [&](auto i) { return first[128 * i] % 128; }) != Words(37, 0));
    device.launch.shuffle_seed = 2;
    CHECK(device.run({37}, {128}) != first);
}

TEST_CASE("a block may wait for the one before it, however they are shuffled") {
    Device device(kernel(R"(
        setp.eq.u32 %p0, %i, 0; mov.u32 %r0, 0; @%p0 bra go;
    wait:
        ld.acquire.gpu.global.u32 %r0, [%mine+-4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;
    go:
        add.u32 %r0, %r0, 1; st.release.gpu.global.u32 [%mine], %r0;)"));
    device.launch.resident_blocks = 16;
    for (const unsigned seed : {0, 7})
        for (const unsigned host_threads : {1, 3}) {
            device.launch.shuffle_seed = seed;
            device.host_threads = host_threads;
            CHECK_WORDS(device.run({100}, {1}), words(100, [](auto i) { return i + 1; }));
        }
}

TEST_CASE("a cooperative grid waits for all of its blocks") {
    Device device(kernel(R"(
        mov.u32 %r0, %envreg1; mov.u32 %r1, %envreg2; mov.b64 %d0, {%r1, %r0};
        setp.eq.u64 %p0, %d0, 0; @%p0 trap;
        red.global.add.u32 [%in], 1;
        bar.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 bra arrived;
        mov.u32 %r2, %nctaid.x; sub.u32 %r2, 0x80000001, %r2; setp.eq.u32 %p1, %i, 0; selp.u32 %r2, %r2, 1, %p1;
        atom.add.release.gpu.u32 %r3, [%d0+4], %r2;
    wait:
        ld.acquire.gpu.u32 %r4, [%d0+4]; xor.b32 %r4, %r4, %r3; setp.ge.s32 %p1, %r4, 0; @%p1 bra wait;
    arrived:
        bar.sync 0; ld.relaxed.gpu.global.u32 %r5, [%in]; st.global.u32 [%mine], %r5;)"));
    CHECK(device.fail({50}, {40}).kind == Kind::trap);
    device.launch.is_cooperative = true;
    device.launch.resident_blocks = 1;
    for (const unsigned host_threads : {1, 3}) {
        device.host_threads = host_threads;
        CHECK_WORDS(device.run({50}, {40}), Words(2000, 2000));
    }
}

TEST_CASE("a budget ends an endless kernel, and no other") {
    Device counted(kernel("mov.u32 %r0, 0; again: add.u32 %r0, %r0, 2; setp.ne.u32 %p0, %r0, %n; @%p0 bra again;"));
    counted.launch.budget = 3000;
    counted.run({3}, {64}, {0}, 1900);
    const ptx::Finding finding = counted.fail({3}, {64}, {0}, 2600);
    CHECK(finding.kind == Kind::budget);
    CHECK_CONTAINS(finding.problem, "budget of 3000 instructions");

    Device waiting(kernel("wait: ld.volatile.global.u32 %r0, [%in]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;"));
    waiting.launch.budget = 3000;
    CHECK(waiting.fail({1}, {1}).kind == Kind::budget);
}

TEST_CASE("another thread can cancel a launch") {
    Device device(kernel(endless));
    const std::vector<std::byte> parameters(20);
    ptx::Execution execution(device.program.kernel(0), {.grid = {1000}, .parameters = parameters}, device);
    std::thread worker([&] {
        ptx::Workspace workspace;
        execution.work(workspace);
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    execution.cancel();
    worker.join();
    CHECK_NOTHROW(execution.finish());
}

TEST_CASE("a fault in one host thread stops the others") {
    Device device(kernel("setp.eq.u32 %p0, %i, 2; @%p0 trap;" + std::string(endless)));
    device.host_threads = 3;
    CHECK(device.fail({3}, {1}).block == ptx::Dimensions{2, 0, 0});
}

TEST_CASE("a launch that does not fit its kernel is refused") {
    Device device(kernel(""));
    CHECK(device.fail({1}, {32, 33}).kind == Kind::invalid_launch);
    CHECK(device.fail({0}, {1}).kind == Kind::invalid_launch);
    CHECK_ERROR("fewer bytes than its parameters", ptx::run(device.program.kernel(0), {}, device));
    CHECK_CONTAINS(Device(kernel(".local .b8 huge[2000000];")).fail({1}, {1}).problem, "more than 1 MiB of local");
}

TEST_CASE("the caller's floating-point mode is neither used nor changed") {
    Device device(kernel("ld.global.f32 %f0, [%in]; add.rn.f32 %f0, %f0, 0f30000000; st.global.f32 [%mine], %f0;"));
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    const Words sums = device.run({1}, {1}, {0x3F800000});
    const int mode = std::fegetround(), flags = std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_TONEAREST);
    CHECK(sums[0] == 0x3F800000);
    CHECK(mode == FE_UPWARD);
    CHECK(flags == 0);
}

TEST_CASE("PTX for the first GPUs multiplies and adds with no rounding modifier") {
    Device device(".version 1.4 .target sm_10, map_f64_to_f32 .entry k(.param .u64 out) { .reg .u64 %d; .reg .f32 %f;"
                  "ld.param.u64 %d, [out]; mov.f32 %f, 2.0; mad.f32 %f, %f, %f, %f; st.global.f32 [%d], %f; exit; }");
    const std::uint64_t out = device.make(sizeof(float));
    device.run("k", {out});
    CHECK(device.read<float>(out)[0] == 6);
}

TEST_CASE("an observer is told of each event, in order") {
    struct Log : ptx::Observer {
        void block_starts(ptx::BlockId block) override { text += "start " + std::to_string(block) + "; "; }
        void block_ends(ptx::BlockId) override { text += "end"; }
        void accessed(const ptx::Access& access) override {
            std::uint64_t second = 0;
            std::uint32_t stored = 0;
            access.for_each_thread([&](unsigned thread, std::uint64_t offset) {
                second = thread == 1 ? offset : second;
                stored |= std::uint32_t{access.stores(thread)} << thread;
            });
            text += std::string(access.is_shared ? "shared " : "global ") + std::to_string(second) + " stored " +
                    std::to_string(stored) + (access.order == ptx::Order::acquire ? " acquire; " : "; ");
        }
        void fenced(const ptx::WarpLanes&, ptx::Order, ptx::Scope scope) override {
            text += scope == ptx::Scope::block ? "block fence; " : "fence; ";
        }
        void warp_synchronized(const ptx::WarpLanes& threads, bool) override {
            text += "met " + std::to_string(threads.lanes) + "; ";
        }
        void barrier_completed(ptx::BlockId, unsigned barrier, std::span<const std::uint32_t> arrived,
                               std::span<const std::uint32_t>) override {
            text += "barrier " + std::to_string(barrier) + " of " + std::to_string(arrived[0]) + "; ";
        }
        std::string text;
    } log;
    Device device(kernel(R"(
        st.global.u32 [%mine], 1; membar.cta; bar.warp.sync 7; st.shared.u32 [cells+4], 0; bar.sync 2;
        atom.acquire.cta.shared.cas.b32 %r0, [cells+4], 0, 1; ld.global.u32 %r0, [%in];)",
                         ".shared .u32 cells[2];"));
    ptx::Observer* const observers[] = {&log};
    device.launch.observers = observers;
    device.run({1}, {3});
    CHECK(log.text == "start 0; global 4 stored 7; block fence; met 7; shared 4 stored 7; barrier 2 of 7; "
                      "shared 4 stored 1 acquire; global 0 stored 0; end");
}

TEST_CASE("what is worked out once for all blocks follows each launch's parameters and shape") {
    Device device(kernel(R"(
        mov.u32 %r0, 0; mov.u32 %r1, %ctaid.x;
    again:
        setp.eq.u32 %p0, %r0, 0; @%p0 bra first;
        add.u32 %r0, %r0, %r3;
    first:
        xor.b32 %r2, %t, %n; mul.wide.u32 %d0, %r2, %r2; cvt.u32.u64 %r3, %d0; setp.lt.u32 %p1, %t, %n;
        add.u32 %r0, %r0, 1; @%p1 add.u32 %r0, %r0, 1000;
        sub.s32 %r1, %r1, 1; setp.ge.s32 %p0, %r1, 0; @%p0 bra again;
        st.global.u32 [%mine], %r0;)"));
    for (const std::uint32_t threads : {40, 300})
        for (const std::uint32_t n : {7, 280})
            CHECK_WORDS(device.run({3}, {threads}, {0}, n), words(3 * threads, [&](auto i) {
                            const auto block = i / threads, t = i % threads;
                            return (block + 1) * (t < n ? 1001 : 1) + block * (t ^ n) * (t ^ n);
                        }));
}
