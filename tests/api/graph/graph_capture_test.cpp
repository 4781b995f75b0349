// Capturing graphs, and what a graph keeps alive.
#include "tests/api/tally.hpp"

#include <latecu/array.hpp>
#include <latecu/graph.hpp>
#include <latecu/pinned_buffer.hpp>
#include <latecu/sim.hpp>

#include <memory>
#include <thread>

using test::one_thread;

TALLY_TEST("a capture runs nothing, and its graph runs everything each time") {
    PinnedBuffer<int> start(gpu, 1);
    PinnedBuffer<int> result(gpu, 1);
    std::vector<int> heard;
    const Graph graph = Graph::capture(stream, [&] {
        stream.copy(start, total);
        for (int launch = 0; launch < 200; ++launch)
            stream.launch(tally, {.block = 2}, total, launch);
        stream.copy(total, result);
        stream.enqueue([&] { heard.push_back(result[0]); });
    });
    CHECK(take_total() == 0);
    CHECK(heard.empty());
    CHECK(graph.nodes().size() == 203);

    const ExecutableGraph replay(graph);
    replay.upload(stream);
    for (const int first : {0, 7}) {
        start[0] = first;
        stream.launch(replay);
        stream.synchronize();
    }
    CHECK(heard == std::vector{39800, 39807});
}

TALLY_TEST("a capture follows streams that fork from it and join it again") {
    const ExecutableGraph replay(Graph::capture(stream, [&] {
        const Stream side(gpu);
        stream.fill(total, 100);
        side.wait(stream);
        side.launch(tally, one_thread, total, 20);
        stream.wait(side);
        stream.launch(tally, one_thread, total, 3);
    }));
    stream.launch(replay);
    CHECK(take_total() == 123);
}

TALLY_TEST("a capture that fails leaves its streams usable") {
    const Stream side(gpu);
    const auto fork = [&] {
        stream.launch(tally, one_thread, total, 100);
        side.wait(stream);
        side.launch(tally, one_thread, total, 100);
    };
    SUBCASE("the work throws") {
        CHECK_ERROR("my own words", Graph::capture(stream, [&] {
                        fork();
                        throw std::runtime_error("my own words");
                    }));
    }
    SUBCASE("a stream is not joined") {
        CHECK_ERROR("must wait() for every stream", Graph::capture(stream, fork));
    }
    SUBCASE("the work blocks") {
        CHECK(test::code_of([&] { Graph::capture(stream, [&] { stream.synchronize(); }); }) ==
              sys::error_stream_capture_unsupported);
    }
    SUBCASE("the work ignores an error that spoiled the capture") {
        CHECK_ERROR("failed earlier", Graph::capture(stream, [&] { test::code_of([&] { stream.synchronize(); }); }));
    }
    SUBCASE("the stream cannot be captured") {
        CHECK_ERROR("already being captured", Graph::capture(stream, [&] { Graph::capture(stream, [] {}); }));
        CHECK_ERROR("legacy default stream", Graph::capture(StreamRef::legacy(gpu), [] {}));
        CHECK_ERROR("the stream holds nothing", Graph::capture(StreamRef(), [] {}));
    }
    side.launch(tally, one_thread, total, 1);
    stream.wait(side);
    stream.launch(ExecutableGraph(Graph::capture(stream, [&] { stream.launch(tally, one_thread, total, 2); })));
    CHECK(take_total() == 3);
}

TALLY_TEST("what a graph cannot hold throws, and the capture goes on") {
    std::vector<int> pageable{5};
    const Array<int> array(gpu, 4);
    const ExecutableGraph other{Graph(gpu)};
    const Graph graph = Graph::capture(stream, [&] {
        CHECK_ERROR("use a PinnedBuffer", stream.copy(pageable, total));
        CHECK_ERROR("use a PinnedBuffer", stream.copy(total, pageable));
        CHECK_ERROR("use a PinnedBuffer", stream.fill(pageable, 1));
        CHECK_ERROR("a fill of an array", stream.fill(array, 1));
        CHECK_ERROR("make the buffer before the capture", DeviceBuffer<int>(stream, 1));
        CHECK_ERROR("takes the stream's status", stream.enqueue([](sys::Result) {}));
        CHECK_ERROR("use add_child()", stream.launch(other));
        CHECK_ERROR("allocate memory before the capture", DeviceBuffer<int>(gpu, 1));
        CHECK_ERROR("allocate memory before the capture", PinnedBuffer<int>(gpu, 1));
        CHECK_ERROR("would invalidate the capture", stream.options());
        stream.launch(tally, one_thread, total, 9);
    });
    stream.launch(ExecutableGraph(graph));
    CHECK(take_total() == 9);
    CHECK(pageable == std::vector{5});
}

TALLY_TEST("buffers that die during a capture are freed after it") {
    DeviceBuffer<int> plain(gpu, 1);
    DeviceBuffer<int> ordered(stream, 1);
    DeviceBuffer<int> elsewhere(stream, 1);
    PinnedBuffer<int> pinned(gpu, 1);
    const auto live = [] { return sim::active() ? sim::leaks().size() : 0; };
    const std::size_t before = live();
    {
        const Graph graph = Graph::capture(stream, [&] {
            const std::size_t during = live();
            plain.reset();
            ordered.reset();
            pinned.reset();
            std::thread([&] { elsewhere.reset(); }).join();
            CHECK(live() == during);
            stream.launch(tally, one_thread, total, 4);
        });
        CHECK(graph.nodes().size() == 1);
        stream.launch(ExecutableGraph(graph));
    }
    CHECK(take_total() == 4);
    if (sim::active())
        CHECK(live() == before - 4);
}

