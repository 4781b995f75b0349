// Views of memory: their parts, shapes and element types.
#include "tests/api/suite.hpp"

#include <array>
#include <limits>

using test::download;
using test::iota;

namespace {

constexpr std::size_t huge = std::numeric_limits<std::size_t>::max();

template <class From, class To>
concept CanCopy = requires(From&& from, To&& to) { copy(std::forward<From>(from), std::forward<To>(to)); };

static_assert(CanCopy<const std::vector<int>&, DeviceBuffer<int>&>);
static_assert(CanCopy<DeviceSpan<const int>, std::span<int>>);
static_assert(CanCopy<int (&)[3], DeviceView2D<void>>);
static_assert(!CanCopy<std::vector<float>&, DeviceBuffer<int>&>);
static_assert(!CanCopy<DeviceBuffer<int>&, const std::vector<int>&>);
static_assert(!CanCopy<DeviceBuffer<int>&, std::vector<int>>);
static_assert(!CanCopy<DeviceBuffer<int>&, DeviceSpan<const int>>);
static_assert(!CanCopy<int*, DeviceBuffer<int>&>);
static_assert(!CanCopy<std::vector<std::string>&, std::vector<std::string>&>);

} // namespace

GPU_TEST("a part of a buffer is a window on the same elements") {
    const DeviceBuffer<int> buffer(gpu, iota(10));
    CHECK(download(buffer.subspan(2, 3)) == std::vector{2, 3, 4});
    CHECK(download(buffer.subspan(8)) == std::vector{8, 9});
    CHECK(download(buffer.first(2)) == std::vector{0, 1});
    CHECK(buffer.subspan(10).empty());
    CHECK(buffer.subspan(4).data() == buffer.data() + 4);
}

GPU_TEST("a view that reaches outside is refused") {
    const DeviceBuffer<int> buffer(gpu, 10);
    CHECK_ERROR("3 elements at (8, 0, 0) reach outside the 10", buffer.subspan(8, 3));
    CHECK_ERROR("reach outside", buffer.subspan(11));
    CHECK_ERROR("reach outside", buffer.subspan(2, huge));
    CHECK_ERROR("reach outside", buffer.subspan(huge, 2));
    CHECK_ERROR("cannot be negative", buffer.subspan(-1, 2));
    CHECK_ERROR("4 x 3 elements need 48 bytes, and there are only 40", buffer.as_2d({4, 3}));
    CHECK_ERROR("a pitch of 4 bytes is less than the 8 bytes of a row", buffer.as_2d({2, 2}, {4}));
    CHECK_ERROR("more than the 2 dimension(s)", buffer.as_2d({2, 2, 2}));
    CHECK_ERROR("overflows", buffer.as_3d({huge / 8, 4, 4}));
    CHECK_ERROR("reach outside", buffer.as_2d({5, 2}).subview({1, 1}, {2, 2}));
    CHECK_ERROR("reach outside", buffer.as_2d({5, 2}).row(2));
    CHECK_ERROR("not a whole number of 16-byte elements", buffer.as<std::array<int, 4>>());
    CHECK_ERROR("a multiple of 8", buffer.subspan(1, 2).as<double>());
    CHECK_ERROR("the pointer to 3 elements is null", DeviceSpan<int>::from_native(gpu, nullptr, 3));
}

GPU_TEST("a pitched buffer has aligned rows for any element size, or none on request") {
    using Rgb = std::array<std::uint8_t, 3>;
    const DeviceBuffer2D<Rgb> image(gpu, {7, 5});
    CHECK(image.pitch() >= 21);
    CHECK(image.pitch() % gpu.device().attribute(sys::device_attribute_texture_pitch_alignment) == 0);
    CHECK(image.size() == 35);
    CHECK(DeviceBuffer2D<Rgb>(gpu, {7, 5}, Padding::none).pitch() == 21);
    CHECK(DeviceBuffer2D<void>(gpu, {7, 5}, ElementSize(100)).pitch() >= 700);
    CHECK(DeviceBuffer2D<int>(gpu, {7, 0}).empty());
}

GPU_TEST("rows, slices and boxes of a volume are where they should be") {
    const DeviceBuffer3D<int> volume(gpu, {4, 3, 2});
    CHECK(volume.slice_pitch() == volume.pitch() * 3);
    copy(iota(24), volume);
    CHECK(download(volume.row(1, 1)) == std::vector{16, 17, 18, 19});
    CHECK(download(volume.slice(1)) == iota(12, 12));
    CHECK(download(volume.subview({1, 1, 0}, {2, 2, 2})) == std::vector{5, 6, 9, 10, 17, 18, 21, 22});

    const auto foreign = DeviceView2D<const int>::from_native(gpu, volume.data(), {2, 2}, {volume.pitch()});
    CHECK(download(foreign) == std::vector{0, 1, 4, 5});
}

TEST_CASE("a host view gives rows to ordinary memory") {
    std::vector<int> pixels = iota(12);
    const HostView2D<int> image(pixels, {3, 3}, {.row = 16});
    CHECK(image(2, 1) == 6);
    CHECK(image.subview({1, 1}, {2, 2})(1, 1) == 10);
    fill(image.row(0), -1);
    CHECK(std::vector(pixels.begin(), pixels.begin() + 5) == std::vector{-1, -1, -1, 3, 4});
    CHECK_ERROR("there are only 48", HostView2D<int>(pixels, {4, 4}));
}

GPU_TEST("a copy between different sizes or shapes is refused") {
    const DeviceBuffer<int> buffer(gpu, 12);
    std::vector<int> values(10);
    CHECK_ERROR("the source has 10 elements and the destination 12", stream.copy(values, buffer));
    CHECK_ERROR("the source has 4 x 3 elements and the destination 3 x 4",
                copy(buffer.as_2d({4, 3}), DeviceBuffer2D<int>(gpu, {3, 4})));
}

GPU_TEST("a copy onto itself is refused, but not one between parts that interleave") {
    const DeviceBuffer<int> buffer(gpu, iota(12));
    const auto image = buffer.as_2d({4, 3});
    CHECK_ERROR("overlap", copy(buffer.first(6), buffer.subspan(5, 6)));
    CHECK_ERROR("overlap", copy(image.subview({0, 0}, {2, 2}), image.subview({1, 1}, {2, 2})));
    copy(image.subview({0, 0}, {2, 3}), image.subview({2, 0}, {2, 3}));
    CHECK(download(buffer) == std::vector{0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9});
}

GPU_TEST("rows may be further apart than the driver's functions allow") {
    constexpr std::size_t pitch = std::size_t{1} << 31;
    const DeviceBuffer<char> buffer(gpu, pitch + 2);
    const auto rows = buffer.as_2d({2, 2}, {pitch});
    fill(rows, 'x');
    copy(std::array{'a', 'b'}, rows.subview({1, 0}, {1, 2}));
    CHECK(download(rows) == std::vector{'x', 'a', 'x', 'b'});
}
