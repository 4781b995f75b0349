// What other threads may do during a capture without spoiling it.
#include "tests/api/suite.hpp"
#include "tests/api/tally.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/green_context.hpp>
#include <latecu/sim.hpp>

#include <atomic>
#include <future>

namespace {

/// Runs `action` on another thread in the middle of a capture, which must survive.
template <class Action>
void beside_a_capture(const test::Tally& fixture, Action action) {
    const Graph graph = Graph::capture(fixture.stream, [&] {
        fixture.stream.launch(fixture.tally, test::one_thread, fixture.total, 3);
        std::async(std::launch::async, action).get();
    });
    fixture.stream.launch(ExecutableGraph(graph));
    CHECK(fixture.take_total() == 3);
}

/// Captures again and again while another thread drops objects one by one.
template <class Make>
void capture_while_dropping(const test::Tally& fixture, Make make) {
    std::vector<decltype(make())> doomed(100);
    for (auto& object : doomed)
        object = make();
    // The dropping starts only once the capturing has, however the threads are scheduled.
    std::atomic<int> captures = 0;
    auto dropped = std::async(std::launch::async, [&] {
        while (captures == 0)
            std::this_thread::yield();
        for (; !doomed.empty(); std::this_thread::yield())
            doomed.pop_back();
    });
    const auto launch = [&] { fixture.stream.launch(fixture.tally, test::one_thread, fixture.total, 1); };
    do {
        ++captures;
        REQUIRE(Graph::capture(fixture.stream, launch).nodes().size() == 1);
    } while (dropped.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
}

} // namespace

TALLY_TEST("running out of memory beside a capture is only that") {
    const Stream other(gpu);
    const DeviceBuffer<int> keeps_the_pool_in_use(other, 1);
    beside_a_capture(*this, [&] {
        const std::size_t all = gpu.device().total_memory();
        CHECK(test::code_of([&] { DeviceBuffer<char>(gpu, 2 * all); }) == sys::error_out_of_memory);
        CHECK(test::code_of([&] { DeviceBuffer<char>(other, 2 * all); }) == sys::error_out_of_memory);
        if (sim::active())
            CHECK(test::code_of([&] { DeviceBuffer<char>(other, all); }) == sys::error_out_of_memory);
    });
}

TALLY_TEST("waiting for the context beside a capture throws, and leaves the capture whole") {
    beside_a_capture(*this, [&] { CHECK_ERROR("a stream of the context is being captured", gpu.synchronize()); });
}

TALLY_TEST("a green context may die beside a capture" * test::real_gpu * test::supported<Feature::green_contexts>) {
    Split split = split_multiprocessors(gpu.device(), {8});
    beside_a_capture(*this, [&] { split = {}; });
}

TALLY_TEST("a buffer that dies as a capture of its stream begins stays out of the graph") {
    capture_while_dropping(*this, [&] { return DeviceBuffer<int>(stream, 1); });
}

TALLY_TEST("a vector that dies as a capture begins does not spoil it" * test::supported<Feature::virtual_memory>) {
    capture_while_dropping(*this, [&] { return DeviceVector<int>(gpu, 1, {.max_size = 1}); });
    capture_while_dropping(*this, [&] { return DeviceVector<int>(stream, 1, {.max_size = 1}); });
}
