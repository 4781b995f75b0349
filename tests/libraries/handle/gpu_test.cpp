// The real libraries on a real GPU. The signatures are as much of their headers as each test takes.
#include "tests/api/suite.hpp"
#include "tests/libraries/handle/global_capture.hpp"

#include <latecu/cublas.hpp>
#include <latecu/cufft.hpp>
#include <latecu/curand.hpp>
#include <latecu/cusolver.hpp>
#include <latecu/graph.hpp>
#include <latecu/sparse.hpp>
#include <latecu/stream_values.hpp>

#include <array>
#include <atomic>
#include <numeric>

namespace {

template <const LateLibrary& (*library)()>
const test::Needs gpu_and_library{"a real GPU and NVIDIA's libraries",
                                  [] { return test::real_gpu.met() && static_cast<bool>(library()); }};

template <class T>
std::vector<T> contents(StreamRef stream, const DeviceBuffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    stream.copy(buffer, values);
    return values;
}

constexpr int complex_to_complex = 0x29;
using MakePlan = int(int plan, int size, int type, int batch, std::size_t* scratch_bytes);
using Transform = int(int plan, float* in, float* out, int direction);
using DrawUniform = int(curand::NativeHandle, float*, std::size_t);

/// Holds streams back, and lets them all go at the same moment, so that work which nothing orders overlaps.
class StartingLine {
public:
    StartingLine(std::initializer_list<StreamRef> streams) : flag_(streams.begin()->context(), 1) {
        flag_[0] = 0;
        for (const StreamRef stream : streams)
            wait_value(stream, flag_.on_device(), 1);
    }
    StartingLine(const StartingLine&) = delete;
    StartingLine& operator=(const StartingLine&) = delete;
    ~StartingLine() { std::atomic_ref(flag_[0]).store(1); }

private:
    PinnedBuffer<std::uint32_t> flag_;
};

/// A plan for a prime size, which needs its work area, and two transforms with the results that each gives alone.
struct TwoTransforms : test::Gpu {
    TwoTransforms() {
        constexpr int size = 100'003;
        std::size_t scratch_bytes = 0;
        plan.call("cufftMakePlan1d", cufft::function<MakePlan>("cufftMakePlan1d"), size, complex_to_complex, 1,
                  &scratch_bytes);
        for (const std::size_t which : {0U, 1U}) {
            in[which] = DeviceBuffer<float>(gpu, 2 * size);
            out[which] = DeviceBuffer<float>(gpu, 2 * size);
            fill(in[which], 1.0F + static_cast<float>(which));
            transform(which, stream);
            alone[which] = contents(stream, out[which]);
            fill(out[which], 0.0F);
        }
    }

    void transform(std::size_t which, StreamRef on) {
        plan.set_stream(on);
        plan.call("cufftExecC2C", cufft::function<Transform>("cufftExecC2C"), in[which].data(), out[which].data(), -1);
    }

    /// Waits for `last` only, and clears the results.
    bool both_are_right(StreamRef last) {
        const bool right = contents(last, out[0]) == alone[0] && contents(last, out[1]) == alone[1];
        gpu.synchronize();
        for (const DeviceBuffer<float>& result : out)
            fill(result, 0.0F);
        return right;
    }

    Stream second{gpu};
    cufft::Handle plan{stream};
    std::array<DeviceBuffer<float>, 2> in, out;
    std::array<std::vector<float>, 2> alone;
};

template <class Handle>
void check_made_beside_capture(StreamRef stream) {
    Handle handle;
    CHECK(test::beside_global_capture(stream.context(), [&] { handle = Handle(stream); }) == sys::success);
}

} // namespace

TEST_SUITE_BEGIN("handles");

GPU_TEST("cuBLAS multiplies, and refuses in its own words" * gpu_and_library<cublas::library>) {
    using Product = int(cublas::NativeHandle, int, int, int, int, int, const float*, const float*, int, const float*,
                        int, const float*, float*, int);
    const auto multiply = cublas::function<Product>("cublasSgemm_v2");
    const cublas::Handle handle(stream);
    const DeviceBuffer<float> a(stream, {1, 2, 3, 4});
    DeviceBuffer<float> square(stream, 4);
    const float one = 1;
    const float zero = 0;
    handle.call("cublasSgemm", multiply, 0, 0, 2, 2, 2, &one, a.data(), 2, a.data(), 2, &zero, square.data(), 2);
    CHECK(contents(stream, square) == std::vector<float>{7, 10, 15, 22});
    CHECK_ERROR("CUBLAS_STATUS_INVALID_VALUE (7): ",
                handle.call("mode", cublas::function<int(cublas::NativeHandle, int)>("cublasSetPointerMode_v2"), 99));
}

