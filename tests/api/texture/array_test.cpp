// CUDA arrays: their shapes, formats and copies.
#include "tests/api/suite.hpp"

#include <latecu/graph.hpp>
#include <latecu/mipmapped_array.hpp>
#include <latecu/sim.hpp>

#include <complex>

using test::download;
using test::iota;

namespace {

struct Float4 {
    float x, y, z, w;
    bool operator==(const Float4&) const = default;
};

struct Float3 {
    float x, y, z;
};

struct Rgba {
    std::uint8_t red, green, blue, alpha;
    bool operator==(const Rgba&) const = default;
};

} // namespace

template <>
struct latecu::TexelTraits<Rgba> {
    static constexpr TexelFormat format{sys::ad_format_unsigned_int8, 4};
};

static_assert(!Texel<Float3> && !Texel<std::array<float, 3>> && !Texel<std::array<double, 4>> && !Texel<int*>);
static_assert(std::is_convertible_v<Array<int>&, ArrayView<const int>> &&
              std::is_convertible_v<Array<int>&, ArrayView<void>>);
static_assert(!std::is_convertible_v<ArrayView<const int>, ArrayView<int>> &&
              !std::is_convertible_v<Array<int>&, ArrayView<float>>);

namespace {

struct Shaped {
    ArrayShape shape;
    Extent extent;
};

const Shaped every_shape[] = {
    {ArrayShape::plain_1d, {37, 1}},     {ArrayShape::plain_2d, {37, 5}},   {ArrayShape::plain_2d, {37, 1}},
    {ArrayShape::plain_3d, {7, 5, 3}},   {ArrayShape::plain_3d, {7, 5, 1}}, {ArrayShape::layered_1d, {37, 1, 4}},
    {ArrayShape::layered_2d, {7, 5, 3}}, {ArrayShape::cubemap, {5, 5, 6}},  {ArrayShape::layered_cubemap, {5, 5, 12}}};

template <class T>
void check_element(ContextRef gpu, const T& a, const T& b, TexelFormat format) {
    const Array<T> array(gpu, {3, 2});
    const sys::ArrayDescriptor native = array.native_descriptor_2d();
    CHECK(TexelFormat{native.Format, native.NumChannels} == format);
    CHECK(format.size() == sizeof(T));
    fill(array, a);
    copy(std::span(&b, 1), array.subview({1, 1}, {1, 1}));
    CHECK((download(array) == std::vector{a, a, a, a, b, a}));
}

/// Runs a copy, and on the simulator checks that one function made it.
template <class Action>
void by_way_of(const char* function, Action action) {
    const auto calls = [&] { return sim::call_count(function); };
    const std::uint64_t before = sim::active() ? calls() : 0;
    action();
    if (sim::active())
        CHECK_MESSAGE(calls() == before + 1, std::string(function));
}

} // namespace

TEST_SUITE_BEGIN("arrays");

GPU_TEST("arrays of every shape hold what is copied in, and the driver describes them as they were made") {
    for (const Shaped& wanted : every_shape) {
        for (const bool surface : {false, true}) {
            CAPTURE(static_cast<int>(wanted.shape));
            const Array<int> array(gpu, wanted.extent, {.shape = wanted.shape, .surface = surface});
            const std::vector<int> values = iota(array.size());
            copy(values, array);
            CHECK(download(array) == values);

            const std::size_t last = array.depth() - 1;
            const std::size_t plane = array.width() * array.height();
            CHECK(download(array.slice(last)) == iota(plane, static_cast<int>(last * plane)));

            const auto borrowed = ArrayView<const int>::from_native(gpu, array.native());
            CHECK(borrowed.descriptor() == array.descriptor());
            CHECK(download(borrowed) == values);
        }
    }
}

GPU_TEST("an array's shape follows from its size unless it is named") {
    const Array<float> line(gpu, 9), plane(gpu, {9, 4}, {.gather = true}), volume(gpu, {9, 4, 2});
    CHECK(line.shape() == ArrayShape::plain_1d);
    CHECK(line.native_descriptor_2d().Width == 9);
    CHECK(line.native_descriptor_2d().Height == 0);
    CHECK(plane.shape() == ArrayShape::plain_2d);
    CHECK(plane.native_descriptor_2d().Height == 4);
    CHECK(plane.native_descriptor().Flags == sys::array3d_texture_gather);
    CHECK(volume.shape() == ArrayShape::plain_3d);
    CHECK(volume.native_descriptor().Depth == 2);
    CHECK_ERROR("use native_descriptor()", volume.native_descriptor_2d());
}

