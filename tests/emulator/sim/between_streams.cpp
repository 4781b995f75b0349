// The `streams` check: each mistake is found whichever side runs first, and its mended twin is silent.
#include "tests/emulator/driver/fixture.hpp"

#include <atomic>
#include <bitset>
#include <functional>
#include <random>
#include <thread>

namespace {

struct TwoStreams : Gpu {
    TwoStreams() {
        sim::take_findings();
        sim::set_checks({.streams = true, .keep_going = true});
    }
    ~TwoStreams() {
        cu().CtxSynchronize();
        sim::take_findings();
        sim::set_checks(former_checks);
    }

    static sys::Event new_event() { return make<sys::Event>(cu().EventCreate, 0); }

    static void order(sys::Stream earlier, sys::Stream later) {
        const sys::Event event = new_event();
        OK(EventRecord(event, earlier));
        OK(StreamWaitEvent(later, event, 0));
    }

    /// 32 threads each do this to the word at `%d0`, which is `stride` bytes after the last thread's.
    static sys::Function each_word(const std::string& access) {
        return kernel(".param .u64 first, .param .u32 stride", R"(
            ld.param.u64 %d0, [first];
            ld.param.u32 %r0, [stride];
            mov.u32 %r1, %tid.x;
            mad.wide.u32 %d0, %r0, %r1, %d0;)" + access);
    }

    static void launch_in(sys::Stream where, sys::Function function, sys::Deviceptr first, unsigned stride = 4) {
        void* arguments[] = {&first, &stride};
        OK(LaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, where, arguments, nullptr));
    }

    void write(sys::Stream where) const { OK(MemsetD8Async(memory, 1, 128, where)); }
    void read(sys::Stream where) const { OK(MemcpyAsync(allocate(128), memory, 128, where)); }

    /// Waits for the context, and gives the first line of each finding.
    static std::string findings() {
        OK(CtxSynchronize());
        std::string lines;
        for (const sim::Finding& finding : sim::take_findings()) {
            CHECK(finding.kind == "streams");
            lines += finding.text.substr(0, finding.text.find('\n')) + '\n';
        }
        return lines;
    }

    sim::Checks former_checks = sim::checks();
    sys::Stream other = new_stream();
    sys::Deviceptr memory = allocate(4096);
    sys::Function store = each_word("st.u32 [%d0], %r1;"), add = each_word("red.add.u32 [%d0], 1;");
};

/// Lets queued work run with no call that waits for it, until a word that it writes last has changed.
void let_work_run(sys::Stream stream) {
    const sys::Deviceptr done = Gpu::word();
    OK(StreamWriteValue32(stream, done, 1, 0));
    sim::set_patience(0);
    while (std::atomic_ref(*as<int>(done)) == 0)
        std::this_thread::yield();
    sim::set_patience(3'600'000);
}

#define STREAMS_TEST(...) TEST_CASE_FIXTURE(TwoStreams, __VA_ARGS__* simulator_12)

} // namespace

STREAMS_TEST("a missing wait is found whichever stream runs first, and both sides are named") {
    for (const sys::Stream first : {stream, other}) {
        launch_in(stream, store, memory + 64);
        read(other);
        OK(StreamSynchronize(first));
        const std::string found = findings();
        CHECK_CONTAINS(found, "nothing orders the read by a copy in stream 0x");
        CHECK_CONTAINS(found, "after the write by kernel 'k' in stream 0x");
        CHECK_CONTAINS(found, "at offset 64 of a device allocation (4096 bytes). Record an event in stream");
    }
}

STREAMS_TEST("it is found even if the earlier work has long been done") {
    write(stream);
    let_work_run(stream);
    read(other);
    CHECK_CONTAINS(findings(), "the write by a fill");
}

STREAMS_TEST("without keep_going it is a fault") {
    sim::set_checks({.streams = true});
    write(stream);
    write(other);
    GIVES(launch_failed, CtxSynchronize());
    CHECK_CONTAINS(sim::explanation(), "nothing orders the write by a fill");
}

STREAMS_TEST("each way to order two streams is known, also when the earlier work has already run") {
    const sys::Event event = new_event();
    const sys::Deviceptr flag = word();
    unsigned value = 0;
    const std::function<void()> ways[] = {
        [&] { order(stream, other); },
        [&] { OK(StreamSynchronize(stream)); },
        [&] { OK(CtxSynchronize()); },
        [&] { OK(MemFree_v2(allocate(1))); },
        [&] { std::thread([&] { cu().StreamSynchronize(stream); }).join(); },
        [&] {
            while (cu().StreamQuery(stream) != sys::success) {
            }
        },
        [&] {
            OK(EventRecord(event, stream));
            OK(EventSynchronize(event));
        },
        [&] {
            const sys::Stream between = new_stream();
            order(stream, between);
            order(between, other);
            OK(StreamDestroy_v2(between));
        },
        [&] {
            OK(StreamWaitValue32(other, flag, ++value, sys::stream_wait_value_eq));
            OK(StreamWriteValue32(stream, flag, value, 0));
        },
        [&] {
            OK(MemsetD32Async(flag, ++value, 1, stream));
            OK(StreamWaitValue32(other, flag, value, sys::stream_wait_value_eq));
        },
        [&] {
            std::atomic<bool> called = false;
            OK(LaunchHostFunc(
                stream, [](void* it) { *static_cast<std::atomic<bool>*>(it) = true; }, &called));
            let_work_run(stream);
            REQUIRE(called);
        }};
    for (int index = 0; const auto& way : ways) {
        INFO("way ", index);
        ++index;
        for (const bool has_run : {false, true}) {
            write(stream);
            if (has_run)
                let_work_run(stream);
            way();
            read(other);
            CHECK(findings().empty());
        }
    }
}

