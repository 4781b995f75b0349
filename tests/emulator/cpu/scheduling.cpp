// What runs side by side, and chains and graphs of any size. These run on both emulated devices, and those that
// do not need one also on a GPU.
#include "tests/emulator/driver/fixture.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

namespace {

using Nodes = std::vector<sys::GraphNode>;

/// It has one device and leaves the simulator's patience alone, unlike `Gpu`.
struct Scheduling {
    Scheduling() {
        OK(Init(0));
        context = make<sys::Context>(cu().CtxCreate_v2, 0, 0);
        stream = Gpu::new_stream();
        graph = make<sys::Graph>(cu().GraphCreate, 0);
        words = reinterpret_cast<sys::Deviceptr>(make<void*>(cu().MemAllocHost_v2, 4096));
        std::fill_n(as<unsigned>(words), 1024, 0);
    }
    Scheduling(const Scheduling&) = delete;
    Scheduling& operator=(const Scheduling&) = delete;

    ~Scheduling() {
        CHECK(cu().GraphDestroy(graph) == sys::success);
        CHECK(cu().CtxDestroy_v2(context) == sys::success);
    }

    unsigned word() const { return *as<std::atomic<unsigned>>(words); }

    /// Adds `value` to the first word, and waits until that is at least `until`.
    static sys::Function add_and_wait() {
        return Gpu::kernel(".param .u64 sum, .param .u32 value, .param .u32 until", R"(
            ld.param.u64 %d0, [sum];
            ld.param.u32 %r0, [value];
            ld.param.u32 %r1, [until];
            red.add.u32 [%d0], %r0;
        look:
            ld.volatile.u32 %r2, [%d0];
            setp.lt.u32 %p0, %r2, %r1;
            @%p0 bra look;)");
    }

    sys::KernelNodeParams_v1 adding(unsigned new_value, unsigned new_until = 0) {
        kernel = kernel ? kernel : add_and_wait();
        value = new_value;
        until = new_until;
        return {kernel, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr};
    }

    static sys::GraphNode add(sys::Graph where, const sys::KernelNodeParams_v1& params, const Nodes& after = {}) {
        return make<sys::GraphNode>(cu().GraphAddKernelNode, where, after.data(), after.size(), &params);
    }

    static sys::GraphNode add_child(sys::Graph where, sys::Graph child, const Nodes& after = {}) {
        return make<sys::GraphNode>(cu().GraphAddChildGraphNode, where, after.data(), after.size(), child);
    }

    static sys::GraphExec instantiate(sys::Graph which) {
        return make<sys::GraphExec>(cu().GraphInstantiateWithFlags, which, 0);
    }

    void run(sys::GraphExec instance) const {
        OK(GraphLaunch(instance, stream));
        OK(StreamSynchronize(stream));
    }

    template <class List>
    static Nodes listed(List list, sys::GraphNode node) {
        std::size_t count = 0;
        REQUIRE(list(node, nullptr, &count) == sys::success);
        Nodes nodes(count);
        REQUIRE((count == 0 || list(node, nodes.data(), &count) == sys::success));
        return nodes;
    }

    sys::Context context = nullptr;
    sys::Stream stream = nullptr;
    sys::Graph graph = nullptr;
    sys::Function kernel = nullptr;
    sys::Deviceptr words = 0;
    unsigned value = 0, until = 0;
    void* arguments[3] = {&words, &value, &until};
};

bool is_emulated() {
    char name[64] = {};
    return cu().Init(0) == sys::success && cu().DeviceGetName(name, sizeof name, 0) == sys::success &&
           (sim::active() || std::string_view(name).starts_with("latecu"));
}

const test::Needs emulated{"an emulated device, since a GPU promises none of this", is_emulated};
const test::Needs node_switches{"cuGraphNodeSetEnabled", [] { return cu().has("cuGraphNodeSetEnabled"); }};

/// Far more stack frames than any thread has room for.
constexpr unsigned very_many = 50'000;

} // namespace

TEST_CASE_FIXTURE(Scheduling, "a graph's branches run side by side, in child graphs too" * emulated) {
    const auto child = make<sys::Graph>(cu().GraphCreate, 0);
    add(child, adding(1, 5));
    const sys::GraphNode before = add(child, adding(0));
    add(child, adding(1, 5), {before});
    const sys::GraphNode root = add(graph, adding(1));
    const Nodes branches{add(graph, adding(1, 5), {root}), add_child(graph, child, {root}), add(graph, adding(1, 5))};
    add(graph, adding(10), branches);
    OK(GraphDestroy(child));
    const sys::GraphExec instance = instantiate(graph);
    run(instance);
    CHECK(word() == 15);

    // With no thread waiting for it.
    *as<unsigned>(words) = 0;
    OK(GraphLaunch(instance, stream));
    while (cu().StreamQuery(stream) == sys::error_not_ready)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(word() == 15);
}