GPU_TEST("arrays take scalar, vector and complex elements") {
    check_element<std::uint8_t>(gpu, 1, 200, {sys::ad_format_unsigned_int8, 1});
    check_element<std::int16_t>(gpu, 1, -300, {sys::ad_format_signed_int16, 1});
    check_element<Half>(gpu, {0x3C00}, {0xC000}, {sys::ad_format_half, 1});
    check_element<double>(gpu, 0.1, -1e300, {sys::ad_format_unsigned_int32, 2});
    check_element<std::array<std::int8_t, 2>>(gpu, {1, 2}, {-3, 4}, {sys::ad_format_signed_int8, 2});
    check_element<Float4>(gpu, {1, 2, 3, 4}, {5, 6, 7, 8}, {sys::ad_format_float, 4});
    check_element<Rgba>(gpu, {1, 2, 3, 4}, {5, 6, 7, 8}, {sys::ad_format_unsigned_int8, 4});
    check_element<std::complex<float>>(gpu, {1, 2}, {3, -4}, {sys::ad_format_float, 2});
    check_element<std::complex<double>>(gpu, {0.1, 2}, {3, -0.4}, {sys::ad_format_unsigned_int32, 4});
}

GPU_TEST("an array's format can be known only at run time") {
    const Array<void> array(gpu, ArrayDescriptor{.format = {sys::ad_format_unsigned_int16, 2}, .extent = {4, 2}});
    CHECK(array.element_size() == 4);
    copy(iota(8), array);
    CHECK(download(array.as<int>()) == iota(8));
    CHECK_ERROR("the texels have 4 bytes, and the element type 8", array.as<double>());
    CHECK_ERROR("elements have 2 bytes", copy(iota<short>(8), array));
    CHECK_ERROR("the texels have 4 bytes", ArrayView<short>::from_native(gpu, array.native()));
    CHECK_ERROR("the texels have 4 bytes", Array<char>(gpu, array.descriptor()));
}

GPU_TEST("1D arrays are copied to and from the host, the device and each other, at offsets") {
    const Array<int> a(gpu, 12), b(gpu, 12);
    const DeviceBuffer<int> device(gpu, 3);
    std::vector<int> host(4);
    fill(a, -1);
    fill(b, -2);
    by_way_of("cuMemcpyHtoA", [&] { copy(iota(6, 10), a.subspan(3, 6)); });
    by_way_of("cuMemcpyAtoH", [&] { copy(a.subspan(1, 4), host); });
    CHECK(host == std::vector{-1, -1, 10, 11});
    by_way_of("cuMemcpyAtoD", [&] { copy(a.subspan(5, 3), device); });
    CHECK(download(device) == std::vector{12, 13, 14});
    by_way_of("cuMemcpyDtoA", [&] { copy(device, b.subspan(9, 3)); });
    by_way_of("cuMemcpyAtoA", [&] { copy(a.subspan(7, 3), b.subspan(1, 3)); });
    CHECK(download(b) == std::vector{-2, 14, 15, -1, -2, -2, -2, -2, -2, 12, 13, 14});
}

GPU_TEST("copies of 1D arrays run in a stream's order") {
    const Array<int> a(gpu, 8), b(gpu, 8);
    const DeviceBuffer<int> device(gpu, 4);
    const PinnedBuffer<int> in(gpu, 4), out(gpu, 6);
    fill(b, -1);
    test::delay(stream);
    stream.enqueue([&] { std::iota(in.begin(), in.end(), 1); });
    by_way_of("cuMemcpyHtoAAsync", [&] { stream.copy(in, a.subspan(2, 4)); });
    stream.copy(a.subspan(2, 4), device);
    stream.copy(device, a.subspan(4, 4));
    stream.copy(a.subspan(2, 5), b.subspan(3, 5));
    by_way_of("cuMemcpyAtoHAsync", [&] { stream.copy(b.subspan(2, 6), out); });
    stream.synchronize();
    CHECK(download(out) == std::vector{-1, 1, 2, 1, 2, 3});
}

GPU_TEST("a part of an array is copied and filled, and the rest is left alone") {
    const Extent whole{7, 6, 5};
    const Extent part{3, 2, 2};
    const Array<int> a(gpu, whole), b(gpu, whole, {.shape = ArrayShape::layered_2d});
    const DeviceBuffer3D<int> pitched(gpu, part);
    const std::vector<int> values = iota(a.size());
    const auto inner = a.subview({1, 1, 1}, {6, 5, 4}).subview({1, 2, 0}, part);
    CHECK(inner.origin() == Offset{2, 3, 1});

    stream.copy(values, a);
    stream.fill(b, -1);
    stream.copy(inner, pitched);
    stream.copy(pitched, b.subview({0, 0, 0}, part));
    stream.copy(inner, b.subview({4, 4, 3}, part));
    stream.fill(b.subview({3, 0, 2}, {3, 5, 1}), 999);
    stream.synchronize();

    std::vector<int> expected(values.size(), -1);
    const auto at = [&](std::size_t x, std::size_t y, std::size_t z) { return (z * 6 + y) * 7 + x; };
    for (std::size_t i = 0; i < inner.size(); ++i) {
        const std::size_t x = i % 3, y = i / 3 % 2, z = i / 6;
        expected[at(x, y, z)] = expected[at(x + 4, y + 4, z + 3)] = values[at(x + 2, y + 3, z + 1)];
    }
    for (std::size_t i = 0; i < 15; ++i)
        expected[at(3 + i % 3, i / 3, 2)] = 999;
    CHECK(download(b) == expected);
    CHECK(download(a.row(2, 1)) == iota(7, 56));
}