STREAMS_TEST("the default stream orders blocking streams, and no others") {
    const sys::Stream blocking = new_stream(0);
    write(blocking);
    let_work_run(blocking);
    write(nullptr);
    let_work_run(nullptr);
    write(sys::stream_per_thread());
    CHECK(findings().empty());
    write(nullptr);
    write(stream);
    CHECK_CONTAINS(findings(), "after the write by a fill in the default stream");
    write(sys::stream_per_thread());
    write(blocking);
    CHECK_CONTAINS(findings(), "in a thread's default stream");
}

STREAMS_TEST("a wait that comes too late orders nothing") {
    write(stream);
    read(other);
    OK(StreamSynchronize(stream));
    order(stream, other);
    CHECK_CONTAINS(findings(), "nothing orders");
}

STREAMS_TEST("only the bytes that are touched count") {
    launch_in(stream, store, memory, 8);
    launch_in(other, store, memory + 4, 8);
    OK(MemsetD2D8Async(memory + 1024, 64, 1, 10, 8, stream));
    OK(MemsetD2D8Async(memory + 1034, 64, 1, 54, 8, other));
    CHECK(findings().empty());
    launch_in(stream, store, memory, 12);
    launch_in(other, store, memory + 4, 8);
    CHECK_CONTAINS(findings(), "at offset 12 of");
}

STREAMS_TEST("reads go together, and so do atomic updates, but not with each other") {
    read(stream);
    read(other);
    CHECK(findings().empty());
    launch_in(stream, add, memory);
    launch_in(other, add, memory);
    CHECK(findings().empty());
    launch_in(stream, add, memory);
    read(other);
    CHECK_CONTAINS(findings(), "after the atomic write by kernel");
    write(stream);
    launch_in(other, add, memory);
    CHECK_CONTAINS(findings(), "nothing orders the atomic write");
}

STREAMS_TEST("what a compiler adds to the source's accesses is not reported") {
    launch_in(stream, each_word("atom.cas.b32 %r2, [%d0], 0, 1;"), memory);
    launch_in(other, each_word("st.u8 [%d0+1], 1;"), memory);
    CHECK(findings().empty());

    const sys::Module module = load(kernel_text(".param .u64 out, .param .u32 stride", R"(
        ld.global.u32 %r0, [guarded];
        ld.param.u64 %d0, [out];
        setp.eq.u64 %p0, %d0, 0;
        setp.gt.u32 %p1, %r0, 0;
        and.pred %p0, %p0, %p1;
        @%p0 trap;)",
                                                ".visible .global .u32 guarded;"));
    sys::Deviceptr guarded = 0;
    OK(ModuleGetGlobal_v2(&guarded, nullptr, module, "guarded"));
    launch_in(stream, function(module, "k"), memory);
    launch_in(other, store, guarded, 0);
    CHECK(findings().empty());
}

STREAMS_TEST("a loop that allocates and frees holds little memory, and may still wait for the host") {
    // Gives how many of its turns have run.
    const auto loop = [&](unsigned turns) {
        const sys::Deviceptr done = word();
        for (unsigned turn = 1; turn <= turns; ++turn) {
            OK(MemFreeAsync(make<sys::Deviceptr>(cu().MemAllocAsync, 4 << 20, stream), stream));
            OK(StreamWriteValue32(stream, done, turn, 0));
        }
        return std::atomic_ref(*as<int>(done)).load();
    };
    CHECK(loop(200) >= 180);
    const sys::Deviceptr gate = word();
    OK(StreamSynchronize(stream));
    OK(StreamWaitValue32(stream, gate, 1, sys::stream_wait_value_eq));
    CHECK(loop(20) == 0);
    std::atomic_ref(*as<int>(gate)) = 1;
    CHECK(findings().empty());
}

STREAMS_TEST("kernels may hand data over by a flag") {
    const std::string flag = std::to_string(word());
    const sys::Function producer = each_word("st.u32 [%d0], %r1; membar.gl; bar.sync 0; mov.u64 %d1, " + flag +
                                             "; st.volatile.u32 [%d1], 1;"),
                        consumer = each_word("mov.u64 %d1, " + flag +
                                             "; again: ld.volatile.u32 %r2, [%d1]; setp.eq.u32 %p0, %r2, 0;"
                                             "@%p0 bra again; st.u32 [%d0], %r2;");
    launch_in(other, consumer, memory);
    launch_in(stream, producer, memory);
    SUBCASE("the consumer starts first") {
        OK(StreamSynchronize(other));
    }
    SUBCASE("the producer does") {
        OK(StreamSynchronize(stream));
    }
    CHECK(findings().empty());
}

