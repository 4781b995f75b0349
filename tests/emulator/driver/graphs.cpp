// Building, capturing and launching graphs.
#include "tests/emulator/driver/fixture.hpp"

namespace {

struct Graphs : Gpu {
    sys::KernelNodeParams_v1 appending(int next) {
        digit = next;
        return {append, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr};
    }

    sys::GraphNode add_digit(sys::Graph graph, int next, const std::vector<sys::GraphNode>& after = {}) {
        const auto params = appending(next);
        return make<sys::GraphNode>(cu().GraphAddKernelNode, graph, after.data(), after.size(), &params);
    }

    static sys::GraphExec instantiate(sys::Graph graph) {
        return make<sys::GraphExec>(cu().GraphInstantiateWithFlags, graph, 0);
    }

    int replay(sys::GraphExec instance) const {
        *as<int>(number) = 0;
        OK(GraphLaunch(instance, stream));
        OK(StreamSynchronize(stream));
        return *as<int>(number);
    }

    sys::Function append = append_digit();
    sys::Deviceptr number = word();
    int digit = 0;
    void* arguments[2] = {&number, &digit};
};

} // namespace

TEST_CASE_FIXTURE(Graphs, "a capture records work across streams without running it" * simulator) {
    const sys::Stream side = new_stream();
    const auto event = make<sys::Event>(cu().EventCreate, 0);
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_global));
    REQUIRE(launch(append, number, 1) == sys::success);
    OK(EventRecord(event, stream));
    OK(StreamWaitEvent(side, event, 0));
    OK(LaunchHostFunc(
        side, [](void* value) { *static_cast<int*>(value) += 1; }, as<int>(number)));
    OK(EventRecord(event, side));
    OK(StreamWaitEvent(stream, event, 0));
    REQUIRE(launch(append, number, 3) == sys::success);
    sys::Graph graph = nullptr;
    OK(StreamEndCapture(stream, &graph));
    OK(CtxSynchronize());
    CHECK(*as<int>(number) == 0);

    const sys::GraphExec instance = instantiate(graph);
    OK(GraphDestroy(graph));
    CHECK(replay(instance) == 23);
    CHECK(replay(instance) == 23);
}

SIM_TEST("a forbidden call or a loose stream spoils a capture") {
    sys::Graph graph = nullptr;
    sys::Deviceptr address = word();
    GIVES(stream_capture_unsupported, StreamBeginCapture_v2(nullptr, sys::stream_capture_mode_global));
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_thread_local));
    GIVES(stream_capture_unsupported, MemAlloc_v2(&address, 4));
    GIVES(stream_capture_invalidated, MemsetD8Async(address, 0, 1, stream));
    GIVES(stream_capture_invalidated, StreamEndCapture(stream, &graph));

    const sys::Stream side = new_stream();
    const auto event = make<sys::Event>(cu().EventCreate, 0);
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_relaxed));
    OK(MemAlloc_v2(&address, 4));
    OK(EventRecord(event, stream));
    OK(StreamWaitEvent(side, event, 0));
    OK(MemsetD8Async(address, 0, 1, side));
    GIVES(stream_capture_unjoined, StreamEndCapture(stream, &graph));
    CHECK(graph == nullptr);
    OK(StreamSynchronize(side));
}

TEST_CASE_FIXTURE(Graphs, "nodes run in the order of their edges, and otherwise newest first" * simulator) {
    const auto graph = make<sys::Graph>(cu().GraphCreate, 0), child = make<sys::Graph>(cu().GraphCreate, 0);
    add_digit(child, 4, {add_digit(child, 3)});
    const sys::GraphNode roots[] = {add_digit(graph, 1), add_digit(graph, 2)};
    const auto last = make<sys::GraphNode>(cu().GraphAddChildGraphNode, graph, roots, 2, child);
    OK(GraphDestroy(child));
    CHECK(replay(instantiate(graph)) == 2134);
    OK(GraphAddDependencies(graph, &roots[0], &roots[1], 1));
    CHECK(replay(instantiate(graph)) == 1234);

    const test::TempDir folder;
    OK(GraphDebugDotPrint(graph, (folder / "g.dot").c_str(), 0));
    CHECK_CONTAINS(test::read_file(folder / "g.dot"), "[label=\"kernel k\"]");
    OK(GraphAddDependencies(graph, &last, &roots[0], 1));
    sys::GraphExec instance = nullptr;
    GIVES(invalid_value, GraphInstantiateWithFlags(&instance, graph, 0));
    OK(GraphDestroy(graph));
}

TEST_CASE_FIXTURE(Graphs, "an update changes later launches only" * simulator) {
    const auto graph = make<sys::Graph>(cu().GraphCreate, 0);
    const sys::GraphNode node = add_digit(graph, 1);
    const sys::GraphExec instance = instantiate(graph);
    OK(GraphLaunch(instance, stream));
    const auto params = appending(2);
    OK(GraphExecKernelNodeSetParams(instance, node, &params));
    CHECK(replay(instance) == 12);

    sys::KernelNodeParams_v1 kept{};
    OK(GraphKernelNodeGetParams(node, &kept));
    CHECK(*static_cast<int*>(kept.kernelParams[1]) == 1);
    sys::GraphExecUpdateResult result{};
    OK(GraphExecUpdate(instance, graph, nullptr, &result));
    CHECK(replay(instance) == 1);
    add_digit(graph, 3);
    GIVES(graph_exec_update_failure, GraphExecUpdate(instance, graph, nullptr, &result));
    CHECK(result == sys::graph_exec_update_error_topology_changed);
    OK(GraphDestroy(graph));
}

TEST_CASE_FIXTURE(Graphs, "a user object lives until the last launch that holds it is over" * simulator) {
    bool destroyed = false;
    const auto object = make<sys::UserObject>(
        cu().UserObjectCreate, &destroyed, [](void* flag) { *static_cast<bool*>(flag) = true; }, 1,
        sys::user_object_no_destructor_sync);
    const auto graph = make<sys::Graph>(cu().GraphCreate, 0);
    OK(GraphRetainUserObject(graph, object, 1, sys::graph_user_object_move));
    GIVES(invalid_value, UserObjectRelease(object, 1));
    const sys::GraphExec instance = instantiate(graph);
    OK(GraphLaunch(instance, stream));
    OK(GraphDestroy(graph));
    OK(GraphExecDestroy(instance));
    CHECK_FALSE(destroyed);
    OK(StreamSynchronize(stream));
    CHECK(destroyed);
}

const test::Needs graph_ids{"CUDA 13.1", [] { return cu().has(&latecu::Driver::GraphGetId); }};

DRIVER_TEST("graphs have ids of their own, and a node knows its graph" * graph_ids) {
    const auto first = make<sys::Graph>(cu().GraphCreate, 0), second = make<sys::Graph>(cu().GraphCreate, 0);
    const auto node = make<sys::GraphNode>(cu().GraphAddEmptyNode, second, nullptr, 0);
    unsigned first_id = 0, second_id = 0;
    sys::Graph owner = nullptr;
    OK(GraphGetId(first, &first_id));
    OK(GraphGetId(second, &second_id));
    OK(GraphNodeGetContainingGraph(node, &owner));
    CHECK(first_id != second_id);
    CHECK(owner == second);
    OK(GraphDestroy(first));
    OK(GraphDestroy(second));
}