GPU_TEST("arrays of every shape are filled, blocking and on a stream") {
    for (const Shaped& wanted : every_shape) {
        CAPTURE(static_cast<int>(wanted.shape));
        const Array<double> array(gpu, wanted.extent, {.shape = wanted.shape});
        fill(array, 0.1);
        CHECK(download(array) == std::vector(array.size(), 0.1));
        test::delay(stream);
        stream.fill(array, 0.3);
        std::vector<double> after(array.size());
        stream.copy(array, after);
        CHECK(after == std::vector(array.size(), 0.3));
    }
}

GPU_TEST("layers and faces are copied to others of the same array") {
    for (const Shaped& wanted : std::span(every_shape).last(4)) {
        CAPTURE(static_cast<int>(wanted.shape));
        const Array<int> array(gpu, wanted.extent, {.shape = wanted.shape});
        const std::size_t plane = array.width() * array.height();
        copy(iota(array.size()), array);
        copy(array.slice(2), array.slice(0));
        CHECK(download(array.slice(0)) == iota(plane, static_cast<int>(2 * plane)));
        test::delay(stream);
        stream.copy(array.slice(1), array.slice(2));
        stream.synchronize();
        CHECK(download(array.slice(2)) == iota(plane, static_cast<int>(plane)));
    }

    // More than goes through the scratch buffer at once.
    const Array<int> large(gpu, {1200, 1200, 6}, {.shape = ArrayShape::layered_2d});
    const Extent half{1200, 1200, 3};
    for (const int layer : {0, 1, 2})
        copy(std::vector{layer + 1}, large.subview({1199, 1199, layer}, {1, 1}));
    copy(large.subview({}, half), large.subview({0, 0, 3}, half));
    CHECK(download(large.subview({1199, 1199, 3}, {1, 1, 3})) == std::vector{1, 2, 3});
}

GPU_TEST("a layer of one level is copied to another layer of the next") {
    const MipmappedArray<int> mipmap(gpu, {4, 4, 3}, 2, {.shape = ArrayShape::layered_2d});
    copy(iota(48), mipmap.level(0));
    fill(mipmap.level(1), -1);
    copy(mipmap.level(0).subview({0, 0, 2}, {2, 2}), mipmap.level(1).slice(1));
    CHECK(download(mipmap.level(1)) == std::vector{-1, -1, -1, -1, 32, 33, 36, 37, -1, -1, -1, -1});
}

GPU_TEST("a copy between the layers of one array is kept out of graphs" * test::supported<Feature::graphs>) {
    const Array<int> array(gpu, {4, 4, 2}, {.shape = ArrayShape::layered_2d});
    CHECK_ERROR("between the layers", Graph(gpu).add_copy({}, array.slice(0), array.slice(1)));
    CHECK_ERROR("between the layers", Graph::capture(stream, [&] { stream.copy(array.slice(0), array.slice(1)); }));
}

GPU_TEST("arrays in two contexts are copied to each other") {
    const Context other = Context::create();
    for (const Shaped& wanted : {every_shape[0], every_shape[3]}) {
        const Array<int> here(gpu, wanted.extent, {.shape = wanted.shape}), there(other, here.descriptor());
        copy(iota(here.size()), here);
        copy(here, there);
        CHECK(download(there) == iota(here.size()));
    }
}

GPU_TEST("an empty array is valid, and copies and fills of it do nothing") {
    const Array<int> none(gpu, 0), flat(gpu, {5, 0});
    CHECK(none);
    CHECK(flat.empty());
    CHECK(flat.native() == nullptr);
    fill(flat, 1);
    stream.copy(std::vector<int>(), none);
    CHECK_ERROR("no elements", none.native_descriptor());
}

