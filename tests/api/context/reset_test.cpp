// What happens to latecu's objects when other code resets or destroys their context.
#include "tests/api/suite.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>
#include <latecu/texture.hpp>
#include <latecu/virtual_memory.hpp>

#include <optional>
#include <thread>

using test::download;

namespace {

/// The primary context as another library would hold it.
ContextRef retain_primary() {
    sys::Context context = nullptr;
    REQUIRE(driver().DevicePrimaryCtxRetain(&context, Device().native()) == sys::success);
    return ContextRef::from_native(context);
}

/// Resets the primary context and starts it again, without telling latecu.
void reset_and_restart() {
    REQUIRE(driver().DevicePrimaryCtxReset_v2(Device().native()) == sys::success);
    retain_primary();
    REQUIRE(driver().DevicePrimaryCtxRelease_v2(Device().native()) == sys::success);
}

/// One object of each kind that a reset destroys. A second set, made after the reset, gets the same addresses on a GPU.
struct OneOfEach {
    explicit OneOfEach(ContextRef home) : context(home) {
        stream.fill(plain, 7);
        stream.copy(plain, pinned);
        stream.launch(replay);
        stream.synchronize();
    }

    void check_usable() const {
        stream.launch(scale, cover(1), plain, pooled, 3, std::size_t{1});
        stream.copy(pooled, pinned);
        stream.copy(pooled, registered);
        stream.launch(replay);
        stream.fill(array, 1);
        event.record(stream);
        event.synchronize();
        CHECK(pinned[0] == 21);
        CHECK(host[0] == 21);
        CHECK(texture.native_source().res.array.hArray == array.native());
    }

    ContextRef context;
    Stream stream{context};
    Event event{context};
    DeviceBuffer<int> plain{context, Count(1)};
    DeviceBuffer<int> pooled{stream, Count(1)};
    PinnedBuffer<int> pinned{context, Count(1)};
    std::vector<int> host = std::vector<int>(1);
    RegisteredMemory<int> registered{context, host};
    Array<int> array{context, Extent{4, 4}};
    Texture texture{array};
    test::ScaleKernel scale = test::scale_kernel(context);
    ExecutableGraph replay{Graph::capture(stream, [this] { stream.fill(plain, 7); })};
};

} // namespace

TEST_CASE("objects that outlive a reset leave their successors alone, whoever holds the context") {
    if (!test::isolated())
        return;
    const test::Clean clean; // It hears of a handle that the driver refuses.
    for (const bool borrowed : {true, false}) {
        CAPTURE(borrowed);
        const Context owner = borrowed ? Context::none() : Context();
        const ContextRef context = retain_primary();
        {
            std::optional<OneOfEach> old(std::in_place, context);
            reset_and_restart();
            const OneOfEach successors(context);
            CHECK_ERROR("reset or destroyed the context", fill(old->plain, 9));
            CHECK_ERROR("reset or destroyed the context", successors.stream.copy(successors.plain, old->pinned));
            old.reset();
            successors.check_usable();
        }
        release_primary_context();
        REQUIRE(driver().DevicePrimaryCtxRelease_v2(Device().native()) == sys::success);
    }
}

TEST_CASE("objects may outlive a borrowed context that its owner destroys") {
    if (!test::isolated())
        return;
    const test::Clean clean;
    const sys::Context native = Context::create().release();
    const ContextRef context = ContextRef::from_native(native);
    const Stream stream(context);
    const DeviceBuffer<int> buffer(context, 1);
    const Module kernels = test::basic_kernels(context);
    REQUIRE(driver().CtxDestroy_v2(native) == sys::success);
    CHECK_ERROR("reset or destroyed the context", fill(buffer, 9));
}

TEST_CASE("portable pinned memory outlives the reset of another context that used it") {
    if (!test::isolated())
        return;
    const test::Clean clean;
    const Context home = Context::create();
    const PinnedBuffer<int> pinned(home, 1, {.portable = true});
    for (const int value : {1, 2}) {
        const Stream stream{Context()};
        stream.copy(DeviceBuffer<int>(stream, {value}), pinned);
        stream.synchronize();
        reset_and_restart();
    }
    CHECK(download(pinned) == std::vector{2});
}

TEST_CASE("after other code resets the primary context, a new Context works") {
    if (!test::isolated())
        return;
    const test::Clean clean;
    const auto round_trip = [](ContextRef context) {
        const std::vector<int> values = test::iota(4 << 20);
        const Stream stream(context);
        for (int turn = 0; turn < 2; ++turn) // enough to start the staging
            CHECK((download(DeviceBuffer<int>(stream, values)) == values));
        // This buffer is still queued at the reset, and must then not reach the driver.
        stream.enqueue([dies_here = DeviceBuffer<int>(context, 1)] {});
        while (!stream.query())
            std::this_thread::yield();
    };
    const Context old;
    for (const auto reset : {driver().DevicePrimaryCtxReset_v2, driver().DevicePrimaryCtxReset}) {
        round_trip(Context());
        REQUIRE(reset(Device().native()) == sys::success);
    }
    CHECK(Context() == old);
    round_trip(old);
}

TEST_CASE("a reset is noticed though other code starts the context again") {
    if (!test::isolated())
        return;
    const test::Clean clean;
    const Context gpu;
    const auto reset = [] { REQUIRE(driver().DevicePrimaryCtxReset_v2(Device().native()) == sys::success); };

    // The handles of these three must not reach the driver again: it would refuse them, or crash.
    Stream before(gpu);
    PinnedBuffer<int> pinned(gpu, 1);
    before.enqueue([dies_here = DeviceBuffer<int>(gpu, 1)] {});
    while (!before.query())
        std::this_thread::yield();
    reset();
    sys::Context restarted = nullptr;
    REQUIRE(driver().DevicePrimaryCtxRetain(&restarted, Device().native()) == sys::success);
    REQUIRE(driver().DevicePrimaryCtxRelease_v2(Device().native()) == sys::success);

    // What is made after the reset is freed as usual, though no new Context came first.
    DeviceBuffer<int> after(gpu, 1);
    const void* const address = after.data();
    CHECK(Context() == gpu);
    gpu.synchronize();
    before.reset();
    pinned.reset();
    after.reset();
    CHECK(pointer_info(address).kind == MemoryKind::pageable);

    // As at the end of many a main().
    Stream last(gpu);
    reset();
    last.reset();
    CHECK(Context() == gpu);
}

TEST_CASE("memory that outlives a reset is freed with its owner" * test::simulator) {
    if (!test::isolated())
        return;
    const test::Clean clean; // It finds what leaks.
    for (const bool restarted : {false, true}) {
        const Context gpu;
        const Stream stream(gpu);
        const DeviceBuffer<int> pooled(stream, 1);
        DeviceVector<int> vector(gpu);
        vector.resize(1);
        const PhysicalMemory physical(gpu, 1);
        REQUIRE(driver().DevicePrimaryCtxReset_v2(Device().native()) == sys::success);
        if (restarted)
            CHECK(Context() == gpu);
    }
}
