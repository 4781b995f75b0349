// Devices and contexts: making, borrowing and switching them, and peer access.
#include "tests/api/suite.hpp"

#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>

#include <thread>

using test::download;

namespace {

sys::Context current_native() {
    sys::Context context = nullptr;
    REQUIRE(driver().CtxGetCurrent(&context) == sys::success);
    return context;
}

} // namespace

CLEAN_TEST("a device answers as the driver does") {
    REQUIRE(Device::count() >= 1);
    CHECK(Device::all().size() == static_cast<std::size_t>(Device::count()));
    const Device device;
    CHECK(device == Device::from_native(device.native()));
    CHECK(device == Device(probe().devices()[0]));

    char name[256] = {};
    std::size_t memory = 0;
    REQUIRE(driver().DeviceGetName(name, sizeof name, device.native()) == sys::success);
    REQUIRE(driver().DeviceTotalMem_v2(&memory, device.native()) == sys::success);
    CHECK(device.name() == name);
    CHECK(device.total_memory() == memory);
    CHECK(device.uuid() != Uuid());
    CHECK(device.attribute(sys::device_attribute_warp_size) == 32);
    CHECK(device.attribute(sys::device_attribute_compute_capability_major) == device.compute_capability().major);
    CHECK_FALSE(device.can_access(device));
}

CLEAN_TEST("a device that is not there is named") {
    CHECK_ERROR("there is no device -1", Device(-1));
    CHECK(test::code_of([] { Device{Device::count()}; }) == sys::error_invalid_device);
    CHECK_ERROR("cuDeviceGetAttribute failed", Device().attribute(static_cast<sys::DeviceAttribute>(100000)));
}

CLEAN_TEST("the default context is the primary one, and is not made current") {
    const Context gpu;
    CHECK(current_native() == nullptr);
    CHECK(gpu.device() == Device());
    CHECK(gpu == Context());

    sys::Context primary = nullptr;
    REQUIRE(driver().DevicePrimaryCtxRetain(&primary, Device().native()) == sys::success);
    CHECK(gpu.native() == primary);
    CHECK(driver().DevicePrimaryCtxRelease_v2(Device().native()) == sys::success);
}

CLEAN_TEST("the primary context is held until it is released and its last user is gone") {
    if (!test::isolated())
        return;
    const auto active = [] {
        unsigned flags = 0;
        int is_active = 0;
        REQUIRE(driver().DevicePrimaryCtxGetState(Device().native(), &flags, &is_active) == sys::success);
        return is_active != 0;
    };
    CHECK_FALSE(active());
    Context().reset();
    CHECK(active());

    DeviceBuffer<int> buffer(Stream(Context()), {4});
    release_primary_context();
    CHECK(download(buffer) == std::vector{4});
    buffer.reset();
    CHECK_FALSE(active());
}

CLEAN_TEST("the primary context takes options") {
    if (!test::isolated())
        return;
    CHECK(Context(Device(), {.scheduling = Scheduling::yield}).options().scheduling == Scheduling::yield);
}

GPU_TEST("a created context is apart from the primary one, and keeps its options") {
    const ContextOptions options{.scheduling = Scheduling::sleep};
    const Context own = Context::create(Device(), options);
    CHECK(own != gpu);
    CHECK(own.options() == options);
    CHECK(current_native() == nullptr);

    const MemoryInfo memory = own.memory_info();
    CHECK(memory.total == Device().total_memory());
    CHECK(memory.free <= memory.total);
    own.set_limit(sys::limit_stack_size, 2048);
    CHECK(own.limit(sys::limit_stack_size) == 2048);
}

GPU_TEST("a negative number is no limit") {
    CHECK_ERROR("cannot be negative", gpu.set_limit(sys::limit_malloc_heap_size, -1));
}

GPU_TEST("a scope makes a context current, and calls leave the current one alone") {
    const Context other = Context::create();
    const ContextScope outer(other);
    CHECK(ContextRef::current() == other);
    {
        const ContextScope inner(gpu);
        CHECK(gpu.is_current());
        CHECK_FALSE(other.is_current());
    }
    const DeviceBuffer<int> buffer(gpu, {1, 2});
    CHECK(buffer.context() == gpu);
    CHECK(download(buffer) == std::vector{1, 2});
    CHECK_THROWS_AS(DeviceBuffer<char>(gpu, std::size_t{1} << 50), Error);
    CHECK(current_native() == other.native());
}

