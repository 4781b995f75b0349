// The real cuSPARSE on a real GPU. sparse_test.cpp has the tests that need neither.
#include "tests/api/suite.hpp"

#include <latecu/sparse.hpp>

namespace {

const test::Needs gpu_and_cusparse{"a real GPU and cuSPARSE",
                                   [] { return test::real_gpu.met() && static_cast<bool>(sparse::library()); }};

// As much of cusparse.h as a product takes.
using Descriptor = void*;
using CreateCsr = int(Descriptor*, std::int64_t rows, std::int64_t columns, std::int64_t count, void* row_starts,
                      void* column_indices, void* values, int start_type, int index_type, int base, int value_type);
using CreateVector = int(Descriptor*, std::int64_t size, void* values, int value_type);
template <class Scratch>
using Product = int(sparse::NativeHandle, int operation, const void* alpha, Descriptor matrix, Descriptor x,
                    const void* beta, Descriptor y, int value_type, int algorithm, Scratch*);
constexpr int index_32 = 2;
constexpr int real_32 = 0;

template <class Function, class... Args>
void call(const char* name, Args... arguments) {
    sparse::check(sparse::function<Function>(name)(arguments...), name);
}

} // namespace

TEST_SUITE_BEGIN("sparse");

GPU_TEST("a sparse product runs through the handle, in its stream's order" * gpu_and_cusparse) {
    CHECK(sparse::version() >= 11000);
    const sparse::Handle handle(stream);
    sys::Stream bound = nullptr;
    handle.call("cusparseGetStream", sparse::function<int(sparse::NativeHandle, sys::Stream*)>("cusparseGetStream"),
                &bound);
    CHECK(bound == stream.native());

    // | 1 0 2 |
    // | 0 0 0 |
    // | 0 3 4 |
    const DeviceBuffer<int> row_starts(stream, {0, 2, 2, 4}), columns(stream, {0, 2, 1, 2});
    const DeviceBuffer<float> values(stream, {1, 2, 3, 4}), x(stream, {0, 0, 0}), y(stream, {1, 1, 1});
    const DeviceBuffer<float> input(stream, {1, 10, 100});
    Descriptor matrix = nullptr, vector_x = nullptr, vector_y = nullptr;
    call<CreateCsr>("cusparseCreateCsr", &matrix, 3, 3, 4, row_starts.data(), columns.data(), values.data(), index_32,
                    index_32, 0, real_32);
    call<CreateVector>("cusparseCreateDnVec", &vector_x, 3, x.data(), real_32);
    call<CreateVector>("cusparseCreateDnVec", &vector_y, 3, y.data(), real_32);

    const float alpha = 2, beta = 0.5F;
    std::size_t bytes = 0;
    handle.call("cusparseSpMV_bufferSize", sparse::function<Product<std::size_t>>("cusparseSpMV_bufferSize"), 0, &alpha,
                matrix, vector_x, &beta, vector_y, real_32, 0, &bytes);
    const DeviceBuffer<std::byte> scratch(stream, bytes);
    const auto product = sparse::function<Product<void>>("cusparseSpMV");
    const auto multiply = [&] {
        handle.call("cusparseSpMV", product, 0, &alpha, matrix, vector_x, &beta, vector_y, real_32, 0, scratch.data());
    };
    multiply(); // The first call loads kernels, which may wait for the device whatever the stream.
    test::delay(stream);
    stream.copy(input, x);
    multiply();
    CHECK(test::download(y) == std::vector{402.25F, 0.25F, 860.25F});
    CHECK_ERROR("mine failed with CUSPARSE_STATUS_INVALID_VALUE (3)", sparse::check(3, "mine"));

    call<int(Descriptor)>("cusparseDestroySpMat", matrix);
    call<int(Descriptor)>("cusparseDestroyDnVec", vector_x);
    call<int(Descriptor)>("cusparseDestroyDnVec", vector_y);
}

TEST_SUITE_END();
