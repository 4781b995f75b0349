// Using latecu while another library captures a stream in the global mode, as the CUDA runtime and PyTorch do.
#include "tests/api/suite.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/managed_buffer.hpp>
#include <latecu/memory_pool.hpp>
#include <latecu/pitched_buffer.hpp>
#include <latecu/stopwatch.hpp>
#include <latecu/surface.hpp>
#include <latecu/texture.hpp>

#include <future>

namespace {

/// Runs `action` in the middle of a capture of a stream that latecu never sees, first on another thread and then on
/// the capturing one. Both captures must survive, and latecu starts with nothing set up each time.
template <class Action>
void during_foreign_capture(ContextRef context, Action action, unsigned stream_flags = sys::stream_non_blocking) {
    for (const std::launch where : {std::launch::async, std::launch::deferred}) {
        release_primary_context();
        const ContextScope scope(context);
        sys::Stream theirs = nullptr;
        REQUIRE(driver().StreamCreate(&theirs, stream_flags) == sys::success);
        REQUIRE(driver().StreamBeginCapture_v2(theirs, sys::stream_capture_mode_global) == sys::success);
        CHECK_NOTHROW(std::async(where, action).get());

        sys::StreamCaptureMode mode = sys::stream_capture_mode_global;
        REQUIRE(driver().ThreadExchangeStreamCaptureMode(&mode) == sys::success);
        CHECK(mode == sys::stream_capture_mode_global);
        sys::Graph graph = nullptr;
        CHECK(driver().StreamEndCapture(theirs, &graph) == sys::success);
        if (graph != nullptr)
            driver().GraphDestroy(graph);
        driver().StreamDestroy_v2(theirs);
    }
}

} // namespace

GPU_TEST("the first buffer on a stream, and every later one, leaves another library's capture alone") {
    during_foreign_capture(gpu, [&] {
        for (const int value : {1, 2})
            CHECK(test::download(DeviceBuffer<int>(stream, {value})) == std::vector{value});
        const MemoryPool pool(gpu.device());
        DeviceBuffer<int>(stream, 1, pool).reset();
        stream.synchronize();
        pool.trim();
        CHECK(pool.usage().used_bytes == 0);
    });
}

GPU_TEST("every kind of object can be made, used and destroyed during another library's capture") {
    during_foreign_capture(gpu, [&] {
        const Stream own(gpu);
        Stopwatch watch(own);
        const DeviceBuffer<int> plain(gpu, {2});
        const DeviceBuffer2D<int> pitched(gpu, {4, 4});
        const PinnedBuffer<int> pinned(gpu, 1), portable(gpu, 1, {.portable = true});
        std::vector<int> host(1);
        const RegisteredMemory<int> registered(gpu, host);
        const ManagedBuffer<int> managed(gpu, 1);
        advise(managed, Advice::read_mostly, gpu.device());
        attach(own, managed, Attachment::one_stream);
        const Array<int> array(gpu, {4, 4}, {.surface = true});
        const Surface surface(array);
        const Texture texture(MipmappedArray<int>(gpu, {4, 4}, 2), {.normalized_coordinates = true});

        const auto scale = test::scale_kernel(gpu);
        const Graph graph(gpu);
        graph.add_kernel({}, scale, cover(1), plain, plain, 3, plain.size());
        own.launch(ExecutableGraph(graph));
        own.enqueue([dies_in_callback = DeviceBuffer<int>(gpu, 1)] {});
        for (int turn = 0; turn < 2; ++turn)
            own.copy(plain, pinned);
        own.copy(plain, host);
        watch.milliseconds();
        own.synchronize();
        CHECK(pinned[0] == 6);
        CHECK(host[0] == 6);
    });
}

GPU_TEST("the first large copies, which start the staging, leave another library's capture alone") {
    const std::vector<int> values = test::iota(4 << 20);
    during_foreign_capture(gpu, [&] {
        for (int turn = 0; turn < 2; ++turn)
            CHECK((test::download(DeviceBuffer<int>(stream, values)) == values));
    });
}

GPU_TEST("a vector waits for its work without spoiling another library's capture" *
         test::supported<Feature::virtual_memory>) {
    const PinnedBuffer<int> seen(gpu, 1);
    during_foreign_capture(gpu, [&] {
        seen[0] = 0;
        DeviceVector<int> vector(gpu, 1);
        test::delay(stream);
        stream.fill(vector, 7);
        stream.copy(vector, seen);
        vector.reset();
        CHECK(seen[0] == 7);
    });
}

GPU_TEST("what needs the legacy stream throws during the capture of a blocking stream, and leaves that whole") {
    const DeviceBuffer<int> buffer(gpu, {1});
    const auto use_legacy_stream = [&] {
        CHECK_ERROR("a blocking stream is being captured", fill(buffer, 2));
        CHECK_ERROR("a blocking stream is being captured", test::download(buffer));
        CHECK_ERROR("a stream of the context is being captured", gpu.synchronize());
        const ContextScope scope(gpu);
        CHECK(StreamRef::from_native(nullptr) == StreamRef::legacy(gpu));
    };
    during_foreign_capture(gpu, use_legacy_stream, sys::stream_default);
}
