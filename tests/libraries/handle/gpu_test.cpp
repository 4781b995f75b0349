// The real libraries on a real GPU. The signatures are as much of their headers as each test takes.
#include "tests/api/suite.hpp"

#include <latecu/cublas.hpp>
#include <latecu/cufft.hpp>
#include <latecu/curand.hpp>
#include <latecu/cusolver.hpp>
#include <latecu/graph.hpp>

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
    constexpr int complex_to_complex = 0x29;
    const cufft::Handle plan(stream);
    const auto make = cufft::function<int(int, int, int, int, std::size_t*)>("cufftMakePlan1d");
    std::size_t scratch_bytes = 0;
    plan.call("cufftMakePlan1d", make, 4, complex_to_complex, 1, &scratch_bytes);
    DeviceBuffer<float> signal(stream, {1, 0, 1, 0, 1, 0, 1, 0});
    const auto transform = cufft::function<int(int, float*, float*, int)>("cufftExecC2C");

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
    const auto draw = curand::function<int(curand::NativeHandle, float*, std::size_t)>("curandGenerateUniform");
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

TEST_SUITE_END();
