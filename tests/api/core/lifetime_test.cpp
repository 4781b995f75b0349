// Owners and references: moving them, and destroying them in any order and on any thread.
#include "tests/api/suite.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <thread>

using test::download;

// No assignment to a reference, or through the common base, can reach an owner.
static_assert(std::is_convertible_v<Stream&, StreamRef> && !std::is_convertible_v<Stream&, StreamRef&>);
static_assert(!std::is_assignable_v<StreamBase&, StreamRef> && !std::is_assignable_v<Stream&, StreamRef>);
static_assert(!std::is_copy_constructible_v<Stream> && std::is_nothrow_move_constructible_v<Stream>);
static_assert(std::is_trivially_copyable_v<StreamRef> && sizeof(StreamRef) == 3 * sizeof(void*));
// Foreign handles enter only by from_native.
static_assert(!std::is_constructible_v<StreamRef, sys::Stream> && !std::is_constructible_v<ContextRef, sys::Context>);

// NOLINTBEGIN(bugprone-use-after-move): that is what these tests are about
GPU_TEST("an owner moves, and the empty one left behind gives a clear error") {
    const sys::Stream native = stream.native();
    Stream moved = std::move(stream);
    CHECK(moved.native() == native);
    CHECK_FALSE(stream);
    CHECK_ERROR("the stream holds nothing: it was moved from", stream.synchronize());
    CHECK_ERROR("the stream holds nothing", Event(gpu).record(stream));
    CHECK_ERROR("the stream holds nothing", DeviceBuffer<int>(stream, 0));

    stream = Stream(gpu);
    stream = std::move(moved);
    Stream& same = stream;
    stream = std::move(same);
    CHECK(stream.native() == native);
    CHECK(stream.query());
}

GPU_TEST("empty objects of every kind are refused before the driver is called") {
    DeviceBuffer<int> buffer(gpu, 1);
    const DeviceBuffer<int> kept = std::move(buffer);
    std::vector<int> none;
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");
    CHECK(buffer.empty());
    CHECK_ERROR("the source of the copy holds nothing", copy(buffer, none));
    CHECK_ERROR("the destination of the copy holds nothing", stream.copy(none, buffer));
    CHECK_ERROR("the destination of the fill holds nothing", fill(buffer, 1));
    CHECK_ERROR("the buffer or view holds nothing", buffer.first(0));
    CHECK_ERROR("the buffer or view holds nothing", stream.launch(store, cover(1), buffer));
    CHECK_ERROR("the source holds nothing", DeviceBuffer<int>(gpu, buffer));
    CHECK_ERROR("the kernel holds nothing", stream.launch(Kernel<>(), cover(1)));
    CHECK_ERROR("the module holds nothing", Module().any_kernel("store"));
    CHECK_ERROR("the event holds nothing", stream.wait(Event()));
    CHECK_ERROR("the context holds nothing", Stream(ContextRef()));
}
// NOLINTEND(bugprone-use-after-move)

GPU_TEST("a released handle is the caller's to destroy") {
    const sys::Stream native = stream.release();
    CHECK_FALSE(stream);
    CHECK(StreamRef::from_native(gpu, native).query());
    CHECK(driver().StreamDestroy_v2(native) == sys::success);
}

CLEAN_TEST("objects work after the owners of what they were built on are gone") {
    Context context = Context::create();
    Stream stream(context);
    Module loaded = test::basic_kernels(ContextRef(context));
    const auto scale = loaded.kernel<const int*, int*, int, std::size_t>("scale");
    const DeviceBuffer<int> buffer(StreamRef(stream), {1, 2});
    const Stream other(ContextRef::from_native(context.native()));
    other.wait(stream);
    context.reset();
    stream.reset();
    loaded.reset();

    other.launch(scale, cover(2), buffer, buffer, 3, buffer.size());
    other.synchronize();
    CHECK(download(buffer) == std::vector{3, 6});
}

CLEAN_TEST("every order of destruction is safe") {
    std::array order{0, 1, 2, 3, 4};
    do {
        // A context takes a tenth of a second on a GPU, so there the primary one serves.
        Context context = sim::active() ? Context::create() : Context();
        Stream stream(context);
        Module loaded = test::basic_kernels(context);
        Kernel<int*> store = loaded.kernel<int*>("store");
        DeviceBuffer<int> buffer(stream, 1);
        stream.launch(store, cover(1), buffer);
        const std::array<std::function<void()>, 5> resets{[&] { context.reset(); }, [&] { stream.reset(); },
                                                          [&] { loaded.reset(); }, [&] { store.reset(); },
                                                          [&] { buffer.reset(); }};
        for (const int index : order)
            resets.at(index)();
        REQUIRE(take_reports().empty());
    } while (std::next_permutation(order.begin(), order.end()));
}

