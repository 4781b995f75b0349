// Device buffers, plain, stream-ordered and pitched.
#include "tests/api/suite.hpp"

#include <latecu/sim.hpp>

#include <array>
#include <limits>

using test::download;
using test::iota;

namespace {

template <class T>
concept TakesBracedCount = requires(ContextRef context) { DeviceBuffer<T>(context, {5}); };

struct Opaque {
    explicit Opaque(const char* /*name*/) {}
};

static_assert(!TakesBracedCount<Opaque>);
static_assert(!std::is_copy_constructible_v<DeviceBuffer<int>>);
static_assert(std::is_nothrow_move_assignable_v<DeviceBuffer<int>>);
static_assert(std::is_convertible_v<DeviceBuffer<int>&, DeviceSpan<const int>>);
static_assert(!std::is_convertible_v<DeviceSpan<const int>, DeviceSpan<int>>);
static_assert(!std::is_convertible_v<DeviceBuffer<int>&, DeviceSpan<float>>);
static_assert(!std::is_convertible_v<DeviceBuffer<int>&, std::span<int>>);
static_assert(!std::is_constructible_v<DeviceBuffer<float>, ContextRef, std::vector<int>&>);
static_assert(!std::is_constructible_v<DeviceBuffer<int>, ContextRef, int*>);

} // namespace

GPU_TEST("both kinds of buffer hold what they were made from") {
    const auto values = iota(1000);
    CHECK(download(DeviceBuffer<int>(gpu, values)) == values);
    CHECK(download(DeviceBuffer<int>(stream, values)) == values);

    const DeviceBuffer<int> original(stream, values);
    const DeviceBuffer<int> duplicate(stream, original);
    CHECK(duplicate.data() != original.data());
    CHECK(duplicate.size_bytes() == 4000);
    CHECK(download(duplicate) == values);
}

GPU_TEST("a braced list is a buffer's contents, and a negative number is no count") {
    CHECK(download(DeviceBuffer<int>(gpu, {5})) == std::vector{5});
    CHECK(download(DeviceBuffer<int>(stream, {5, 6})) == std::vector{5, 6});
    CHECK_ERROR("cannot be negative, but this one is -1", DeviceBuffer<int>(gpu, -1));
}

GPU_TEST("an empty buffer is valid, and copying it does nothing") {
    std::vector<int> none;
    for (const auto& buffer : {DeviceBuffer<int>(gpu, 0), DeviceBuffer<int>(stream, none)}) {
        CHECK(buffer);
        CHECK(buffer.empty());
        CHECK(buffer.data() == nullptr);
        CHECK(buffer.context() == gpu);
        CHECK_NOTHROW(stream.copy(buffer, none));
        CHECK_NOTHROW(copy(none, buffer));
        CHECK_NOTHROW(fill(buffer, 1));
    }
}

GPU_TEST("a size that overflows is refused, and one that is too large names the amounts") {
    CHECK_ERROR("overflows", DeviceBuffer<double>(gpu, std::numeric_limits<std::size_t>::max() / 4));
    constexpr std::size_t four_tebibytes = std::size_t{1} << 42;
    CHECK_ERROR("The request was for 4.0 TiB, and the device has", DeviceBuffer<char>(gpu, four_tebibytes));
    CHECK(test::code_of([&] { DeviceBuffer<char>(stream, four_tebibytes); }) == sys::error_out_of_memory);
    CHECK(download(DeviceBuffer<int>(stream, {1})) == std::vector{1});
}

GPU_TEST("a buffer above 4 GiB has the right size, and its far end is its own" * test::any_gpu) {
    constexpr std::size_t four_gibibytes = std::size_t{1} << 32;
    const DeviceBuffer<char> buffer(gpu, four_gibibytes + 64);
    CHECK(buffer.size() == four_gibibytes + 64);
    if (!sim::active()) { // The simulator would need that much host memory.
        fill(buffer, 'z');
        CHECK(download(buffer.subspan(four_gibibytes + 60)) == std::vector<char>(4, 'z'));
    }
    fill(buffer.first(64), 'a');
    fill(buffer.subspan(four_gibibytes), 'b');
    CHECK(download(buffer.first(64)) == std::vector<char>(64, 'a'));
    CHECK(download(buffer.subspan(four_gibibytes)) == std::vector<char>(64, 'b'));
}

GPU_TEST("elements may have a size that is known only at run time") {
    using Triple = std::array<int, 3>;
    const DeviceBuffer<void> buffer(stream, 4, ElementSize(12));
    CHECK(buffer.element_size() == 12);
    stream.fill(buffer, Triple{1, 2, 3});
    stream.fill(buffer.subspan(3), Triple{7, 8, 9});
    CHECK(download(buffer.as<int>()) == std::vector{1, 2, 3, 1, 2, 3, 1, 2, 3, 7, 8, 9});

    std::vector<int> ints(4);
    CHECK_ERROR("the source's elements have 12 bytes and the destination's 4", copy(buffer, ints));
    CHECK_ERROR("the value has 4 bytes and the elements 12", fill(buffer, 1));
    CHECK_ERROR("at least one byte", DeviceBuffer<void>(gpu, 1, ElementSize(0)));
}

template <class Value>
concept CanFillUntyped = requires(DeviceSpan<void> memory, Value value) { fill(memory, value); };

static_assert(CanFillUntyped<std::array<float, 4>> && !CanFillUntyped<std::span<float>>);

GPU_TEST("such elements are filled with a span of bytes, even one that has their size itself") {
    const std::vector<int> value = test::iota(sizeof(std::span<const std::byte>) / sizeof(int));
    const auto bytes = std::as_bytes(std::span(value));
    const DeviceBuffer<void> buffer(stream, 3, ElementSize(bytes.size()));
    stream.fill(buffer, bytes);
    CHECK(test::download(buffer.subspan(2).as<int>()) == value);
    CHECK_ERROR("the value has 3 bytes", fill(buffer, bytes.first(3)));
}

GPU_TEST("a blocking copy first waits for a buffer's own stream") {
    const DeviceBuffer<int> buffer(stream, iota(8));
    test::delay(stream);
    stream.fill(buffer, 9);
    CHECK(download(buffer.subspan(2, 2)) == std::vector{9, 9});
}

GPU_TEST("a released pointer is the caller's to free") {
    DeviceBuffer<int> buffer(gpu, {1, 2});
    int* const pointer = buffer.release();
    CHECK_FALSE(buffer);
    CHECK(download(DeviceSpan<int>::from_native(gpu, pointer, 2)) == std::vector{1, 2});
    const ContextScope scope(gpu);
    CHECK(driver().MemFree_v2(reinterpret_cast<sys::Deviceptr>(pointer)) == sys::success);
}
