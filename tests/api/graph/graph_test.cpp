// Building graphs by hand, updating them, and writing them out.
#include "tests/api/tally.hpp"

#include <latecu/graph.hpp>
#include <latecu/managed_buffer.hpp>
#include <latecu/pinned_buffer.hpp>
#include <latecu/pitched_buffer.hpp>
#include <latecu/sim.hpp>

#include <algorithm>
#include <thread>

using test::one_thread;

TALLY_TEST("nodes of every kind run after those that they wait for") {
    PinnedBuffer<int> result(gpu, 1);
    int heard = 0;
    Graph child(gpu);
    child.add_kernel({}, tally, {.grid = 2, .block = 5}, total, 2);

    const Graph graph(gpu);
    const GraphNode clear = graph.add_fill({}, total, 1000);
    const GraphNode left = graph.add_kernel({clear}, tally, {.block = 3}, total, 100);
    const GraphNode right = graph.add_child({clear}, child);
    const GraphNode both = graph.add_empty({left, right, left});
    graph.add_callback({graph.add_copy({both}, total, result)}, [&] { heard += result[0]; });
    child.add_kernel({}, tally, one_thread, total, 1); // too late to count
    child.reset();
    CHECK(graph.nodes().size() == 6);

    const ExecutableGraph replay(graph);
    stream.launch(replay);
    stream.launch(replay);
    stream.synchronize();
    CHECK(heard == 2 * 1320);
}

GPU_TEST("fill nodes take any element and leave padding alone") {
    const auto check = [&](auto value) {
        using T = decltype(value);
        constexpr Extent whole{7, 5, 3};
        const PitchedBuffer<T, 3> volume(gpu, whole);
        const DeviceBuffer<T> linear(gpu, 1000);
        const PinnedBuffer<T> pinned(gpu, 3);
        fill(volume, T{});
        const Graph graph(gpu);
        graph.add_fill({}, linear, value);
        graph.add_fill({}, pinned, value);
        graph.add_fill({}, volume.slice(0).subview({1, 1}, {3, 2}), value);
        graph.add_fill({}, volume.subview({2, 0, 1}, {4, 4, 2}), value);
        stream.launch(ExecutableGraph(graph));
        stream.synchronize();

        std::vector<T> expected;
        for (std::size_t z = 0; z < whole.depth; ++z)
            for (std::size_t y = 0; y < whole.height; ++y)
                for (std::size_t x = 0; x < whole.width; ++x) {
                    const bool inside = z == 0 ? x >= 1 && x < 4 && y >= 1 && y < 3 : x >= 2 && x < 6 && y < 4;
                    expected.push_back(inside ? value : T{});
                }
        CHECK(test::download(volume) == expected);
        CHECK(test::download(linear) == std::vector(1000, value));
        CHECK(test::download(pinned) == std::vector(3, value));
    };
    check(std::uint8_t{0xab});
    check(std::uint16_t{0x1234});
    check(1.5F);
    check(std::uint64_t{0x0123456789abcdef});
}

GPU_TEST("copy nodes join linear, pitched and pinned memory") {
    const std::vector<int> values = test::iota(24);
    const PinnedBuffer<int> in(gpu, 24);
    const PinnedBuffer<int> staged(gpu, 24);
    const PinnedBuffer<int> out(gpu, 24);
    const PitchedBuffer<int, 3> volume(gpu, {4, 3, 2});
    // Slices that are no whole number of rows apart are beyond a single node.
    const DeviceBuffer<int> storage(gpu, 64);
    const auto uneven = storage.as_3d({4, 3, 2}, {.row = 20, .slice = 68});

    const Graph graph(gpu);
    GraphNode last = graph.add_copy({}, in, staged);
    last = graph.add_copy({last}, staged, volume);
    last = graph.add_copy({last}, volume, uneven);
    graph.add_copy({last}, uneven, out);
    std::copy(values.begin(), values.end(), in.begin());
    stream.launch(ExecutableGraph(graph));
    stream.synchronize();
    CHECK(test::download(out) == values);
}

TALLY_TEST("nodes with nothing to do still order the others") {
    const Graph graph(gpu);
    const auto nothing = total.first(0);
    const auto launch = graph.add_kernel({graph.add_fill({}, total, 10)}, tally, cover(0), total, 100);
    const GraphNode last = graph.add_copy({graph.add_fill({launch}, nothing, 1)}, nothing, nothing);
    graph.add_kernel({last}, tally, one_thread, total, 1);
    const ExecutableGraph replay(graph);
    stream.launch(replay);
    CHECK(take_total() == 11);
    CHECK_ERROR("a grid of no blocks", replay.update(launch, total, 1));
}

