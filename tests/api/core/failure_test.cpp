// What the wrappers throw and report when the driver fails, and that they leak nothing then.
#include "tests/api/interop/pretend_opengl.hpp"
#include "tests/api/suite.hpp"

#include <latecu/managed_buffer.hpp>
#include <latecu/sim.hpp>
#include <latecu/stopwatch.hpp>
#include <latecu/surface.hpp>
#include <latecu/texture_reference.hpp>

#include <array>
#include <future>
#include <memory>

namespace {

/// Takes twelve values through an array's layers and an OpenGL buffer, and back.
void imaging_detour(StreamRef stream, DeviceSpan<int> values) {
    const ContextRef gpu = stream.context();
    const Array<int> layers(gpu, {4, 3, 2}, {.shape = ArrayShape::layered_2d, .surface = true});
    const Surface surface(layers);
    const Texture texture(MipmappedArray<int>(gpu, {4, 4}, 2), {.normalized_coordinates = true});
    TextureReference::create(gpu).bind(layers);

    test::PretendOpenGl gl;
    const std::array<std::byte, 12 * sizeof(int)> zeros{};
    opengl::LegacyBuffer(gpu, gl.create_buffer(zeros)).map<int>(stream);
    const GraphicsResource buffer = opengl::register_buffer(gpu, gl.create_buffer(zeros));
    const GraphicsMapping mapping(stream, buffer);
    stream.copy(values, layers.slice(0));
    stream.fill(values, 0);
    stream.copy(layers.slice(0), layers.slice(1));
    stream.copy(layers.slice(1), mapping.span<int>(buffer));
    stream.copy(mapping.span<int>(buffer), values);
    stream.synchronize();
}

/// Uses one of most things. Returns the last result, which is right only if every step took effect.
std::vector<int> long_scenario() {
    const Context primary;
    const Context gpu = Context::create();
    const Stream stream(gpu);
    const Stream side(gpu, {.priority = -1});
    Stopwatch watch(stream);
    const auto scale = test::scale_kernel(gpu);

    std::vector<int> values = test::iota(12);
    const DeviceBuffer<int> pooled(stream, values);
    const DeviceBuffer<int> plain(gpu, 12);
    const DeviceBuffer2D<int> pitched(gpu, {4, 3});
    const PinnedBuffer<int> pinned(gpu, 12);
    const ManagedBuffer<int> managed(gpu, 12);
    const RegisteredMemory<int> registered(gpu, values);

    stream.launch(scale, cover(12), pooled, plain, 2, plain.size());
    imaging_detour(stream, plain);
    stream.copy(plain, pitched);
    stream.copy(pitched, pinned);
    side.wait(stream);
    side.copy(pinned, managed);
    prefetch(side, managed, gpu.device());
    side.fill(managed.first(3).as<std::array<int, 3>>(), {7, 8, 9});
    side.enqueue([dies_in_callback = Event(gpu)] {});
    side.copy(managed, registered);
    side.synchronize();
    watch.milliseconds();
    return values;
}

} // namespace

CLEAN_TEST("failing each driver call of a long scenario in turn leaks nothing" * test::simulator) {
    const std::vector expected{7, 8, 9, 6, 8, 10, 12, 14, 16, 18, 20, 22};
    REQUIRE(long_scenario() == expected);
    release_primary_context();

    for (const sys::Result code : {sys::error_out_of_memory, sys::error_unknown}) {
        std::uint64_t nth = 1;
        for (;; ++nth) {
            sim::clear_failures();
            sim::fail_call(nth, code);
            std::string heard;
            try {
                CHECK(long_scenario() == expected);
            } catch (const Error& error) {
                CHECK(error.code() == code);
                heard = error.what();
            }
            release_primary_context();
            const std::string failed = sim::last_failed();
            if (failed.empty())
                break;
            sim::clear_failures();
            INFO("call ", nth, ", ", failed, ": ", heard);

            // If the driver refuses to pop a context, it stays current, and all that latecu can do is to say so.
            const auto reports = take_reports();
            if (sys::Context popped = nullptr; failed == "cuCtxPopCurrent_v2") {
                CHECK(reports.size() == 1);
                static_cast<void>(driver().CtxPopCurrent_v2(&popped));
            }
            // Likewise the thread stays in the relaxed capture mode if the driver refuses to change that back.
            sys::StreamCaptureMode mode = sys::stream_capture_mode_global;
            REQUIRE(driver().ThreadExchangeStreamCaptureMode(&mode) == sys::success);
            CHECK((mode == sys::stream_capture_mode_global || failed == "cuThreadExchangeStreamCaptureMode"));
            release_primary_context();
            CHECK_FALSE(ContextRef::current());
            CHECK(sim::primary_context_holds(0) == 0);
            for (const sim::Leak& leak : sim::leaks())
                FAIL("leaked what came from " << leak.function);
        }
        CHECK(nth > 200);
    }
}

GPU_TEST("an error carries the driver's code, the function and advice" * test::simulator) {
    sim::fail("cuStreamCreate", sys::error_out_of_memory);
    try {
        const Stream never(gpu);
        FAIL("no exception");
    } catch (const Error& error) {
        CHECK(error.code() == sys::error_out_of_memory);
        CHECK(std::string(error.function()) == "cuStreamCreate");
        CHECK_CONTAINS(error.what(), "cuStreamCreate failed with CUDA_ERROR_OUT_OF_MEMORY (2)");
        CHECK_CONTAINS(error.what(), "Ask for less");
    }
}

