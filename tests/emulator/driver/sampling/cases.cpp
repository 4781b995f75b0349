// The families of cases. Changing one changes its answers, which then have to be recorded again on a GPU.
//
// Numbers are drawn one to a statement, and computed with single correctly rounded operations, so that every platform
// makes the same cases.
#include "cases.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sampling {
namespace {

using differential::Random;
using enum Geometry;

constexpr std::size_t exact_threads = 64, bounded_threads = 12;

constexpr sys::ArrayFormat formats[] = {sys::ad_format_unsigned_int8,  sys::ad_format_unsigned_int16,
                                        sys::ad_format_unsigned_int32, sys::ad_format_signed_int8,
                                        sys::ad_format_signed_int16,   sys::ad_format_signed_int32,
                                        sys::ad_format_half,           sys::ad_format_float};

// Numbers.

std::uint32_t bits_of(float x) {
    return std::bit_cast<std::uint32_t>(x);
}

int integer_in(Random& random, int least, int most) {
    return least + static_cast<int>(random.below(static_cast<std::size_t>(most - least) + 1));
}

float real_in(Random& random, int least, int most) {
    constexpr std::int64_t steps = 1 << 30;
    const auto step = static_cast<std::int64_t>(random.bits() % static_cast<std::uint64_t>((most - least) * steps));
    return static_cast<float>(least * steps + step) / static_cast<float>(steps);
}

/// Of either sign, with an exponent in a range.
float scattered(Random& random, int least_exponent, int most_exponent) {
    const auto exponent = static_cast<std::uint32_t>(127 + integer_in(random, least_exponent, most_exponent));
    return std::bit_cast<float>((static_cast<std::uint32_t>(random.bits()) & 0x807FFFFF) | exponent << 23);
}

/// Zeros, subnormal numbers, the ends of the range, infinities, NaNs, and numbers around 1.
std::uint32_t special_float(Random& random) {
    const std::uint32_t size =
        random.pick({0U, 0U, 1U, 0x400000U, 0x800000U, 0xC00001U, 0x3000000U, 0x3F7FFFFFU, 0x3F800000U, 0x3F800001U,
                     0x7F7FFFFFU, 0x7F800000U, 0x7F800123U, 0x7FC00000U});
    return size | random.below(2) << 31;
}

std::uint32_t special_half(Random& random) {
    const std::uint32_t size =
        random.pick({0U, 0U, 1U, 0x155U, 0x400U, 0x601U, 0x3C00U, 0x7BFFU, 0x7C00U, 0x7C01U, 0x7E00U});
    return size | random.below(2) << 15;
}

/// Mostly the number that is given, and now and then a special or a huge one.
std::uint32_t or_odd(Random& random, float usual) {
    if (!random.one_in(12))
        return bits_of(usual);
    return random.one_in(2) ? special_float(random) : bits_of(scattered(random, -12, 40));
}

// Images.

bool is_cube(Geometry geometry) {
    return geometry == cube || geometry == acube;
}

std::size_t channel_bytes(sys::ArrayFormat format) {
    if (format >= sys::ad_format_unorm_int8x1) // Three formats of 8 bits and three of 16, unsigned and then signed.
        return 1 + static_cast<std::size_t>(format - sys::ad_format_unorm_int8x1) / 3 % 2;
    if (format == sys::ad_format_unsigned_int8 || format == sys::ad_format_signed_int8)
        return 1;
    const bool is_short = format == sys::ad_format_unsigned_int16 || format == sys::ad_format_signed_int16;
    return is_short || format == sys::ad_format_half ? 2 : 4;
}

enum class Texels { any, special, from_0_to_1 };

std::uint32_t channel_value(Random& random, sys::ArrayFormat format, Texels kind) {
    if (format == sys::ad_format_float)
        return kind == Texels::special
                   ? special_float(random)
                   : bits_of(kind == Texels::any ? scattered(random, -9, 9) : real_in(random, 0, 1));
    if (format == sys::ad_format_half)
        return kind == Texels::special ? special_half(random) : random.below(0x10000) & (0xFFFF ^ 0x400);
    return static_cast<std::uint32_t>(random.bits());
}

void fill(Random& random, Case& made, std::size_t level_count, Texels kind) {
    const std::size_t size = channel_bytes(made.shape.Format);
    for (std::size_t level = 0; level < level_count; ++level) {
        const auto [width, height, depth] = extent(made.shape, level);
        std::vector<std::uint8_t>& bytes = made.levels.emplace_back();
        for (std::size_t i = 0; i < width * height * depth * made.shape.NumChannels; ++i) {
            const std::uint32_t value = channel_value(random, made.shape.Format, kind);
            for (std::size_t byte = 0; byte < size; ++byte)
                bytes.push_back(static_cast<std::uint8_t>(value >> 8 * byte));
        }
    }
}

Case shaped(Random& random, Geometry geometry, int longest_side) {
    const auto side = [&] { return static_cast<std::size_t>(integer_in(random, 1, longest_side)); };
    Case made;
    made.instruction.geometry = geometry;
    sys::Array3dDescriptor& shape = made.shape;
    const bool is_layered = geometry == a1d || geometry == a2d || geometry == acube;
    shape.Width = side();
    shape.Height = geometry == d1 || geometry == a1d ? 0 : is_cube(geometry) ? shape.Width : side();
    shape.Depth = geometry == d3 ? side() : is_layered ? 1 + random.below(3) : geometry == cube;
    shape.Depth *= is_cube(geometry) ? 6 : 1;
    shape.Flags = (is_layered ? sys::array3d_layered : 0) | (is_cube(geometry) ? sys::array3d_cubemap : 0);
    shape.Format = random.pick(formats);
    shape.NumChannels = random.pick({1U, 2U, 4U});
    return made;
}

void choose_settings(Random& random, Case& made) {
    sys::TextureDesc& settings = made.settings;
    for (sys::AddressMode& mode : settings.addressMode)
        mode = static_cast<sys::AddressMode>(random.below(4));
    settings.filterMode = random.one_in(3) ? sys::tr_filter_mode_point : sys::tr_filter_mode_linear;
    settings.mipmapFilterMode = static_cast<sys::FilterMode>(random.below(2));
    settings.flags |= random.one_in(2) ? sys::trsf_normalized_coordinates : 0;
    settings.flags |= random.one_in(5) ? sys::trsf_read_as_integer : 0;
    settings.flags |= random.one_in(4) ? sys::trsf_srgb : 0;
    settings.flags |= random.one_in(3) ? sys::trsf_disable_trilinear_optimization : 0;
    settings.flags |= random.one_in(is_cube(made.instruction.geometry) ? 2 : 100) ? sys::trsf_seamless_cubemap : 0;
    settings.mipmapLevelBias = random.one_in(2) ? 0 : std::bit_cast<float>(or_odd(random, real_in(random, -1, 1)));
    settings.minMipmapLevelClamp = random.one_in(3) ? real_in(random, -1, 2) : 0;
    settings.maxMipmapLevelClamp = random.one_in(3) ? real_in(random, 0, 4) : 99;
    for (float& channel : settings.borderColor)
        channel = std::bit_cast<float>(or_odd(random, real_in(random, -1, 1)));
}

/// A texture of any format and with any settings, which has no operands yet.
Case any_texture(Random& random, Geometry geometry, bool has_levels, int longest_side = 11) {
    Case made = shaped(random, geometry, longest_side);
    choose_settings(random, made);
    std::size_t level_count = 1;
    if (has_levels) {
        made.resource = sys::resource_type_mipmapped_array;
        const auto& shape = made.shape;
        const std::size_t most =
            std::bit_width(std::max({shape.Width, shape.Height, geometry == d3 ? shape.Depth : 0}));
        level_count = random.one_in(4) ? 1 + random.below(most) : most;
    } else if (geometry == d2 && random.one_in(2)) {
        made.resource = sys::resource_type_pitch2d;
    }
    fill(random, made, level_count, random.one_in(6) ? Texels::special : Texels::any);
    made.operands.resize(exact_threads);
    return made;
}

/// Turns it into a texture whose results change little when a weight or a level does.
void make_continuous(Random& random, Case& made) {
    made.shape.Format = sys::ad_format_float;
    made.shape.NumChannels = 1;
    made.settings.filterMode = made.settings.mipmapFilterMode = sys::tr_filter_mode_linear;
    made.settings.borderColor[0] = 0.5;
    if (!is_cube(made.instruction.geometry))
        made.settings.flags &= ~unsigned{sys::trsf_seamless_cubemap};
    const std::size_t level_count = made.levels.size();
    made.levels.clear();
    fill(random, made, level_count, Texels::from_0_to_1);
    made.operands.resize(bounded_threads);
}

// Operands.

/// How far the coordinates along an axis run.
int span_of(const Case& made, std::size_t axis) {
    const bool is_normalized = (made.settings.flags & sys::trsf_normalized_coordinates) || made.levels.size() > 1;
    return is_normalized ? 1 : static_cast<int>(extent(made.shape, 0)[axis]);
}

/// Its longest component is a power of two, whose reciprocal a GPU gets exactly.
void aim_exactly(Random& random, Operands& operands) {
    const auto length = std::bit_cast<float>(bits_of(scattered(random, -3, 3)) & 0xFF800000);
    for (std::uint32_t& component : operands.at)
        component = bits_of(length * (random.one_in(8) ? random.pick({-1.0F, 0.0F, 1.0F}) : real_in(random, -1, 1)));
    const unsigned major = random.below(3);
    operands.at[major] = bits_of(length);
    if (random.one_in(16))
        for (std::uint32_t& component : operands.at)
            component =
                random.pick({0U, 0x80000000U, 1U, 0x3F800000U, 0xBF800000U, 0x7F000000U, 0xFF800000U, 0x7FC00000U});
}

void place(Random& random, Case& made) {
    Instruction& instruction = made.instruction;
    instruction.has_offset = !is_cube(instruction.geometry) && random.one_in(5);
    for (Operands& operands : made.operands) {
        operands.layer = random.pick({0U, 0U, 1U, 1U, 2U, 3U, 0x10000U, 0x80000000U, 0xFFFFFFFFU});
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const int span = span_of(made, axis), size = static_cast<int>(extent(made.shape, 0)[axis]);
            const float inside = random.one_in(2) ? real_in(random, 0, span) : real_in(random, -span, 2 * span);
            operands.at[axis] = instruction.is_indexed ? static_cast<std::uint32_t>(integer_in(random, -2, size + 1))
                                                       : or_odd(random, inside);
            if (instruction.is_indexed && random.one_in(20))
                operands.at[axis] = random.pick({0x7FFFFFFFU, 0x80000000U, 0x10000U, 0x20001U, 0xFFFF0000U});
            operands.offset[axis] = static_cast<std::uint32_t>(integer_in(random, -9, 8));
        }
        if (is_cube(instruction.geometry))
            aim_exactly(random, operands);
        operands.level = instruction.is_indexed ? static_cast<std::uint32_t>(integer_in(random, -1, 4))
                                                : or_odd(random, real_in(random, -1, 4));
    }
}