TALLY_TEST("a node that is refused leaves the graph as it was") {
    const Graph graph(gpu);
    const Graph other(gpu);
    std::vector<int> pageable(1);
    const DeviceBuffer<int> longer(gpu, 2);
    CHECK_ERROR("nodes of its own graph", graph.add_empty({other.add_empty({})}));
    CHECK_ERROR("holds nothing", graph.add_empty({GraphNode()}));
    CHECK_ERROR("use a PinnedBuffer", graph.add_copy({}, pageable, total));
    CHECK_ERROR("use a PinnedBuffer", graph.add_copy({}, total, pageable));
    CHECK_ERROR("use a PinnedBuffer", graph.add_fill({}, pageable, 1));
    CHECK_ERROR("the destination 2", graph.add_copy({}, total, longer));
    CHECK_ERROR("its own child", graph.add_child({}, graph));
    CHECK_ERROR("the graph holds nothing", graph.add_child({}, Graph()));
    CHECK_ERROR("the kernel holds nothing", graph.add_kernel({}, Kernel<>(), one_thread));
    CHECK_ERROR("The launch was of tally", graph.add_kernel({}, tally, {.block = 4096}, total, 1));
    CHECK_ERROR("capture those", graph.add_kernel({}, tally, {.attributes = {.overlap_previous = true}}, total, 1));
    CHECK(graph.nodes().empty());

    const Context apart = Context::create();
    CHECK_ERROR("different contexts", Stream(apart).launch(ExecutableGraph(graph)));
    CHECK_ERROR("the executable graph holds nothing", stream.launch(ExecutableGraph()));
}

TALLY_TEST("updating a kernel node changes later runs only") {
    Graph graph(gpu);
    const KernelNode<int*, int> node = graph.add_kernel({}, tally, {.block = 2}, total, 1);
    const ExecutableGraph replay(graph);
    const ExecutableGraph untouched(graph);
    graph.reset();

    test::delay(stream);
    stream.launch(replay);
    replay.update(node, total, 10);
    stream.launch(replay);
    CHECK(take_total() == 22);

    replay.update(node, {.grid = 3, .block = 4}, total, 100);
    stream.launch(replay);
    stream.launch(untouched);
    CHECK(take_total() == 1202);

    const Graph other(gpu);
    CHECK_ERROR("not of the graph", replay.update(other.add_kernel({}, tally, one_thread, total, 1), total, 1));
    CHECK_ERROR("leave out the rest", replay.update(node, {.cooperative = true}, total, 1));
    CHECK_ERROR("a grid of no blocks", replay.update(node, cover(0), total, 1));
    CHECK_ERROR("the node holds nothing", replay.update(KernelNode<>()));
}

TALLY_TEST("the launches in a captured graph are found by their kernel") {
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");
    const Graph graph = Graph::capture(stream, [&] {
        stream.fill(total, 0);
        stream.launch(store, one_thread, total);
        stream.launch(tally, {.block = 2}, total, 1);
    });
    const auto nodes = graph.nodes(tally);
    REQUIRE(nodes.size() == 1);
    const ExecutableGraph replay(graph);
    replay.update(nodes[0], total, 50);
    stream.launch(replay);
    CHECK(take_total() == 101);
}

TALLY_TEST("an executable graph is updated from a graph of the same structure only") {
    const auto capture = [&](int launches, int amount) {
        return Graph::capture(stream, [&] {
            for (int launch = 0; launch < launches; ++launch)
                stream.launch(tally, one_thread, total, amount);
        });
    };
    const ExecutableGraph replay(capture(2, 1));
    replay.update(capture(2, 30));
    stream.launch(replay);
    CHECK(take_total() == 60);

    CHECK_ERROR("differ in their nodes", replay.update(capture(3, 7)));
    stream.launch(replay);
    CHECK(take_total() == 60);
}