GPU_TEST("a call switches context only if it differs" * test::simulator) {
    const ContextScope scope(gpu);
    sim::fail("cuCtxPushCurrent", sys::error_unknown);
    CHECK(stream.query());
    CHECK_ERROR("cuCtxPushCurrent_v2 failed", Context::create().synchronize());
}

GPU_TEST("a context moves to another thread by detach and attach") {
    gpu.attach();
    CHECK(current_native() == gpu.native());
    gpu.detach();
    CHECK_ERROR("not this thread's current one", gpu.detach());
    std::thread([&] {
        gpu.attach();
        CHECK(ContextRef::current().device() == Device());
        gpu.detach();
    }).join();
}

CLEAN_TEST("a borrowed context serves objects, and stays its owner's") {
    sys::Context native = Context::create().release();
    CHECK(download(DeviceBuffer<int>(ContextRef::from_native(native), {3})) == std::vector{3});
    CHECK(driver().CtxDestroy_v2(native) == sys::success);
    CHECK_ERROR("the context is null", ContextRef::from_native(nullptr));
}

GPU_TEST("releasing a primary context hands over one count of it") {
    CHECK(Context().release() == gpu.native());
    CHECK(driver().DevicePrimaryCtxRelease_v2(Device().native()) == sys::success);
    CHECK(download(DeviceBuffer<int>(stream, {3})) == std::vector{3});
}

GPU_TEST("synchronising a context waits for all its streams") {
    const PinnedBuffer<int> result(gpu, 1);
    result[0] = 0;
    test::delay(stream);
    stream.fill(result, 5);
    gpu.synchronize();
    CHECK(result[0] == 5);
}

GPU_TEST("memory is copied between contexts") {
    const Context other = Context::create();
    const auto values = test::iota(15);
    const DeviceBuffer2D<int> here(gpu, {5, 3});
    const DeviceBuffer2D<int> there(other, {5, 3});
    const DeviceBuffer<int> back(gpu, 15);
    copy(values, here);
    copy(here, there);
    stream.copy(there, back);
    stream.synchronize();
    CHECK(download(back) == values);
    CHECK(download(DeviceBuffer<int>(other, back)) == values);
}

GPU_TEST("peer access lets kernels reach both kinds of buffer" * test::two_devices) {
    const Context far(Device(1));
    if (!gpu.device().can_access(far.device())) {
        CHECK_ERROR("can_access", gpu.enable_peer_access(far));
        return;
    }
    const Stream far_stream(far);
    const DeviceBuffer<int> plain(far, {1, 2});
    const DeviceBuffer<int> pooled(far_stream, {3, 4});
    const DeviceBuffer<int> out(gpu, 4);
    gpu.enable_peer_access(far);
    gpu.enable_peer_access(far);

    const auto scale = test::scale_kernel(gpu);
    stream.wait(far_stream);
    stream.launch(scale, cover(2), plain, out.first(2), 10, plain.size());
    stream.launch(scale, cover(2), pooled, out.subspan(2), 10, pooled.size());
    stream.synchronize();
    CHECK(download(out) == std::vector{10, 20, 30, 40});

    gpu.disable_peer_access(far);
    const ContextScope scope(gpu);
    CHECK(driver().CtxDisablePeerAccess(far.native()) == sys::error_peer_access_not_enabled);
}

TEST_CASE("a borrowed context is valid for as long as someone else holds it") {
    if (!test::isolated())
        return;
    for (const bool primary : {true, false}) {
        Context ours = primary ? Context() : Context::create();
        const ContextRef borrowed = ContextRef::from_native(ours.native());
        const StreamRef legacy = StreamRef::legacy(ours);
        static_cast<void>(ours.release());
        release_primary_context();
        CHECK(download(DeviceBuffer<int>(Stream(borrowed), {1})) == std::vector{1});
        CHECK(download(DeviceBuffer<int>(legacy, {2})) == std::vector{2});
    }
}

TEST_CASE("an empty Context needs no GPU") {
    if (!test::isolated({{"LATECU_DISABLE", "1"}}))
        return;
    struct Filter {
        Context gpu = Context::none();
    } filter;
    CHECK_FALSE(filter.gpu);
    CHECK_ERROR("the context holds nothing", Stream(filter.gpu));
}