/// Gradients of about a quarter of a texel to eight. Upright ones each lie along one axis.
void add_gradients(Random& random, Case& made, bool are_upright) {
    made.instruction.operation = Operation::sample_gradients;
    for (Operands& operands : made.operands)
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto size = static_cast<float>(extent(made.shape, 0)[is_cube(made.instruction.geometry) ? 0 : axis]);
            const auto draw = [&] {
                return bits_of(scattered(random, -2, 2) * static_cast<float>(span_of(made, axis)) / size);
            };
            operands.along_x[axis] = are_upright && axis != 0 ? 0 : draw();
            operands.along_y[axis] = are_upright && axis != 1 ? 0 : draw();
        }
}

// The families.

Geometry flat_geometry(Random& random) {
    return random.pick({d1, d2, d2, d2, d3, a1d, a2d});
}

Case formats_and_filters(Random& random) {
    Case made = any_texture(random, flat_geometry(random), false);
    place(random, made);
    return made;
}

Case normalized_formats(Random& random) {
    Case made = any_texture(random, flat_geometry(random), false);
    constexpr sys::ArrayFormat integers[] = {sys::ad_format_unsigned_int8, sys::ad_format_unsigned_int16,
                                             sys::ad_format_signed_int8, sys::ad_format_signed_int16};
    const unsigned kind = random.below(4);
    made.shape.Format = integers[kind];
    made.levels.clear();
    fill(random, made, 1, Texels::any);
    made.shape.Format =
        static_cast<sys::ArrayFormat>(sys::ad_format_unorm_int8x1 + 3 * kind + made.shape.NumChannels / 2);
    place(random, made);
    return made;
}

