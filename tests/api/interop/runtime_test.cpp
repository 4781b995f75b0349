// latecu beside the CUDA runtime, which is loaded late here so that the suite needs no toolkit to build.
#include "tests/api/suite.hpp"

#include <latecu/late_library.hpp>
#include <latecu/pointer.hpp>

namespace {

const LateLibrary& runtime() {
    static const LateLibrary library({
        .title = "the CUDA runtime",
        .file_names = {"libcudart.so.13", "libcudart.so.12", "cudart64_13.dll", "cudart64_12.dll"},
        .folders = {"/usr/local/cuda/lib64"},
    });
    return library;
}

template <class... Args>
void call_runtime(const char* name, Args... arguments) {
    auto* const function = runtime().find<int(Args...)>(name);
    REQUIRE((function != nullptr));
    REQUIRE(function(arguments...) == 0);
}

} // namespace

TEST_CASE("memory and streams mix with the CUDA runtime's" * test::real_gpu *
          (test::Needs{"the CUDA runtime", [] { return static_cast<bool>(runtime()); }})) {
    if (!test::isolated()) // The runtime leaves its context current for good.
        return;
    constexpr std::size_t bytes = 4 * sizeof(int);
    constexpr int device_to_device = 3;
    int* theirs = nullptr;
    sys::Stream their_stream = nullptr;
    call_runtime("cudaMalloc", &theirs, bytes);
    call_runtime("cudaStreamCreate", &their_stream);

    const Context gpu;
    CHECK(ContextRef::current() == gpu);
    CHECK(pointer_info(theirs).context == gpu);
    const StreamRef borrowed = StreamRef::from_native(their_stream);
    const auto span = DeviceSpan<int>::from_native(gpu, theirs, 4);
    const Stream stream(gpu);
    const DeviceBuffer<int> ours(stream, {1, 2, 3, 4});

    // Their copy of our memory on our stream, then our kernel on their memory and their stream.
    call_runtime("cudaMemcpyAsync", theirs, ours.data(), bytes, device_to_device, stream.native());
    borrowed.wait(stream);
    const auto scale = test::scale_kernel(gpu);
    borrowed.launch(scale, cover(4), span, span, 10, span.size());
    call_runtime("cudaStreamSynchronize", their_stream);
    CHECK(test::download(span) == std::vector{10, 20, 30, 40});

    call_runtime("cudaStreamDestroy", their_stream);
    call_runtime("cudaFree", theirs);
}