TEST_CASE_FIXTURE(Scheduling, "in random graphs every node runs once a launch, after those that it depends on") {
    struct Probe {
        std::vector<const Probe*> dependencies;
        std::atomic<int> runs = 0, early_runs = 0;
    };
    const sys::HostFn visit = [](void* data) {
        Probe& probe = *static_cast<Probe*>(data);
        for (const Probe* dependency : probe.dependencies)
            probe.early_runs += dependency->runs != probe.runs + 1;
        ++probe.runs;
    };
    std::mt19937 random(1);
    for (int round = 0; round < 8; ++round) {
        std::vector<Probe> probes(24);
        const auto top = make<sys::Graph>(cu().GraphCreate, 0);
        Nodes nodes;
        // Each node stands for two probes: one host node and then another, or a child graph that has both, unordered.
        for (std::size_t index = 0; index < probes.size(); index += 2) {
            Nodes after;
            for (std::size_t earlier = 0; earlier < nodes.size(); ++earlier) {
                if (random() % 4 != 0)
                    continue;
                after.push_back(nodes[earlier]);
                for (const std::size_t pair : {0, 1, 2, 3})
                    probes[index + pair / 2].dependencies.push_back(&probes[2 * earlier + pair % 2]);
            }
            const auto add_probe = [&](sys::Graph where, std::size_t which, const Nodes& before) {
                const sys::HostNodeParams params{visit, &probes[which]};
                return make<sys::GraphNode>(cu().GraphAddHostNode, where, before.data(), before.size(), &params);
            };
            if (random() % 2 == 0) {
                nodes.push_back(add_probe(top, index + 1, {add_probe(top, index, after)}));
                continue;
            }
            const auto child = make<sys::Graph>(cu().GraphCreate, 0);
            add_probe(child, index, {});
            add_probe(child, index + 1, {});
            nodes.push_back(add_child(top, child, after));
            OK(GraphDestroy(child));
        }
        const sys::GraphExec instance = instantiate(top);
        OK(GraphLaunch(instance, Gpu::new_stream()));
        run(instance);
        for (const Probe& probe : probes) {
            CHECK(probe.runs == 2);
            CHECK(probe.early_runs == 0);
        }
        OK(GraphDestroy(top));
    }
}

TEST_CASE_FIXTURE(Scheduling, "a chain of streams that wait for each other can have any length" * emulated) {
    const auto event = make<sys::Event>(cu().EventCreate, sys::event_disable_timing);
    const sys::Deviceptr gate = words + 4;
    for (const bool polls : {false, true}) {
        *as<unsigned>(gate) = 0;
        sys::Stream last = Gpu::new_stream();
        OK(StreamWaitValue32(last, gate, 1, sys::stream_wait_value_eq));
        int failures = 0;
        for (unsigned link = 0; link < very_many; ++link) {
            failures += cu().EventRecord(event, last);
            failures += cu().StreamDestroy_v2(last);
            failures += cu().StreamCreate(&last, sys::stream_non_blocking);
            failures += cu().StreamWaitEvent(last, event, 0);
        }
        REQUIRE(failures == 0);
        OK(MemsetD32Async(words, 7 + polls, 1, last));
        GIVES(not_ready, StreamQuery(last));
        *as<std::atomic<unsigned>>(gate) = 1;
        while (polls && cu().StreamQuery(last) == sys::error_not_ready)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        OK(StreamSynchronize(last));
        CHECK(word() == 7U + polls);
    }
}

TEST_CASE_FIXTURE(Scheduling, "the legacy stream can take turns with any number of blocking streams" * emulated) {
    const sys::Deviceptr gate = words + 4, copy = Gpu::allocate(4);
    OK(StreamWaitValue32(sys::stream_legacy(), gate, 1, sys::stream_wait_value_eq));
    int failures = 0;
    for (unsigned turn = 1; turn <= very_many / 2; ++turn) {
        sys::Stream blocking = nullptr;
        failures += cu().StreamCreate(&blocking, 0);
        failures += cu().MemsetD32Async(words, turn, 1, blocking);
        failures += cu().MemcpyDtoDAsync_v2(copy, words, 4, sys::stream_legacy());
    }
    *as<std::atomic<unsigned>>(gate) = 1;
    OK(StreamSynchronize(sys::stream_legacy()));
    CHECK(failures == 0);
    CHECK(Gpu::read<unsigned>(copy) == very_many / 2);
}

