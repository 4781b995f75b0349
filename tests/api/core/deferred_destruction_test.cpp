// Objects that cannot be destroyed when their owners die: which later calls destroy them, and what that costs.
#include "tests/api/suite.hpp"
#include "tests/api/tally.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>
#include <latecu/texture.hpp>

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <thread>

namespace {

/// Keeps a stream busy, as a Gate does, but gives up after a while: a call that waits for it then fails a test, and
/// does not hang it. Earlier callbacks have all run once this is constructed.
class StreamBlocker {
public:
    explicit StreamBlocker(StreamRef stream) : stream_(stream) {
        stream.enqueue([this, removed = removed_.get_future()] {
            reached_ = true;
            gave_up_ = removed.wait_for(std::chrono::seconds(5)) == std::future_status::timeout;
        });
        while (!reached_ && !stream.query())
            std::this_thread::yield();
    }

    /// Returns whether it was still in place.
    bool remove() {
        removed_.set_value();
        stream_.synchronize();
        return !gave_up_;
    }

private:
    StreamRef stream_;
    std::promise<void> removed_;
    std::atomic<bool> reached_{false};
    std::atomic<bool> gave_up_{false};
};

template <class... Objects>
void drop_in_callback(StreamRef stream, Objects... objects) {
    stream.enqueue([doomed = std::tuple(std::move(objects)...)] {});
}

bool is_allocated(const void* address) {
    return pointer_info(address).kind != MemoryKind::pageable;
}

/// A callable that runs `action` as it is destroyed.
auto calling_when_destroyed(std::function<void()> action) {
    return
        [last = std::shared_ptr<void>(nullptr, [when_destroyed = std::move(action)](void*) { when_destroyed(); })] {};
}

ExecutableGraph graph_calling_when_destroyed(ContextRef context, std::function<void()> action) {
    const Graph graph(context);
    graph.add_callback({}, calling_when_destroyed(std::move(action)));
    return ExecutableGraph(graph);
}

template <class Action>
std::uint64_t calls_for(int times, Action action) {
    const std::uint64_t before = sim::call_count();
    while (times-- > 0)
        action();
    return sim::call_count() - before;
}

} // namespace

GPU_TEST("what died in a callback makes no call wait for another stream") {
    const Stream idle(gpu);
    DeviceBuffer<int> plain(gpu, 1);
    PinnedBuffer<int> pinned(gpu, 1);
    const Array<int> array(gpu, {4, 4});
    const std::array<const void*, 2> addresses{plain.data(), pinned.data()};
    const DeviceBuffer<int> kept(idle, {1});
    drop_in_callback(stream, std::move(plain), std::move(pinned), DeviceBuffer<int>(idle, 1), Stream(gpu), Event(gpu),
                     Texture(Array<int>(gpu, {4, 4})), Texture(array), test::basic_kernels(gpu), Graph(gpu),
                     Device().supports(Feature::virtual_memory) ? DeviceVector<int>(gpu, 1) : DeviceVector<int>());
    StreamBlocker blocker(stream);

    idle.record();
    idle.wait(Stream(gpu));
    DeviceBuffer<int>(idle, 1).reset();
    idle.launch(ExecutableGraph(Graph::capture(idle, [&] { idle.fill(kept, 2); })));
    idle.synchronize();
    CHECK(test::download(kept) == std::vector{2});
    const DeviceBuffer<int> another(gpu, 1);

    CHECK(blocker.remove());
    for (const void* const address : addresses)
        CHECK_FALSE(is_allocated(address));
}

GPU_TEST("neither ending a capture nor destroying a graph waits for another stream") {
    const Stream other(gpu);
    const DeviceBuffer<int> total(gpu, 1);
    DeviceBuffer<int> plain(gpu, 1);
    auto tally = Module(gpu, test::tally_image()).kernel<int*, int>("tally");
    StreamBlocker blocker(stream);
    Graph::capture(other, [&] {
        other.launch(tally, test::one_thread, total, 1);
        tally.reset();
        plain.reset();
    }).reset();
    CHECK(blocker.remove());
}

