// Textures and surfaces, as objects and as references.
#include "tests/api/texture/textures.hpp"
#include "textures_ptx.h"

#include <latecu/managed_buffer.hpp>
#include <latecu/sim.hpp>
#include <latecu/texture_reference.hpp>

#include <bit>

using doctest::Approx;
using test::download;
using test::Geometry;
using test::iota;

using Channels = std::array<float, 4>;

test::Textures::Textures() {
    kernels = Module(gpu, textures_ptx);
}

Channels test::Textures::sample(TextureRef texture, Geometry geometry, At at) const {
    const DeviceBuffer<Channels> out(stream, 1);
    stream.launch(kernels.kernel<sys::TexObject, Channels*, Geometry, float, float, float, unsigned, float>("sample"),
                  {}, texture, out, geometry, at.x, at.y, at.z, at.layer, at.level);
    return download(out)[0];
}

void test::Textures::add(SurfaceRef surface, int x, int y, int amount) const {
    stream.launch(kernels.kernel<sys::SurfObject, int, int, int>("add_to_surface"), {}, surface, x, y, amount);
    stream.synchronize();
}

namespace {

struct Fixture : test::Textures {
    /// An array that holds 0, 1, 2, ...
    Array<float> counting(Extent extent, ArrayShape shape = ArrayShape::automatic) const {
        Array<float> array(gpu, extent, {.shape = shape});
        copy(iota<float>(array.size()), array);
        return array;
    }

    /// Three levels that hold 0, 10 and 20 throughout.
    MipmappedArray<float> steps() const {
        MipmappedArray<float> mipmap(gpu, {8, 8}, 3);
        for (const int level : {0, 1, 2})
            fill(mipmap.level(level), 10 * level);
        return mipmap;
    }

    template <class T>
    Channels read_one(const T& texel, const TextureOptions& options = {}) const {
        const Array<T> array(gpu, {1, 1});
        fill(array, texel);
        return sample(Texture(array, options), Geometry::plane, {0.5F, 0.5F});
    }

    float sample_picture(float x, float y, float level = 0) const {
        const DeviceBuffer<float> out(stream, 1);
        stream.launch(kernels.kernel<float*, float, float, float>("sample_picture"), {}, out, x, y, level);
        return download(out)[0];
    }
};

const TextureOptions unusual{.addressing = {Addressing::mirror, Addressing::border, Addressing::wrap},
                             .filter = Filter::linear,
                             .normalized_coordinates = true,
                             .normalized_values = true,
                             .srgb = true,
                             .border_color = {0.25F, 0.5F, 0.75F, 1},
                             .level_filter = Filter::linear,
                             .level_bias = 0.5F,
                             .min_level = 1,
                             .max_level = 2,
                             .max_anisotropy = 4};

using Bytes4 = std::array<std::uint8_t, 4>;

} // namespace

#define TEXTURE_TEST(...) TEST_CASE_FIXTURE(Fixture, __VA_ARGS__)

TEST_SUITE_BEGIN("textures");

TEXTURE_TEST("a texture reads an array of any shape, and keeps it alive") {
    const auto read = [&](Extent extent, ArrayShape shape, Geometry geometry, test::At at) {
        const Texture texture(counting(extent, shape));
        return sample(texture, geometry, at)[0];
    };
    CHECK(read({8, 1}, ArrayShape::plain_1d, Geometry::line, {5.5F}) == 5);
    CHECK(read({4, 3}, ArrayShape::plain_2d, Geometry::plane, {1.5F, 2.5F}) == 9);
    CHECK(read({4, 3, 2}, ArrayShape::plain_3d, Geometry::volume, {1.5F, 2.5F, 1.5F}) == 21);
    CHECK(read({8, 1, 3}, ArrayShape::layered_1d, Geometry::layered_line, {.x = 5.5F, .layer = 2}) == 21);
    CHECK(read({4, 3, 2}, ArrayShape::layered_2d, Geometry::layered_plane, {.x = 3.5F, .y = 0.5F, .layer = 1}) == 15);
    CHECK(read({1, 1, 6}, ArrayShape::cubemap, Geometry::cube, {.x = 1}) == 0);
    CHECK(read({1, 1, 6}, ArrayShape::cubemap, Geometry::cube, {.y = -1}) == 3);
    CHECK(read({1, 1, 12}, ArrayShape::layered_cubemap, Geometry::layered_cube, {.z = 1, .layer = 1}) == 10);
}

