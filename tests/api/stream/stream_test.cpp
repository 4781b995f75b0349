// Streams, events and callbacks.
#include "tests/api/suite.hpp"

#include <latecu/stopwatch.hpp>

#include <memory>
#include <thread>

using test::download;

template <class Callable>
concept CanEnqueue = requires(Stream& stream, Callable callable) { stream.enqueue(callable); };

static_assert(CanEnqueue<void (*)()> && CanEnqueue<void (*)(sys::Result)> && CanEnqueue<void (*)(int)>);
static_assert(!CanEnqueue<void (*)(bool)> && !CanEnqueue<void (*)(int, int)>);

GPU_TEST("a stream keeps its options") {
    CHECK(stream.options() == StreamOptions{});
    const PriorityRange range = gpu.priority_range();
    CHECK(range.highest < range.lowest);
    const StreamOptions urgent{.priority = range.highest, .blocking = true};
    CHECK(Stream(gpu, urgent).options() == urgent);
    CHECK(Stream(gpu, {.priority = -1000}).options().priority == range.highest);
}

GPU_TEST("streams and events say whether work is done") {
    const Event event(gpu);
    CHECK(stream.query());
    CHECK(event.query());

    test::Gate gate(stream);
    event.record(stream);
    CHECK_FALSE(stream.query());
    CHECK_FALSE(event.query());
    gate.open();
    event.synchronize();
    CHECK(event.query());
    stream.synchronize();
    CHECK(stream.query());
}

GPU_TEST("a stream waits for an event or for another stream") {
    const Stream other(gpu);
    const DeviceBuffer<int> first(gpu, {0});
    const DeviceBuffer<int> second(gpu, {0});
    test::delay(other);
    other.fill(first, 7);
    SUBCASE("event") {
        stream.wait(other.record());
    }
    SUBCASE("stream") {
        stream.wait(other);
    }
    stream.copy(first, second);
    stream.synchronize();
    CHECK(download(second) == std::vector{7});
}

GPU_TEST("the default streams take work, and the legacy one waits for blocking streams") {
    const DeviceBuffer<int> buffer(gpu, {0});
    std::vector<int> seen(1);
    const Stream blocking(gpu, {.blocking = true});
    test::delay(blocking);
    blocking.fill(buffer, 1);
    StreamRef::legacy(gpu).copy(buffer, seen);
    CHECK(seen[0] == 1);

    const StreamRef own = StreamRef::per_thread(gpu);
    own.fill(buffer, 2);
    own.copy(buffer, seen);
    CHECK(seen[0] == 2);
    CHECK(StreamRef::from_native(gpu, nullptr) == StreamRef::legacy(gpu));
}

GPU_TEST("native streams and events come back as references") {
    CHECK(StreamRef::from_native(stream.native()) == stream);
    const Event event(gpu);
    const test::Gate gate(stream);
    EventRef::from_native(gpu, event.native()).record(stream);
    CHECK_FALSE(event.query());
    CHECK_ERROR("the event is null", EventRef::from_native(gpu, nullptr));
}

GPU_TEST("an event is recorded only in its own context") {
    CHECK_ERROR("different contexts", Event(Context::create()).record(stream));
}

GPU_TEST("callbacks run in order, on another thread, and may be move-only") {
    std::vector<int> order;
    std::thread::id thread;
    sys::Result status = sys::error_unknown;
    stream.enqueue([&, owned = std::make_unique<int>(1)] { order.push_back(*owned); });
    stream.enqueue([&](sys::Result result) {
        order.push_back(2);
        status = result;
        thread = std::this_thread::get_id();
    });
    stream.synchronize();
    CHECK(order == std::vector{1, 2});
    CHECK(status == sys::success);
    CHECK(thread != std::this_thread::get_id());
}

GPU_TEST("a callback's exception goes to the handler, as does its use of CUDA") {
    stream.enqueue([] { throw std::runtime_error("out of ideas"); });
    stream.enqueue([&] { stream.query(); });
    stream.enqueue([] { Context(); });
    stream.synchronize();
    const auto reports = take_reports();
    REQUIRE(reports.size() == 3);
    CHECK_CONTAINS(reports[0], "A stream callback threw: out of ideas");
    CHECK_CONTAINS(reports[1], "a stream callback must not use CUDA");
    CHECK_CONTAINS(reports[2], "a stream callback must not use CUDA");
}

GPU_TEST("the time between two events covers the work between them") {
    const Event start = stream.record();
    start.synchronize();
    test::delay(stream);
    const Event stop = stream.record({.sleep = true});
    const float forward = stop.milliseconds_since(start);
    CHECK(forward > 0);
    CHECK(start.milliseconds_since(stop) == doctest::Approx(-forward));
    CHECK_ERROR("Both events must have timing", stream.record({.timing = false}).milliseconds_since(start));
    CHECK_ERROR("have been recorded", Event(gpu).milliseconds_since(start));
}

GPU_TEST("a stopwatch runs until it is stopped, and keeps its stream") {
    Stopwatch watch(stream, {.sleep = true});
    const StreamRef timed = stream;
    stream.reset();
    const float early = watch.milliseconds();
    test::delay(timed);
    watch.stop();
    const float stopped = watch.milliseconds();
    CHECK(stopped > early);
    test::delay(timed);
    CHECK(watch.milliseconds() == stopped);
    watch.start();
    watch.stop();
    CHECK(watch.milliseconds() != stopped);
    CHECK_ERROR("need timing", Stopwatch(timed, {.timing = false}));
}