TEST_CASE("check() makes an Error of a raw call's result") {
    CHECK_NOTHROW(check(sys::success, "cuInit"));
    CHECK_ERROR("mine failed with the unknown code 12345.", check(static_cast<sys::Result>(12345), "mine"));
}

CLEAN_TEST("a function that the driver lacks is named with the version that has it" *
           (test::Needs{"an old driver", [] { return driver().version() < 12040; }})) {
    CHECK_ERROR("It needs a driver for CUDA 12.4",
                check(driver().FuncGetParamInfo(nullptr, 0, nullptr, nullptr), "cuFuncGetParamInfo"));
}

GPU_TEST("a destructor's failure goes to the handler" * test::simulator) {
    sim::fail("cuStreamDestroy", sys::error_unknown);
    stream.reset();
    const auto reports = take_reports();
    REQUIRE(reports.size() == 1);
    CHECK_CONTAINS(reports[0], "cuStreamDestroy_v2 failed");
}

TEST_CASE("a kernel's fault is blamed on the kernel, once") {
    if (!test::isolated())
        return;
    set_error_handler([](const Error& error) { std::fputs(error.what(), stderr); });
    const Context gpu;
    const Stream stream(gpu);
    const DeviceBuffer<int> pooled(stream, 1);
    const DeviceBuffer<int> plain(gpu, 1);
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");

    std::promise<void> plain_called;
    std::promise<sys::Result> status;
    auto plain_outcome = plain_called.get_future();
    auto status_outcome = status.get_future();
    test::Gate gate(stream);
    stream.launch(store, cover(1), nullptr);
    stream.enqueue([called = std::move(plain_called)]() mutable { called.set_value(); });
    stream.enqueue([told = std::move(status)](sys::Result result) mutable { told.set_value(result); });
    gate.open();

    CHECK_ERROR("an earlier kernel faulted, and the context is lost", stream.synchronize());
    CHECK_ERROR("an earlier kernel faulted, and the context is lost", DeviceBuffer<int>(gpu, 1));
    CHECK(status_outcome.get() != sys::success);
    CHECK_THROWS_AS(plain_outcome.get(), std::future_error); // destroyed without being called
}

TEST_CASE("a launch that blocks is blamed for its own fault, which loses the context") {
    if (!test::isolated({{"CUDA_LAUNCH_BLOCKING", "1"}}))
        return;
    const Context gpu;
    const Stream stream(gpu);
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");
    if (sim::active())
        sim::fail("cuLaunchKernel", sys::error_illegal_address);
    try {
        stream.launch(store, cover(1), nullptr);
        FAIL("no exception");
    } catch (const Error& error) {
        CHECK_CONTAINS(error.what(), "it is this launch that faulted");
        CHECK(error.is_context_lost());
    }
    CHECK_ERROR("This call is not the cause", stream.launch(store, cover(1), nullptr));
    CHECK_FALSE(Error(sys::error_out_of_memory, "mine", "").is_context_lost());
    CHECK(Error(sys::error_ecc_uncorrectable, "mine", "").is_context_lost());
}

TEST_CASE("a fault that no call has reported is reported by the first destructor alone" * test::simulator) {
    if (!test::isolated())
        return;
    static int reports = 0;
    set_error_handler([](const Error&) { ++reports; });
    {
        const Context gpu;
        const DeviceBuffer<int> first(gpu, 1);
        const DeviceBuffer<int> second(gpu, 1);
        sim::fault();
    }
    CHECK(reports == 1);
}

GPU_TEST("on the simulator, an error ends with the simulator's explanation" * test::simulator) {
    const DeviceBuffer<int> three(gpu, 3);
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");
    stream.launch(store, {}, three.data() + 3);
    const std::string message = test::error_of([&] { stream.synchronize(); });
    CHECK(message.ends_with(sim::explanation()));
    CHECK_CONTAINS(message, "at offset 12 of a device allocation (12 bytes)");
    sim::clear_fault();
    // That explanation belongs to another code.
    CHECK(test::error_of([] { check(sys::error_unknown, "mine"); }).find("simulator") == std::string::npos);
}

GPU_TEST("one control makes every buffer run out of memory" * test::simulator) {
    sim::fail_allocations();
    CHECK(test::code_of([&] { DeviceBuffer<int>(gpu, 1); }) == sys::error_out_of_memory);
    CHECK(test::code_of([&] { DeviceBuffer<int>(stream, 1); }) == sys::error_out_of_memory);
}

GPU_TEST("an allocation that runs out of memory once is tried again" * test::simulator) {
    sim::fail_allocations({.times = 1});
    CHECK_NOTHROW(DeviceBuffer<int>(gpu, 1));
    sim::fail_allocations({.times = 1});
    CHECK_NOTHROW(PinnedBuffer<int>(gpu, 1));
}

CLEAN_TEST("the simulator is blamed only for what it lacks" * test::simulator) {
    DeviceInfo device = probe().devices()[0];
    CHECK_CONTAINS(device.why_not(Feature::external_memory), "not the simulator");
    device.features = {};
    CHECK(device.why_not(Feature::graphs) == "graphs was not there when this device was probed");
}