STREAMS_TEST("stream-ordered memory is used only after its allocation and before its free") {
    for (const sys::Stream first : {stream, other}) {
        const auto use = [&](bool waits_for_allocation, bool is_waited_for) {
            const auto pooled = make<sys::Deviceptr>(cu().MemAllocAsync, 128, stream);
            if (waits_for_allocation)
                order(stream, other);
            launch_in(other, store, pooled);
            if (is_waited_for)
                order(other, stream);
            OK(MemFreeAsync(pooled, stream));
            OK(StreamSynchronize(is_waited_for ? first : other));
            return findings();
        };
        CHECK(use(true, true).empty());
        CHECK_CONTAINS(use(false, true), "after the allocation in stream");
        CHECK_CONTAINS(use(true, false), "nothing orders the free in stream");
    }
}

STREAMS_TEST("a missing edge of a graph is found, and launches of a graph follow each other") {
    const auto graph = make<sys::Graph>(cu().GraphCreate, 0);
    const sys::MemsetNodeParams fill{memory, 0, 1, 4, 8, 1};
    const auto first = make<sys::GraphNode>(cu().GraphAddMemsetNode, graph, nullptr, 0, &fill, context),
               second = make<sys::GraphNode>(cu().GraphAddMemsetNode, graph, nullptr, 0, &fill, context);
    const auto launch_twice = [&] {
        const auto executable = make<sys::GraphExec>(cu().GraphInstantiateWithFlags, graph, 0);
        write(stream);
        OK(GraphLaunch(executable, stream));
        OK(GraphLaunch(executable, other));
        read(other);
        return findings();
    };
    CHECK_CONTAINS(launch_twice(), "Add an edge between the two nodes");
    OK(GraphAddDependencies(graph, &first, &second, 1));
    CHECK(launch_twice().empty());
    OK(GraphDestroy(graph));
}

STREAMS_TEST("random programs have a finding exactly if they have a race") {
    constexpr std::size_t length = 14;
    using Past = std::bitset<length>;
    const sys::Stream streams[] = {nullptr, new_stream(0), new_stream(0), stream, other};
    const sys::Event events[] = {new_event(), new_event()};
    std::mt19937 random(22);
    int racy = 0, rounds = 600;
    for (int round = 0; round < rounds; ++round) {
        struct Use {
            std::size_t first = 0, end = 0;
            bool writes = false;
        } uses[length];
        Past of_stream[std::size(streams)], of_event[std::size(events)], of_host;
        bool has_race = false;
        for (std::size_t step = 0; step < length; ++step) {
            const std::size_t s = random() % std::size(streams), e = random() % std::size(events), what = random() % 9;
            Past& past = of_stream[s];
            if (what == 0) {
                OK(EventSynchronize(events[e]));
                of_host |= of_event[e];
                continue;
            }
            past |= of_host | (s == 0 ? of_stream[1] | of_stream[2] : s <= 2 ? of_stream[0] : Past{});
            if (what <= 2) {
                OK(EventRecord(events[e], streams[s]));
                of_event[e] = past;
            } else if (what <= 4) {
                OK(StreamWaitEvent(streams[s], events[e], 0));
                past |= of_event[e];
            } else {
                const std::size_t first = random() % 300;
                const Use use = uses[step] = {first, first + 1 + random() % 50, what <= 6};
                if (use.writes)
                    OK(MemsetD8Async(memory + first, 0, use.end - first, streams[s]));
                else
                    OK(MemcpyAsync(memory + 1024 + 128 * step, memory + first, use.end - first, streams[s]));
                for (std::size_t i = 0; i < step; ++i)
                    has_race |= !past[i] && (use.writes || uses[i].writes) && use.first < uses[i].end &&
                                uses[i].first < use.end;
                past.set(step);
            }
        }
        OK(StreamSynchronize(streams[random() % std::size(streams)]));
        INFO("round ", round);
        REQUIRE(findings().empty() != has_race);
        racy += has_race ? 1 : 0;
    }
    CHECK(racy > rounds / 4);
    CHECK(racy < rounds * 3 / 4);
}

STREAMS_TEST("very many streams and tasks that the host never waits for are silent") {
    constexpr std::size_t count = 1000;
    for (int round = 0; round < 3; ++round) {
        const sys::Event fork = new_event();
        OK(EventRecord(fork, stream));
        for (std::size_t i = 0; i < count; ++i) {
            const sys::Stream branch = new_stream();
            OK(StreamWaitEvent(branch, fork, 0));
            OK(MemsetD8Async(memory + (i + round) % count, 1, 1, branch));
            order(branch, stream);
            OK(StreamDestroy_v2(branch));
        }
    }
    CHECK(findings().empty());
}