TALLY_TEST("threads launch one executable graph on streams of their own") {
    const ExecutableGraph replay(Graph::capture(stream, [&] { stream.launch(tally, one_thread, total, 1); }));
    std::vector<std::thread> threads(4);
    for (std::thread& thread : threads)
        thread = std::thread([&] {
            const Stream own(gpu);
            for (int run = 0; run < 25; ++run)
                own.launch(replay);
            own.synchronize();
        });
    for (std::thread& thread : threads)
        thread.join();
    CHECK(take_total() == 100);
}

TALLY_TEST("node priorities work, or name the driver that they need") {
    const Graph graph(gpu);
    if (driver().version() < 11080) {
        CHECK_ERROR("needs a driver for CUDA 11.7", ExecutableGraph(graph, {.node_priorities = true}));
        return;
    }
    graph.add_kernel({}, tally, {.attributes = {.priority = gpu.priority_range().highest}}, total, 8);
    stream.launch(ExecutableGraph(graph, {.node_priorities = true}));
    CHECK(take_total() == 8);
}

TALLY_TEST("a graph is written as DOT") {
    const Graph graph(gpu);
    graph.add_kernel({graph.add_fill({}, total, 0)}, tally, one_thread, total, 1);
    const test::TempDir folder;
    graph.write_dot(folder / "graph.dot");
    const std::string dot = test::read_file(folder / "graph.dot");
    CHECK_CONTAINS(dot, "digraph");
    CHECK_CONTAINS(dot, "tally");
    CHECK_CONTAINS(dot, "->");
    CHECK_ERROR("missing/graph.dot can be written", graph.write_dot(folder / "missing/graph.dot"));
}

TALLY_TEST("a graph leaks nothing whichever driver call fails" * test::simulator) {
    for (std::uint64_t nth = 1;; ++nth) {
        sim::fail_call(nth, sys::error_unknown);
        test::code_of([&] {
            const Graph graph(gpu);
            const Graph child = Graph::capture(stream, [&] { stream.enqueue([] {}); });
            const auto node = graph.add_kernel({graph.add_child({}, child)}, tally, one_thread, total, 1);
            const ExecutableGraph replay(graph);
            stream.launch(replay);
            replay.update(graph);
            replay.update(node, total, 2);
        });
        const std::string failed = sim::last_failed();
        sim::clear_failures();
        // A driver that fails to end a capture, or to pop a context, leaves it in place.
        sys::Graph unfinished = nullptr;
        if (driver().StreamEndCapture(stream.native(), &unfinished) == sys::success)
            driver().GraphDestroy(unfinished);
        while (const ContextRef left = ContextRef::current())
            left.detach();
        stream.synchronize();
        take_reports();
        if (failed.empty()) {
            CHECK(nth > 20);
            break;
        }
    }
}

GPU_TEST("a node may wait for very many others, each named twice") {
    const Graph graph(gpu);
    Dependencies many;
    for (int index = 0; index < 10000; ++index)
        many.insert(many.end(), 2, graph.add_empty({}));
    graph.add_empty(many);
    CHECK(graph.nodes().size() == 10001);
}

TEST_CASE("a graph copies managed memory where pages do not migrate" * test::simulator) {
    if (!test::isolated())
        return;
    sim::set_device_attribute(0, sys::device_attribute_concurrent_managed_access, 0);
    const test::Gpu fixture;
    const DeviceBuffer<int> source(fixture.gpu, {1, 2});
    const ManagedBuffer<int> managed(fixture.gpu, 2);
    const Graph graph(fixture.gpu);
    graph.add_copy({}, source, managed);
    fixture.stream.launch(ExecutableGraph(graph));
    fixture.stream.synchronize();
    CHECK(test::download(managed) == std::vector{1, 2});
}

GPU_TEST("an update that the driver cannot make says what may be the cause") {
    const DeviceBuffer<int> device(gpu, 2);
    const PinnedBuffer<int> pinned(gpu, 1);
    const DeviceBuffer2D<int> image(gpu, {30, 30});
    const Graph before(gpu);
    const Graph after(gpu);
    SUBCASE("a copy's kinds of memory") {
        before.add_copy({}, device.first(1), device.subspan(1));
        after.add_copy({}, pinned, device.subspan(1));
    }
    SUBCASE("a 2D fill's size") {
        before.add_fill({}, image, 1);
        after.add_fill({}, image.subview({0, 0}, {8, 8}), 1);
    }
    CHECK_ERROR("such as a copy's kinds of memory or a 2D fill's size", ExecutableGraph(before).update(after));
}