GPU_TEST("a program that never waits still gets back what is quick to destroy" * test::simulator) {
    const Stream other(gpu);
    drop_in_callback(stream, DeviceBuffer<int>(other, 1));
    StreamBlocker blocker(stream);
    const std::uint64_t before = sim::call_count("cuMemFreeAsync");
    other.record();
    CHECK(sim::call_count("cuMemFreeAsync") == before + 1);
    CHECK(blocker.remove());
}

GPU_TEST("memory does not pile up behind a GPU that is never idle") {
    const Stream other(gpu);
    DeviceBuffer<char> large(gpu, 256 << 20);
    const void* const address = large.data();
    drop_in_callback(stream, std::move(large));
    while (!stream.query())
        std::this_thread::yield();
    test::delay(stream);
    other.synchronize();
    CHECK_FALSE(is_allocated(address));
}

GPU_TEST("a registration that died in a callback is gone before its addresses are used again") {
    const Stream other(gpu);
    std::vector<int> values(4096);
    drop_in_callback(stream, RegisteredMemory<int>(gpu, values));
    while (!stream.query())
        std::this_thread::yield();
    test::delay(stream);
    CHECK_NOTHROW(RegisteredMemory<int>(gpu, values));
}

GPU_TEST("a registration that died in a callback is gone, whichever thread was destroying it") {
    const auto register_again_and_again = [&] {
        const Stream own(gpu);
        std::vector<int> values(1 << 14);
        for (int turn = 0; turn < 100; ++turn) {
            drop_in_callback(own, RegisteredMemory<int>(gpu, values));
            own.synchronize();
        }
    };
    std::array<std::future<void>, 4> threads;
    for (auto& thread : threads)
        thread = std::async(std::launch::async, register_again_and_again);
    for (auto& thread : threads)
        CHECK_NOTHROW(thread.get());
}

GPU_TEST("a registration that dies during a capture waits for its copies") {
    const Stream captured(gpu);
    const DeviceBuffer<int> target(gpu, 4096), other(gpu, 1);
    std::vector<int> values(4096, 7);
    RegisteredMemory<int> registered(gpu, values);
    test::delay(stream);
    stream.copy(registered, target);
    Graph::capture(captured, [&] {
        captured.fill(other, 1);
        registered.reset();
        std::fill(values.begin(), values.end(), 9);
    });
    stream.synchronize();
    CHECK((test::download(target) == std::vector(4096, 7)));
}

GPU_TEST("a registration that a graph's callable owns is gone before its memory is") {
    struct Registered {
        std::vector<int> values = std::vector<int>(4096);
        RegisteredMemory<int> registration;
    };
    auto memory = std::make_shared<Registered>();
    memory->registration = RegisteredMemory<int>(gpu, memory->values);
    const void* const address = memory->values.data();
    Graph graph(gpu);
    graph.add_callback({}, [owned = std::move(memory)] {});
    test::delay(stream);
    graph.reset();
    CHECK_FALSE(is_allocated(address));
}

GPU_TEST("pinned memory that two contexts take turns with keeps few events" * test::simulator) {
    const Stream other(Context::create());
    const PinnedBuffer<int> pinned(gpu, 1, {.portable = true});
    const DeviceBuffer<int> here(gpu, 1);
    const DeviceBuffer<int> there(other.context(), 1);
    const auto events = [] { return sim::call_count("cuEventCreate") - sim::call_count("cuEventDestroy_v2"); };
    const std::uint64_t before = events();
    for (int turn = 0; turn < 20; ++turn) {
        const StreamRef current = turn % 2 == 0 ? stream : other;
        current.copy(pinned, turn % 2 == 0 ? here : there);
        while (!current.query())
            std::this_thread::yield();
    }
    CHECK(events() - before <= 2);
}

GPU_TEST("graphs that are dropped or updated behind a busy stream each cost the same" * test::simulator) {
    const Stream other(gpu);
    const DeviceBuffer<int> target(gpu, 1);
    const Graph graph = Graph::capture(other, [&] { other.fill(target, 1); });
    const ExecutableGraph reused(graph);
    const auto drop_and_update = [&] {
        stream.launch(ExecutableGraph(graph));
        stream.launch(reused);
        reused.update(graph);
        other.synchronize();
    };
    const test::Gate gate(stream);
    const std::uint64_t few = calls_for(10, drop_and_update);
    CHECK(calls_for(100, drop_and_update) <= 12 * few);
}