CLEAN_TEST("an object that dies on another thread is freed under its own context") {
    const Context home = Context::create();
    const Context elsewhere = Context::create();
    DeviceBuffer<char> buffer(home, 1 << 20);
    const char* const address = buffer.data();
    REQUIRE(pointer_info(address).kind == MemoryKind::device);
    std::thread([&] {
        const ContextScope scope(elsewhere);
        buffer.reset();
        CHECK(elsewhere.is_current());
    }).join();
    CHECK(pointer_info(address).kind == MemoryKind::pageable);
}

GPU_TEST("an object that dies in a callback is freed later") {
    DeviceBuffer<char> buffer(gpu, 1 << 20);
    const char* const address = buffer.data();
    REQUIRE(pointer_info(address).kind == MemoryKind::device);
    stream.enqueue([dies_here = std::move(buffer), too = Event(gpu)] {});
    stream.synchronize();
    CHECK(pointer_info(address).kind == MemoryKind::pageable);
}

GPU_TEST("a callback may hold the last owner of the context that is being waited for") {
    const ContextScope scope(gpu);
    Stream owned(Context::create());
    Event event(owned.context());
    const StreamRef last = owned;
    const EventRef done = event;
    test::delay(last);
    last.enqueue([dies_here = std::move(owned), too = std::move(event)] {});
    SUBCASE("by the stream") {
        last.synchronize();
    }
    SUBCASE("by an event") {
        done.record(last);
        done.synchronize();
    }
    SUBCASE("by the context") {
        last.context().synchronize();
    }
    CHECK(gpu.is_current());
}

namespace {

/// Lets memory die on another thread while this thread's default stream has yet to fill it.
template <class Memory>
void check_death_elsewhere(ContextRef context) {
    const StreamRef own = StreamRef::per_thread(context);
    Memory memory(own, 1);
    const PinnedBuffer<int> seen(context, 1);
    test::delay(own);
    own.fill(memory, 7);
    own.copy(memory, seen);
    std::thread([&] {
        memory.reset();
        own.synchronize();
    }).join();
    CHECK(download(seen) == std::vector{7});
}

} // namespace

GPU_TEST("a vector on a per-thread stream may die on another thread" * test::supported<Feature::virtual_memory>) {
    check_death_elsewhere<DeviceVector<int>>(gpu);
}

GPU_TEST("a buffer on a per-thread stream may die on another thread") {
    check_death_elsewhere<DeviceBuffer<int>>(gpu);
}

GPU_TEST("a buffer on the legacy stream may die while another thread captures a blocking one") {
    const Stream blocking(gpu, {.blocking = true});
    const DeviceBuffer<int> filled(gpu, {0});
    DeviceBuffer<int> buffer(StreamRef::legacy(gpu), 1);
    const Graph graph = Graph::capture(blocking, [&] {
        std::thread([&] { buffer.reset(); }).join();
        blocking.fill(filled, 7);
    });
    blocking.launch(ExecutableGraph(graph));
    CHECK(download(filled) == std::vector{7});
}

GPU_TEST("many threads share a context, a kernel and a stream") {
    const auto scale = test::scale_kernel(gpu);
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int factor = 0; factor < 8; ++factor)
        threads.emplace_back([&, factor] {
            const Stream own{Context()};
            for (int round = 0; round < 10; ++round) {
                const StreamRef used = round % 2 == 0 ? StreamRef(own) : StreamRef(stream);
                const DeviceBuffer<int> buffer(used, {1, round});
                used.launch(scale, cover(2), buffer, buffer, factor, buffer.size());
                CHECK(download(buffer) == std::vector{factor, factor * round});
            }
        });
    for (std::thread& thread : threads)
        thread.join();
}

TEST_CASE("wrappers with static storage outlive the driver in silence") {
    if (!test::isolated())
        return;
    // Constructed before the driver loads, so destroyed after it has shut down.
    struct Objects {
        Stream stream;
        DeviceBuffer<int> buffer;
        PinnedBuffer<int> pinned;
        Module loaded;
    };
    static Objects objects;
    set_error_handler([](const Error& error) { std::fputs(error.what(), stderr); });
    const Context gpu;
    objects.stream = Stream(gpu);
    objects.buffer = DeviceBuffer<int>(objects.stream, {1});
    objects.pinned = PinnedBuffer<int>(gpu, 1);
    objects.loaded = test::basic_kernels(gpu);
    objects.stream.copy(objects.buffer, objects.pinned);
    CHECK(download(objects.pinned) == std::vector{1});
}

TEST_CASE("a released kernel keeps its module") {
    if (!test::isolated())
        return;
    const Context gpu;
    const sys::Function function = test::basic_kernels(gpu).kernel<int*>("store").release();
    const Stream stream(gpu);
    const DeviceBuffer<int> flag(stream, {0});
    stream.launch(Kernel<int*>(KernelRef::from_native(gpu, function)), cover(1), flag);
    CHECK(download(flag) == std::vector{1});
}