Case half_results(Random& random) {
    Case made = formats_and_filters(random);
    made.instruction.type = "f16x2";
    return made;
}

/// Coordinates within a few units in the last place of where a texel or a weight changes, in long textures.
Case boundaries(Random& random) {
    Case made = shaped(random, d2, 3);
    const std::size_t axis = random.below(2);
    const int size = random.pick({10, 100, 640, 1000, 1920, 8192, 8193, 20000, axis == 0 ? 65537 : 65536});
    (axis == 0 ? made.shape.Width : made.shape.Height) = static_cast<std::size_t>(size);
    made.shape.Format = sys::ad_format_unsigned_int16;
    made.shape.NumChannels = 1;
    choose_settings(random, made);
    made.settings.flags = random.one_in(4) ? 0 : sys::trsf_normalized_coordinates;
    fill(random, made, 1, Texels::any);
    made.operands.resize(exact_threads);
    for (Operands& operands : made.operands)
        for (std::size_t i = 0; i < 2; ++i) {
            const auto texels = static_cast<int>(extent(made.shape, 0)[i]);
            const int step =
                random.one_in(2) ? 512 * integer_in(random, 1, texels) : integer_in(random, 1, 512 * texels);
            operands.at[i] = bits_of(static_cast<float>(step / (512.0 * texels / span_of(made, i))));
            operands.at[i] += static_cast<std::uint32_t>(integer_in(random, -4, 4));
        }
    return made;
}