GPU_TEST("graphs that are dropped on many busy streams each cost the same, and all are destroyed" * test::simulator) {
    const Event later(gpu);
    std::vector<Stream> streams;
    int destroyed = 0;
    const auto drop_one = [&] {
        streams.emplace_back(gpu).wait(later);
        streams.back().launch(graph_calling_when_destroyed(gpu, [&] { ++destroyed; }));
    };
    test::Gate gate(stream);
    later.record(stream);
    calls_for(10, drop_one);
    const std::uint64_t few = calls_for(10, drop_one);
    CHECK(calls_for(100, drop_one) <= 11 * few);

    gate.open();
    for (const Stream& busy : streams)
        while (!busy.query())
            std::this_thread::yield();
    const Graph empty(gpu);
    for (int turn = 0; turn < 20; ++turn)
        ExecutableGraph(empty).reset();
    CHECK(destroyed == 120);
}

GPU_TEST("waiting for many streams in turn, after a buffer died on each, is not quadratic" * test::simulator) {
    std::vector<Stream> streams(600);
    for (Stream& one : streams)
        one = Stream(gpu);
    const std::uint64_t before = sim::call_count("cuStreamQuery");
    for (const Stream& one : streams) {
        drop_in_callback(one, DeviceBuffer<int>(gpu, 1));
        one.synchronize();
    }
    // Each turn makes two calls that may block, and each of those may ask 64 streams and the legacy one.
    CHECK(sim::call_count("cuStreamQuery") - before <= streams.size() * 2 * 65);
}

GPU_TEST("a finished graph is destroyed though an older one on another stream still runs") {
    const Stream other(gpu);
    const DeviceBuffer<int> target(gpu, 1);
    bool destroyed = false;
    StreamBlocker blocker(stream);
    stream.launch(ExecutableGraph(Graph::capture(other, [&] { other.fill(target, 1); })));
    // The callable is kept but never run, since the blocker has the driver's thread.
    other.launch(ExecutableGraph(Graph::capture(other, [&] {
        other.fill(target, 2);
        const Stream inner(gpu);
        Graph::capture(inner, [&] { inner.enqueue(calling_when_destroyed([&] { destroyed = true; })); });
    })));
    other.synchronize();
    CHECK(destroyed);
    CHECK(blocker.remove());
}

GPU_TEST("pinned memory forgets the copies that it has waited for" * test::simulator) {
    const PinnedBuffer<int> pinned(gpu, 1);
    const DeviceBuffer<int> buffer(gpu, {1});
    const auto blocking_copy = [&] { copy(buffer, pinned); };
    const std::uint64_t fresh = calls_for(1, blocking_copy);
    test::Gate gate(stream);
    for (int turn = 0; turn < 50; ++turn)
        stream.copy(buffer, pinned);
    gate.open();
    blocking_copy();
    CHECK(calls_for(1, blocking_copy) == fresh);
}

GPU_TEST("a callable's destructor may use latecu, and no quick call runs it") {
    const PinnedBuffer<int> pinned(gpu, 1);
    const DeviceBuffer<int> buffer(gpu, {1});
    bool destroyed = false;
    {
        test::Gate gate(stream);
        stream.launch(graph_calling_when_destroyed(gpu, [&] {
            const Stream own{Context()};
            own.copy(DeviceBuffer<int>(own, {2}), pinned);
            destroyed = true;
        }));
    }
    while (!stream.query())
        std::this_thread::yield();
    stream.record();
    stream.copy(buffer, pinned);
    CHECK_FALSE(destroyed);
    stream.synchronize();
    CHECK(destroyed);
    CHECK(test::download(pinned) == std::vector{2});
}

TEST_CASE("a callable's destructor may make the context that is just being made") {
    if (!test::isolated())
        return;
    const Context own = Context::create();
    const Stream stream(own);
    bool destroyed = false;
    {
        const test::Gate gate(stream);
        stream.launch(graph_calling_when_destroyed(own, [&] { destroyed = static_cast<bool>(Context()); }));
    }
    while (!stream.query())
        std::this_thread::yield();
    const Context primary;
    CHECK(destroyed);
}