GPU_TEST("the most texels of linear memory depends on their format") {
    const TexelFormat format = texel_format<std::uint8_t>;
    std::size_t most = 0;
    REQUIRE(driver().DeviceGetTexture1DLinearMaxWidth(&most, format.channel, format.channels, gpu.device().native()) ==
            sys::success);
    // A source is only checked, so the memory need not be there.
    const DeviceBuffer<std::uint8_t> start(gpu, 1);
    CHECK_NOTHROW(TextureSource(DeviceSpan<std::uint8_t>::from_native(gpu, start.data(), most)));
    CHECK_ERROR("reads at most", TextureSource(DeviceSpan<std::uint8_t>::from_native(gpu, start.data(), most + 1)));
}

TEXTURE_TEST("a texture reads linear, managed and pitched memory") {
    const Texture linear(DeviceBuffer<float>(stream, iota<float>(100)));
    CHECK(sample(linear, Geometry::by_index, {42})[0] == 42);
    CHECK(linear.native_source().res.linear.sizeInBytes == 400);

    const DeviceBuffer2D<float> pitched(gpu, {5, 4});
    copy(iota<float>(20), pitched);
    CHECK(red(Texture(pitched), {3.5F, 2.5F}) == 13);
    CHECK(red(Texture(pitched.subview({0, 0}, {2, 2})), {3.5F, 2.5F}) == 6);

    const DeviceBuffer<void> untyped(gpu, 4, ElementSize(4));
    fill(untyped, 2.5F);
    CHECK(sample(Texture({untyped, texel_format<float>}), Geometry::by_index, {3})[0] == 2.5F);

    if (gpu.device().supports(Feature::managed_memory)) {
        const ManagedBuffer<float> managed(gpu, 4);
        copy(iota<float>(4, 7), managed);
        CHECK(sample(Texture(managed), Geometry::by_index, {2})[0] == 9);
    }
}

TEXTURE_TEST("addressing decides what lies outside a texture, in each dimension") {
    const Array<float> array = counting({4, 2});
    const auto outside = [&](AddressModes modes, test::At at) {
        return red(Texture(array, {.addressing = modes, .normalized_coordinates = true, .border_color = {-7}}), at);
    };
    const test::At past_right{1.375F, 0.25F};
    CHECK(outside(Addressing::clamp, past_right) == 3);
    CHECK(outside(Addressing::wrap, past_right) == 1);
    CHECK(outside(Addressing::mirror, past_right) == 2);
    CHECK(outside(Addressing::border, past_right) == -7);
    CHECK(outside({Addressing::wrap, Addressing::clamp}, {1.375F, 1.25F}) == 5);
    CHECK(red(Texture(array, {.addressing = Addressing::border}), {4.5F, 1.5F}) == 0);
}

TEXTURE_TEST("a linear filter blends texels, and levels") {
    CHECK(red(Texture(counting({4, 2}), {.filter = Filter::linear}), {1.75F, 1.0F}) == 3.25F);

    const MipmappedArray<float> mipmap = steps();
    const auto at_level = [&](float level, TextureOptions options) {
        options.normalized_coordinates = true;
        return red(Texture(mipmap, options), {.x = 0.5F, .y = 0.5F, .level = level});
    };
    CHECK(at_level(2, {}) == 20);
    CHECK(at_level(1.25F, {}) == 10);
    CHECK(at_level(1.5F, {.level_filter = Filter::linear}) == 15);
    CHECK(at_level(2, {.max_level = 1}) == 10);
    CHECK(at_level(0, {.min_level = 1}) == 10);
}

TEXTURE_TEST("a texture gives integers as they are, or normalized") {
    using Words = std::array<int, 4>;
    CHECK(std::bit_cast<Words>(read_one(Bytes4{0, 51, 128, 255})) == Words{0, 51, 128, 255});
    CHECK(std::bit_cast<Words>(read_one<std::int16_t>(-300))[0] == -300);
    CHECK(read_one(Bytes4{0, 51, 128, 255}, {.normalized_values = true})[1] == Approx(0.2));
    CHECK(read_one<std::int8_t>(-127, {.normalized_values = true})[0] == -1);
    CHECK(read_one(Bytes4{0, 51, 128, 255}, {.normalized_values = true, .srgb = true})[2] ==
          Approx(0.216).epsilon(0.005));
    CHECK(read_one(Half{0xC100})[0] == -2.5F);
    CHECK(std::bit_cast<std::array<double, 2>>(read_one(std::array{0.1, -3e200})) == std::array{0.1, -3e200});
}