Case levels(Random& random) {
    Case made = any_texture(random, flat_geometry(random), true);
    made.instruction.operation = random.one_in(8) ? Operation::sample : Operation::sample_level;
    made.settings.maxAnisotropy = random.one_in(3) ? random.below(20) : 0;
    place(random, made);
    return made;
}

Case indices(Random& random) {
    const Geometry geometry = flat_geometry(random);
    Case made = any_texture(random, geometry, geometry != d1 && random.one_in(2));
    made.resource = geometry == d1 && !random.one_in(8) ? sys::resource_type_linear : made.resource;
    made.instruction.is_indexed = true;
    made.instruction.operation = random.one_in(2) ? Operation::sample : Operation::sample_level;
    place(random, made);
    return made;
}

Case gathers(Random& random) {
    const Geometry geometry = random.pick({d2, d2, a2d, cube, acube});
    Case made = any_texture(random, geometry, random.one_in(4));
    made.instruction.operation = Operation::gather;
    made.instruction.modifier = random.pick({"r", "r", "g", "b", "a"});
    place(random, made);
    return made;
}

Case cubemaps(Random& random) {
    const Geometry geometry = random.pick({cube, acube});
    Case made = any_texture(random, geometry, random.one_in(2), 6);
    made.instruction.operation = random.one_in(2) ? Operation::sample : Operation::sample_level;
    place(random, made);
    return made;
}

/// The instruction takes the texture for one of another shape.
Case mismatches(Random& random) {
    Case made = any_texture(random, random.pick({d1, d2, d3, a1d, a2d, cube, acube}), false, 5);
    if (made.instruction.geometry == d1 && random.one_in(2))
        made.resource = sys::resource_type_linear;
    made.instruction.geometry = random.pick({d1, d2, d3, a1d, a2d, cube, acube});
    made.instruction.is_indexed = !is_cube(made.instruction.geometry) && random.one_in(3);
    place(random, made);
    return made;
}

Case gradients(Random& random) {
    const Geometry geometry = flat_geometry(random);
    Case made = any_texture(random, geometry, !random.one_in(8), geometry == d3 ? 11 : 40);
    place(random, made);
    add_gradients(random, made, random.one_in(4));
    for (Operands& operands : made.operands)
        operands.along_x[0] = or_odd(random, std::bit_cast<float>(operands.along_x[0]));
    return made;
}

