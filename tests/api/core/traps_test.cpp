// Mistakes that are easy to make. Those that the compiler catches are in tests/headers.
#include "tests/api/suite.hpp"

#include <latecu/graph.hpp>

#include <cmath>
#include <limits>

using test::download;

GPU_TEST("a kernel takes an integer constant that fits its parameter") {
    constexpr long long factor = -3;
    const DeviceBuffer<int> buffer(stream, {1, 2, 3});
    stream.launch(test::scale_kernel(gpu), cover(3), buffer, buffer, factor, 2);
    CHECK(download(buffer) == std::vector{-3, -6, 3});
}

GPU_TEST("a fill refuses a number that its elements cannot hold") {
    const DeviceBuffer<std::uint8_t> bytes(stream, {7});
    CHECK_ERROR("these elements of 1 byte(s) cannot hold 1000", fill(bytes, 1000));
    CHECK_ERROR("cannot hold 256", stream.fill(bytes, 256U));
    CHECK_ERROR("cannot hold -129", Graph(gpu).add_fill({}, bytes, -129));
    CHECK_ERROR("cannot hold 0.5", fill(bytes, 0.5));
    CHECK_ERROR("cannot hold 256", fill(bytes, 256.0F));
    CHECK_ERROR("cannot hold", fill(bytes, std::nan("")));
    CHECK_ERROR("cannot hold", fill(DeviceBuffer<std::int64_t>(stream, 1), 0x1p63));
    CHECK_ERROR("cannot hold 1e+300", fill(DeviceBuffer<float>(stream, 1), 1e300));
    CHECK(download(bytes).front() == 7);
}

GPU_TEST("a fill takes all ones with either sign, and rounds a fraction") {
    const auto filled = [&]<class T>(T /*like*/, auto value) {
        const DeviceBuffer<T> buffer(stream, 1);
        fill(buffer, value);
        return download(buffer).front();
    };
    CHECK(filled(0U, -1) == 0xFFFFFFFF);
    CHECK(filled(std::int8_t{}, 0xFF) == -1);
    CHECK(filled(0, -2.0) == -2);
    CHECK(filled(0.0F, 0.1) == 0.1F);
    CHECK(std::isinf(filled(0.0F, std::numeric_limits<double>::infinity())));
}