TEXTURE_TEST("a texture's options and source are read back from the driver") {
    const MipmappedArray<Bytes4> mipmap(gpu, {8, 8}, 3);
    const Texture texture(mipmap, unusual);
    const TextureRef borrowed = TextureRef::from_native(gpu, texture.native());
    TextureOptions options = borrowed.options();
    options.border_color = unusual.border_color; // The driver uses it, but does not give it back.
    CHECK(options == unusual);
    CHECK(borrowed.native_source().res.mipmap.hMipmappedArray == mipmap.native());
    CHECK(Texture(mipmap.level(1)).options() == TextureOptions{});
    CHECK(Texture(counting({2, 2, 6}, ArrayShape::cubemap), {.seamless = true}).options().seamless);
}

TEXTURE_TEST("sources and options that a texture would misread are refused") {
    const Array<float> floats(gpu, {4, 4});
    const Array<int> integers(gpu, {4, 4});
    const DeviceBuffer<float> linear(gpu, 1000);
    CHECK_ERROR("whole array", Texture(floats.row(0)));
    CHECK_ERROR("no elements", Texture(Array<float>(gpu, 0)));
    CHECK_ERROR("no elements", Texture(linear.first(0)));
    CHECK_ERROR("holds nothing", Texture(Array<float>()));
    CHECK_ERROR("holds nothing", Texture(DeviceBuffer<float>()));
    CHECK_ERROR("holds nothing", Texture(MipmappedArray<float>()));
    CHECK_ERROR("the address must be a multiple", Texture(linear.subspan(1)));
    CHECK_ERROR("the pitch must be a multiple", Texture(linear.as_2d({5, 5})));
    CHECK_ERROR("reads at most", Texture(DeviceSpan<float>::from_native(gpu, linear.data(), 1ULL << 32)));
    CHECK_ERROR("the texels have 2 bytes", Texture({linear, texel_format<Half>}));
    CHECK_ERROR("fetched by index", Texture(linear, {.filter = Filter::linear}));
    CHECK_ERROR("need normalized_coordinates", Texture(floats, {.addressing = Addressing::wrap}));
    CHECK_ERROR("needs normalized_coordinates", Texture(steps()));
    CHECK_ERROR("a linear filter needs", Texture(integers, {.filter = Filter::linear}));
    CHECK_ERROR("32-bit", Texture(integers, {.normalized_values = true}));
    CHECK_ERROR("srgb needs", Texture(floats, {.srgb = true}));
    CHECK_ERROR("only a cubemap", Texture(floats, {.seamless = true}));
    CHECK_ERROR("min_level", Texture(floats, {.min_level = 3, .max_level = 2}));
    CHECK_ERROR("max_anisotropy", Texture(floats, {.max_anisotropy = 17}));
    CHECK_ERROR("the texture holds nothing", red(Texture(), {}));
}

TEXTURE_TEST("a kernel reads and writes an array, or a level, through a surface") {
    Array<int> array(gpu, {3, 2}, {.surface = true});
    copy(iota(6), array);
    const Surface surface(array);
    array.reset();
    add(SurfaceRef::from_native(gpu, surface.native()), 1, 1, 100);
    CHECK(download(surface.array().as<int>()) == std::vector{0, 1, 2, 3, 104, 5});

    const MipmappedArray<int> mipmap(gpu, {4, 4}, 2, {.surface = true});
    fill(mipmap.level(1), 1);
    add(Surface(mipmap.level(1)), 0, 1, 6);
    CHECK(download(mipmap.level(1)) == std::vector{1, 1, 7, 1});

    CHECK_ERROR("{.surface = true}", Surface(Array<int>(gpu, {3, 2})));
    CHECK_ERROR("whole array", Surface(surface.array().row(1)));
    CHECK_ERROR("the surface holds nothing", add(Surface(), 0, 0, 0));
}