GPU_TEST("cuFFT transforms on the stream that its plan was given while empty" * gpu_and_library<cufft::library>) {
    const cufft::Handle plan(stream);
    const auto make = cufft::function<MakePlan>("cufftMakePlan1d");
    std::size_t scratch_bytes = 0;
    plan.call("cufftMakePlan1d", make, 4, complex_to_complex, 1, &scratch_bytes);
    DeviceBuffer<float> signal(stream, {1, 0, 1, 0, 1, 0, 1, 0});
    const auto transform = cufft::function<Transform>("cufftExecC2C");

    // Work on any other stream would run at once, and not be captured.
    const Graph graph = Graph::capture(stream, [&] { plan.call("run", transform, signal.data(), signal.data(), -1); });
    CHECK(contents(stream, signal)[0] == 1);
    plan.call("cufftExecC2C", transform, signal.data(), signal.data(), -1);
    CHECK(contents(stream, signal) == std::vector<float>{4, 0, 0, 0, 0, 0, 0, 0});

    CHECK_ERROR("CUFFT_INVALID_SIZE",
                cufft::Handle(stream).call("plan", make, -4, complex_to_complex, 1, &scratch_bytes));
}

GPU_TEST("cuRAND draws uniform numbers" * gpu_and_library<curand::library>) {
    DeviceBuffer<float> numbers(stream, 100'000);
    const curand::Handle generator(stream);
    const auto draw = curand::function<DrawUniform>("curandGenerateUniform");
    generator.call("curandGenerateUniform", draw, numbers.data(), numbers.size());
    const std::vector<float> drawn = contents(stream, numbers);
    CHECK(std::accumulate(drawn.begin(), drawn.end(), 0.0) == doctest::Approx(50'000).epsilon(0.01));
    CHECK_ERROR("curandCreateGenerator failed with CURAND_STATUS_", curand::Handle(stream, 12345));
}

GPU_TEST("cuSOLVER factors a matrix" * gpu_and_library<cusolver::library>) {
    constexpr int lower = 0;
    const cusolver::Handle handle(stream);
    DeviceBuffer<float> matrix(stream, {4, 2, 2, 10});
    int size = 0;
    handle.call(
        "size",
        cusolver::function<int(cusolver::NativeHandle, int, int, float*, int, int*)>("cusolverDnSpotrf_bufferSize"),
        lower, 2, matrix.data(), 2, &size);
    DeviceBuffer<float> scratch(stream, static_cast<std::size_t>(size) + 1);
    DeviceBuffer<int> info(stream, 1);
    using Factor = int(cusolver::NativeHandle, int, int, float*, int, float*, int, int*);
    handle.call("cusolverDnSpotrf", cusolver::function<Factor>("cusolverDnSpotrf"), lower, 2, matrix.data(), 2,
                scratch.data(), size, info.data());
    CHECK(contents(stream, info)[0] == 0);
    const std::vector<float> factor = contents(stream, matrix);
    CHECK(factor[0] == doctest::Approx(2));
    CHECK(factor[1] == doctest::Approx(1));
    CHECK(factor[3] == doctest::Approx(3));
}

TEST_CASE_FIXTURE(TwoTransforms, "a cuFFT plan serves two streams in turn" * gpu_and_library<cufft::library>) {
    for (int round = 0; round < 10; ++round) {
        {
            const StartingLine line{stream, second};
            transform(0, stream);
            transform(1, second);
        }
        CHECK(both_are_right(second));
    }
}

TEST_CASE_FIXTURE(TwoTransforms, "a cuFFT plan leaves a stream that was destroyed" * gpu_and_library<cufft::library>) {
    const sys::Stream lent = Stream(gpu).release();
    {
        const StartingLine line{StreamRef::from_native(gpu, lent), second};
        transform(0, StreamRef::from_native(gpu, lent));
        REQUIRE(driver().StreamDestroy_v2(lent) == sys::success);
        transform(1, second);
    }
    CHECK(both_are_right(second));
}

TEST_CASE_FIXTURE(TwoTransforms,
                  "a cuFFT plan moves into, within and out of a capture" * gpu_and_library<cufft::library>) {
    const Stream branch(gpu);
    test::delay(stream);
    transform(0, stream);
    const ExecutableGraph graph(Graph::capture(stream, [&] {
        branch.wait(stream);
        transform(0, stream);
        transform(1, branch);
        stream.wait(branch);
        plan.set_stream(second);
        plan.set_stream(branch);
        plan.set_stream(second);
    }));
    CHECK((contents(second, out[0]) == alone[0]));
    for (int round = 0; round < 10; ++round) {
        stream.launch(graph);
        CHECK(both_are_right(stream));
    }

    test::delay(second);
    transform(0, second);
    stream.launch(ExecutableGraph(Graph::capture(stream, [&] { transform(1, stream); })));
    CHECK(both_are_right(stream));
}

GPU_TEST("a cuRAND generator draws the same numbers on two streams as on one" * gpu_and_library<curand::library>) {
    constexpr std::size_t count = 1 << 22;
    const Stream second(gpu);
    const DeviceBuffer<float> early(gpu, count), late(gpu, count);
    const auto draw = curand::function<DrawUniform>("curandGenerateUniform");
    const auto last_numbers = [&](StreamRef last) {
        const curand::Handle generator(stream);
        generator.call("curandGenerateUniform", draw, early.data(), count); // The first call waits for the device.
        gpu.synchronize();
        {
            const StartingLine line{stream, second};
            generator.call("curandGenerateUniform", draw, early.data(), count);
            generator.set_stream(last);
            generator.call("curandGenerateUniform", draw, late.data(), count);
        }
        return contents(last, late);
    };
    CHECK((last_numbers(stream) == last_numbers(second)));
}

GPU_TEST("cuBLAS keeps its workspace when its stream is set" * gpu_and_library<cublas::library>) {
    using Dot = int(cublas::NativeHandle, int, const float*, int, const float*, int, float*);
    using SetWorkspace = int(cublas::NativeHandle, void*, std::size_t);
    const Stream second(gpu);
    const DeviceBuffer<float> ones(gpu, 1 << 20), workspace(gpu, 1 << 20);
    fill(ones, 1.0F);
    const cublas::Handle handle(stream);
    handle.call("cublasSetWorkspace", cublas::function<SetWorkspace>("cublasSetWorkspace_v2"), workspace.data(),
                workspace.size() * sizeof(float));
    // A dot product leaves its partial sums there.
    const auto uses_workspace = [&] {
        fill(workspace, 0.0F);
        float sum = 0;
        handle.call("cublasSdot", cublas::function<Dot>("cublasSdot_v2"), 1 << 20, ones.data(), 1, ones.data(), 1,
                    &sum);
        CHECK(sum == 1 << 20);
        return contents(handle.stream(), workspace) != std::vector<float>(workspace.size());
    };
    REQUIRE(uses_workspace());
    handle.set_stream(stream);
    CHECK(uses_workspace());
    handle.set_stream(second);
    CHECK(uses_workspace());
}

GPU_TEST("making a cuBLAS handle spoils no capture" * gpu_and_library<cublas::library>) {
    check_made_beside_capture<cublas::Handle>(stream);
}

GPU_TEST("making a cuSOLVER handle spoils no capture" * gpu_and_library<cusolver::library>) {
    check_made_beside_capture<cusolver::Handle>(stream);
}

GPU_TEST("making a cuSPARSE handle spoils no capture" * gpu_and_library<sparse::library>) {
    check_made_beside_capture<sparse::Handle>(stream);
}

GPU_TEST("making a cuRAND generator spoils no capture" * gpu_and_library<curand::library>) {
    check_made_beside_capture<curand::Handle>(stream);
}

// Only the empty plan: cufftMakePlan1d can fail beside a global capture, and spoil it, even in the relaxed mode.
GPU_TEST("making a cuFFT handle spoils no capture" * gpu_and_library<cufft::library>) {
    check_made_beside_capture<cufft::Handle>(stream);
}

TEST_SUITE_END();