TALLY_TEST("other threads allocate, copy and wait during a capture") {
    std::vector<int> copied;
    const Graph graph = Graph::capture(stream, [&] {
        stream.launch(tally, one_thread, total, 6);
        std::thread([&] {
            CHECK_NOTHROW([&] {
                const Stream own(gpu);
                const DeviceBuffer<int> buffer(gpu, 3);
                own.copy(test::iota(3), buffer);
                copied.resize(3);
                own.copy(buffer, copied);
            }());
        }).join();
    });
    stream.launch(ExecutableGraph(graph));
    CHECK(take_total() == 6);
    CHECK(copied == test::iota(3));
}

TALLY_TEST("a capture within another keeps alive what goes to the outer stream") {
    const Stream inner(gpu);
    int calls = 0;
    const Graph outer = Graph::capture(stream, [&] {
        const Graph nested = Graph::capture(inner, [&] {
            inner.launch(tally, one_thread, total, 100);
            stream.enqueue([&calls] { ++calls; });
        });
        stream.launch(tally, one_thread, total, 1);
    });
    stream.launch(ExecutableGraph(outer));
    CHECK(take_total() == 1);
    CHECK(calls == 1);
}

TALLY_TEST("modules and callables live until the last run of a graph is done") {
    auto calls = std::make_shared<int>(0);
    const std::weak_ptr<int> watched = calls;
    int last = 0;
    auto count = [calls = std::move(calls), &last] { last = ++*calls; };
    const auto capture = [&] {
        return Graph::capture(stream, [&] {
            stream.launch(tally, one_thread, total, 5);
            stream.enqueue(std::move(count));
        });
    };

    ExecutableGraph replay;
    Graph same_shape(gpu);
    const auto idle = Module(gpu, test::tally_image()).kernel<int*, int>("tally");
    same_shape.add_callback({same_shape.add_kernel({}, idle, one_thread, total, 0)}, [] {});
    bool replace = false;
    SUBCASE("captured") {
        replay = ExecutableGraph(capture());
    }
    SUBCASE("built by hand") {
        const Graph graph(gpu);
        graph.add_callback({graph.add_kernel({}, tally, one_thread, total, 5)}, std::move(count));
        replay = ExecutableGraph(graph);
    }
    SUBCASE("in a child") {
        const Graph graph(gpu);
        graph.add_child({}, capture());
        replay = ExecutableGraph(graph);
    }
    SUBCASE("brought in by one update and replaced by the next") {
        replay = ExecutableGraph(same_shape);
        replay.update(capture());
        replace = true;
    }
    tally.reset();

    test::Gate gate(stream);
    stream.launch(replay);
    if (replace)
        replay.update(same_shape);
    else
        replay.reset();
    CHECK_FALSE(watched.expired());
    gate.open();
    CHECK(take_total() == 5);
    CHECK(last == 1);
    CHECK(watched.expired());
}

GPU_TEST("an exception in a graph's callback goes to the error handler") {
    const Graph graph(gpu);
    graph.add_callback({}, [] { throw std::runtime_error("from a node"); });
    stream.launch(ExecutableGraph(graph));
    stream.synchronize();
    const auto reports = take_reports();
    REQUIRE(reports.size() == 1);
    CHECK_CONTAINS(reports[0], "from a node");
}

TEST_CASE("released and borrowed graphs keep their callables") {
    if (!test::isolated())
        return;
    const Context gpu;
    const Stream stream(gpu);
    const auto calls = std::make_shared<int>(0);
    Graph graph(gpu);
    const GraphNode first = graph.add_callback({}, [calls] { *calls += 1; });
    const GraphRef borrowed = GraphRef::from_native(gpu, graph.release());
    borrowed.add_callback({first}, [calls] { *calls *= 10; });
    const auto replay = ExecutableGraphRef::from_native(gpu, ExecutableGraph(borrowed).release());
    stream.launch(replay);
    stream.synchronize();
    CHECK(*calls == 10);
    CHECK(calls.use_count() == 3);
    CHECK(driver().GraphExecDestroy(replay.native()) == sys::success);
    CHECK(driver().GraphDestroy(borrowed.native()) == sys::success);
}

TALLY_TEST("a pinned copy on another stream leaves a capture alone") {
    const PinnedBuffer<int> pinned(gpu, 1);
    const DeviceBuffer<int> five(gpu, {5});
    const Stream other(gpu);
    other.copy(five, pinned);
    const auto queries = [] { return sim::active() ? sim::call_count("cuEventQuery") : 0; };
    const std::uint64_t before = queries();
    const Graph graph = Graph::capture(stream, [&] {
        other.copy(five, pinned);
        stream.launch(tally, one_thread, total, 9);
    });
    CHECK(queries() == before); // The driver forbids a capturing thread to ask about any event.
    stream.launch(ExecutableGraph(graph));
    CHECK(take_total() == 9);
    CHECK(test::download(pinned) == std::vector{5});
}