TEXTURE_TEST("a texture is destroyed in its own context, where another has the same number") {
    const Texture here(counting({4, 3}));
    {
        const ContextScope scope(gpu);
        const Texture there(Array<float>(Context::create(), {4, 3}));
    }
    CHECK(red(here, {1.5F, 2.5F}) == 9);
}

TEXTURE_TEST("a module's texture reference is bound to arrays and pitched memory, and keeps them alive") {
    const TextureReference picture(kernels, "picture");
    CHECK_FALSE(picture.array());
    CHECK(picture.address() == nullptr);

    picture.bind(counting({4, 2}), {.filter = Filter::linear});
    CHECK(sample_picture(1.75F, 1.0F) == 3.25F);
    CHECK(download(picture.array().as<const float>()) == iota<float>(8));
    CHECK(picture.address() == nullptr);

    const DeviceBuffer2D<float> pitched(gpu, {4, 2});
    copy(iota<float>(8, 50), pitched);
    picture.bind(pitched, {.addressing = Addressing::wrap, .normalized_coordinates = true});
    CHECK(sample_picture(1.375F, 0.75F) == 55);
    CHECK(picture.address() == pitched.data());
    CHECK_FALSE(picture.array());

    const MipmappedArray<float> mipmap = steps();
    picture.bind(mipmap, {.normalized_coordinates = true});
    CHECK(sample_picture(0.5F, 0.5F, 2) == 20);
    CHECK(picture.native_mipmapped_array() == mipmap.native());
}

TEXTURE_TEST("a module's texture reference is bound to linear memory") {
    const DeviceBuffer<std::int16_t> table(gpu, iota<std::int16_t>(50, -20));
    const DeviceBuffer<int> out(stream, 1);
    const TextureReference reference(kernels, "table");
    TextureReference::from_native(gpu, reference.native()).bind(table);
    stream.launch(kernels.kernel<int*, int>("fetch_table"), {}, out, 7);
    CHECK(download(out)[0] == -13);
    CHECK(reference.address() == table.data());
    CHECK(reference.format() == texel_format<std::int16_t>);
    CHECK(reference.flags() == sys::trsf_read_as_integer);
}

TEXTURE_TEST("a created texture reference gives back its array, modes and flags") {
    const Array<Bytes4> array(gpu, {8, 8});
    const TextureReference reference = TextureReference::create(gpu);
    reference.bind(array, unusual);
    CHECK(reference.array().native() == array.native());
    CHECK(reference.format() == texel_format<Bytes4>);
    CHECK(reference.options() == unusual);
    CHECK(reference.flags() == (sys::trsf_normalized_coordinates | sys::trsf_srgb));
    reference.bind(array);
    CHECK(reference.options() == TextureOptions{});
}

TEXTURE_TEST("a kernel writes an array through its module's surface reference") {
    const auto store = kernels.kernel<int, int, int>("store_to_canvas");
    const SurfaceReference canvas(kernels, "canvas");
    CHECK_FALSE(canvas.array());
    canvas.bind(Array<int>(gpu, {2, 2}, {.surface = true}));
    const ArrayView<int> array = SurfaceReference::from_native(gpu, canvas.native()).array().as<int>();
    stream.fill(array, 0);
    stream.launch(store, {}, 0, 1, 9);
    stream.synchronize();
    CHECK(download(array) == std::vector{0, 0, 9, 0});
}

TEXTURE_TEST("references keep their module alive, and refuse what they cannot bind") {
    CHECK_ERROR("no texture reference named \"canvas\"", TextureReference(kernels, "canvas"));
    CHECK_ERROR("no surface reference named \"absent\"", SurfaceReference(kernels, "absent"));
    const TextureReference picture(kernels, "picture");
    const SurfaceReference canvas(kernels, "canvas");
    kernels.reset();
    const Array<float> array(gpu, {2, 2});
    picture.bind(array);
    CHECK_ERROR("different contexts", picture.bind(Array<float>(Context::create(), {2, 2})));
    CHECK(picture.array().native() == array.native());
    CHECK_ERROR("{.surface = true}", canvas.bind(array));
    CHECK_ERROR("holds nothing", TextureReference().bind(array));
    CHECK_ERROR("null", TextureReference::from_native(gpu, nullptr));
}

TEST_SUITE_END();