GPU_TEST("wrong arrays and views of them are refused") {
    CHECK_ERROR("faces are square", Array<int>(gpu, {4, 5, 6}, {.shape = ArrayShape::cubemap}));
    CHECK_ERROR("depth of six", Array<int>(gpu, {4, 4, 12}, {.shape = ArrayShape::cubemap}));
    CHECK_ERROR("depth of six", Array<int>(gpu, {4, 4, 7}, {.shape = ArrayShape::layered_cubemap}));
    CHECK_ERROR("height of one", Array<int>(gpu, {4, 2}, {.shape = ArrayShape::layered_1d}));
    CHECK_ERROR("depth of one", Array<int>(gpu, {4, 2, 2}, {.shape = ArrayShape::plain_2d}));
    CHECK_ERROR("gathered", Array<int>(gpu, 4, {.gather = true}));
    CHECK_ERROR("negative", Array<int>(gpu, -4));
    CHECK_ERROR("overflows", Array<int>(gpu, {1ULL << 40, 1ULL << 40}));
    CHECK_ERROR("more than the driver can take", Array<char>(gpu, (1ULL << 32) + 4));
    CHECK_ERROR("not 3", Array<void>(gpu, ArrayDescriptor{.format = {sys::ad_format_float, 3}, .extent = {4, 4}}));
    CHECK_ERROR("compressed",
                Array<void>(gpu, ArrayDescriptor{.format = {sys::ad_format_bc1_unorm, 4}, .extent = {4, 4}}));
    CHECK_ERROR("this device takes at most", Array<char>(gpu, {1 << 20, 2}));
    CHECK_ERROR("null", ArrayView<int>::from_native(gpu, nullptr));

    Array<int> array(gpu, {4, 4});
    CHECK_ERROR("reach outside", array.subview({2, 0}, {3, 1}));
    CHECK_ERROR("reach outside", array.slice(1));
    CHECK_ERROR("overlap", copy(array.subview({0, 0}, {2, 2}), array.subview({1, 1}, {2, 2})));
    CHECK_ERROR("the source has 15 elements", copy(iota(15), array));
    array.reset();
    CHECK_ERROR("holds nothing", fill(array, 1));
    CHECK_ERROR("holds nothing", array.native_descriptor());
}

CLEAN_TEST("an array keeps its context alive") {
    Array<int> array(Context::create(), 5);
    const Array<int> moved = std::move(array);
    copy(iota(5), moved);
    CHECK(download(moved) == iota(5));
}

GPU_TEST("each level of a mipmapped array is an array of half the size") {
    CHECK(full_level_count({20, 6}) == 5);
    CHECK(full_level_count({4, 4, 32}) == 6);
    CHECK(full_level_count({4, 4, 32}, ArrayShape::layered_2d) == 3);

    const MipmappedArray<int> mipmap(gpu, {20, 6}, 5);
    const std::vector<Extent> extents{{20, 6}, {10, 3}, {5, 1}, {2, 1}, {1, 1}};
    for (int level = 0; level < 5; ++level)
        copy(iota(mipmap.level(level).size(), 1000 * level), mipmap.level(level));
    const auto borrowed = MipmappedArrayRef<const int>::from_native(gpu, mipmap.native(), 5);
    CHECK(borrowed.descriptor() == mipmap.descriptor());
    for (int level = 0; level < 5; ++level) {
        CHECK(borrowed.level(level).extent() == extents[level]);
        CHECK(download(borrowed.level(level)) == iota(extents[level].width * extents[level].height, 1000 * level));
    }

    CHECK(MipmappedArray<int>(gpu, 16, 3).level(2).extent() == Extent{4, 1});
    CHECK(MipmappedArray<int>(gpu, {8, 8, 4}, 2).level(1).extent() == Extent{4, 4, 2});
    CHECK(MipmappedArray<int>(gpu, {8, 8, 4}, 2, {.shape = ArrayShape::layered_2d}).level(1).extent() ==
          Extent{4, 4, 4});
    CHECK(MipmappedArray<int>(gpu, {8, 8, 6}, 4, {.shape = ArrayShape::cubemap}).level(3).extent() == Extent{1, 1, 6});
}

GPU_TEST("wrong mipmapped arrays and levels are refused") {
    CHECK_ERROR("from 1 to 4 levels, not 5", MipmappedArray<int>(gpu, {8, 8}, 5));
    CHECK_ERROR("from 1 to 4 levels, not 0", MipmappedArray<int>(gpu, {8, 8}, 0));
    CHECK_ERROR("at least one texel", MipmappedArray<int>(gpu, {8, 0}, 1));
    MipmappedArray<int> mipmap(gpu, {8, 8}, 2);
    CHECK_ERROR("no level 2", mipmap.level(2));
    CHECK_ERROR("cuMipmappedArrayGetLevel", MipmappedArrayRef<int>::from_native(gpu, mipmap.native(), 3));
    mipmap.reset();
    CHECK_ERROR("holds nothing", mipmap.level(0));
}

TEST_SUITE_END();