Case anisotropic(Random& random, bool is_upright) {
    Case made = any_texture(random, random.pick({d1, d2, d2, d2, a1d, a2d, d3}), true, 16);
    made.settings.maxAnisotropy = 2 + random.below(16);
    make_continuous(random, made);
    place(random, made);
    add_gradients(random, made, is_upright);
    return made;
}

Case any_direction(Random& random, bool has_gradients) {
    Case made = any_texture(random, random.pick({cube, acube}), has_gradients, 32);
    make_continuous(random, made);
    place(random, made);
    for (Operands& operands : made.operands)
        for (std::uint32_t& component : operands.at)
            component = bits_of(real_in(random, -2, 2));
    if (has_gradients) {
        add_gradients(random, made, false);
        made.settings.maxAnisotropy = random.one_in(4) ? 8 : 0;
    }
    return made;
}

Case surfaces(Random& random) {
    Case made = shaped(random, flat_geometry(random), 6);
    made.shape.Flags |= random.one_in(2) ? sys::array3d_surface_ldst : 0;
    fill(random, made, 1, Texels::any);
    const bool stores = random.one_in(2);
    const std::size_t size = std::min<std::size_t>(texel_bytes(made.shape), 4);
    made.instruction.operation = stores ? Operation::store : Operation::load;
    made.instruction.type = 'b' + std::to_string(8 * size);
    made.instruction.modifier = random.pick({"clamp", "zero"});
    made.operands.resize(stores ? 6 : exact_threads);
    const auto stored = static_cast<std::uint32_t>(random.bits()); // One value, since threads may collide.
    for (Operands& operands : made.operands) {
        std::array<std::size_t, 3> sizes = extent(made.shape, 0);
        sizes[0] *= texel_bytes(made.shape) / size;
        for (std::size_t axis = 0; axis < 3; ++axis)
            operands.at[axis] = static_cast<std::uint32_t>(integer_in(random, -1, static_cast<int>(sizes[axis])));
        operands.at[0] *= static_cast<std::uint32_t>(size);
        operands.layer = random.below(sizes[2] + 1);
        operands.level = stored;
    }
    return made;
}

constexpr Family all_families[] = {
    {"formats", 900, formats_and_filters},
    {"normalized-formats", 80, normalized_formats},
    {"half-results", 100, half_results},
    {"boundaries", 60, boundaries},
    {"levels", 400, levels},
    {"indices", 300, indices},
    {"gathers", 200, gathers},
    {"cubemaps", 300, cubemaps},
    {"mismatches", 150, mismatches},
    {"gradients", 200, gradients},
    {"surfaces", 150, surfaces},
    {"upright-anisotropy", 45, [](Random& random) { return anisotropic(random, true); }, 0.05},
    {"oblique-anisotropy", 90, [](Random& random) { return anisotropic(random, false); }, 0.05},
    {"cube-directions", 45, [](Random& random) { return any_direction(random, false); }, 0.01},
    {"cube-gradients", 45, [](Random& random) { return any_direction(random, true); }, 0.05},
};

} // namespace

std::span<const Family> families() {
    return all_families;
}

Case make_case(const Family& family, unsigned number) {
    std::uint64_t seed = number;
    for (const char* letter = family.name; *letter; ++letter)
        seed = seed * 1000003 + static_cast<unsigned char>(*letter);
    Random random(seed);
    return family.make(random);
}

std::size_t texel_bytes(const sys::Array3dDescriptor& shape) {
    return channel_bytes(shape.Format) * shape.NumChannels;
}

std::array<std::size_t, 3> extent(const sys::Array3dDescriptor& shape, std::size_t level) {
    const bool is_stacked = (shape.Flags & (sys::array3d_layered | sys::array3d_cubemap)) != 0;
    const auto at_level = [&](std::size_t size) { return std::max<std::size_t>(size >> level, 1); };
    return {at_level(shape.Width), at_level(shape.Height), is_stacked ? shape.Depth : at_level(shape.Depth)};
}

} // namespace sampling