TEST_CASE_FIXTURE(Scheduling, "child graphs can nest to any depth" * emulated) {
    const auto empty = make<sys::Graph>(cu().GraphCreate, 0);
    sys::Graph innermost = graph;
    int failures = 0;
    for (unsigned depth = 0; depth < very_many; ++depth) {
        sys::GraphNode node = nullptr;
        failures += cu().GraphAddChildGraphNode(&node, innermost, nullptr, 0, empty);
        failures += cu().GraphChildGraphNodeGetGraph(node, &innermost);
    }
    REQUIRE(failures == 0);
    add(innermost, adding(3));
    const auto copy = make<sys::Graph>(cu().GraphClone, graph);
    run(instantiate(copy));
    CHECK(word() == 3);
    const test::TempDir folder;
    OK(GraphDebugDotPrint(copy, (folder / "g.dot").c_str(), 0));
    CHECK(std::ranges::count(test::read_file(folder / "g.dot"), '}') == very_many + 1);
    OK(GraphDestroy(copy));
    OK(GraphDestroy(empty));
}

TEST_CASE_FIXTURE(Scheduling, "edges can be listed from either end, and removed, and a clone's nodes found") {
    const sys::GraphNode first = add(graph, adding(1)), second = add(graph, adding(2), {first});
    const sys::GraphNode third = add(graph, adding(4), {second});
    CHECK(listed(cu().GraphNodeGetDependencies, second) == Nodes{first});
    CHECK(listed(cu().GraphNodeGetDependentNodes, second) == Nodes{third});

    const auto copy = make<sys::Graph>(cu().GraphClone, graph);
    const auto twin = [&](sys::GraphNode node) { return make<sys::GraphNode>(cu().GraphNodeFindInClone, node, copy); };
    CHECK(listed(cu().GraphNodeGetDependentNodes, twin(first)) == Nodes{twin(second)});
    sys::GraphNode found = nullptr;
    GIVES(invalid_value, GraphNodeFindInClone(&found, add(graph, adding(8)), copy));
    OK(GraphDestroy(copy));

    OK(GraphRemoveDependencies(graph, &first, &second, 1));
    GIVES(invalid_value, GraphRemoveDependencies(graph, &first, &second, 1));
    CHECK(listed(cu().GraphNodeGetDependentNodes, first).empty());
    OK(GraphDestroyNode(second));
    CHECK(listed(cu().GraphNodeGetDependencies, third).empty());
}

TEST_CASE_FIXTURE(Scheduling,
                  "a disabled node is passed over in later launches, also after an update" * node_switches) {
    const sys::GraphNode first = add(graph, adding(1)), second = add(graph, adding(10), {first});
    const auto empty = make<sys::GraphNode>(cu().GraphAddEmptyNode, graph, &second, 1);
    const sys::GraphExec instance = instantiate(graph);
    OK(GraphLaunch(instance, stream));
    OK(GraphNodeSetEnabled(instance, first, 0));
    GIVES(invalid_value, GraphNodeSetEnabled(instance, empty, 0));
    sys::GraphExecUpdateResult result{};
    sys::GraphNode culprit = nullptr;
    OK(GraphExecUpdate(instance, graph, &culprit, &result));
    unsigned is_enabled = 1;
    OK(GraphNodeGetEnabled(instance, first, &is_enabled));
    CHECK(is_enabled == 0);
    run(instance);
    CHECK(word() == 21);
}

TEST_CASE_FIXTURE(Scheduling, "an idle blocking stream does not wait for the legacy stream") {
    const sys::Stream blocking = Gpu::new_stream(0);
    const sys::KernelNodeParams_v1 params = adding(0, 1);
    OK(LaunchKernel(params.func, 1, 1, 1, 1, 1, 1, 0, sys::stream_legacy(), arguments, nullptr));
    CHECK(cu().StreamQuery(blocking) == sys::success);
    CHECK(cu().StreamSynchronize(blocking) == sys::success);
    GIVES(not_ready, StreamQuery(sys::stream_legacy()));
    *as<std::atomic<unsigned>>(words) = 1;
    OK(StreamSynchronize(sys::stream_legacy()));
}

TEST_CASE_FIXTURE(Scheduling, "launching a graph in a capture invalidates it") {
    add(graph, adding(1));
    const sys::GraphExec instance = instantiate(graph);
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_relaxed));
    GIVES(stream_capture_unsupported, GraphLaunch(instance, stream));
    sys::Graph captured = nullptr;
    GIVES(stream_capture_invalidated, StreamEndCapture(stream, &captured));
}
