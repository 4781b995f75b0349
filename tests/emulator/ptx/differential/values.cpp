// Edge values and seeded values of each type.
#include "values.hpp"
#include "random.hpp"

#include <algorithm>
#include <array>

namespace differential {
namespace {

constexpr std::size_t edge_count = 32;
using Edges = std::array<std::uint64_t, edge_count>;

constexpr std::uint64_t ones(int count) {
    return count >= 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1;
}

Edges integer_edges(int bits) {
    const std::uint64_t all = ones(bits), top = all / 2 + 1, half = ones(bits / 2);
    // clang-format off
    return {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, 255, 256, 0x7FFF, 0x8000, 0x800000,
            half, half + 1, all - half, all / 3, top - 1, top, top + 1, all - 128, all - 127, all - 31, all - 1, all};
    // clang-format on
}

Edges float_edges(const Layout& layout) {
    const std::uint64_t unit = std::uint64_t{1} << layout.fraction, one = unit * static_cast<unsigned>(layout.bias()),
                        infinity = unit * ones(layout.exponent);
    // Zero, the subnormals' ends, the normals' ends, numbers near 1, infinity, and a signalling and two quiet NaNs.
    // clang-format off
    Edges edges{0, 1, unit - 1, unit, unit + 1, infinity - 1,
                one - unit, one - 1, one, one + 1, one + unit / 2, one + unit + unit / 4,
                infinity, infinity + 1, infinity + unit / 2, infinity + unit - 1 - unit / 8};
    // clang-format on
    for (std::size_t i = 0; i < edge_count / 2; ++i)
        edges[edge_count / 2 + i] = edges[i] | std::uint64_t{1} << (layout.bits() - 1);
    return edges;
}

// Often ends in zeros, or is one away from that, as the ties of any narrower precision do.
std::uint64_t near_tie(Random& random, int bits) {
    const std::uint64_t value = random.bits();
    if (random.one_in(3))
        return value & ones(bits);
    const std::uint64_t kept = ~ones(static_cast<int>(random.below(static_cast<unsigned>(bits) + 1)));
    return ((value & kept) + random.pick({0ULL, 0ULL, 1ULL, ~0ULL})) & ones(bits);
}

std::uint64_t random_integer(Random& random, int bits) {
    if (random.one_in(5))
        return random.below(70);
    if (random.one_in(2))
        return near_tie(random, bits);
    const std::uint64_t value = near_tie(random, 1 + static_cast<int>(random.below(static_cast<unsigned>(bits))));
    return random.one_in(3) ? 0 - value : value;
}

std::uint64_t random_float(Random& random, const Layout& layout) {
    // Where integers and narrower formats end, and where products of two leave this one's range.
    int exponent = random.one_in(2) ? random.pick({-149, -133, -126, -24, -15, -8, 7, 15, 23, 31, 52, 63, 127})
                                    : random.pick({0, 0, 0, 0, -1, 1, -2, 2}) * layout.bias() / 2;
    exponent += layout.bias() + static_cast<int>(random.below(7)) - 3;
    const int top = static_cast<int>(ones(layout.exponent));
    if (exponent < -3 || exponent > top + 3 || random.one_in(6))
        exponent = static_cast<int>(random.below(static_cast<unsigned>(top) + 1));
    const std::uint64_t sign = random.below(2), field = static_cast<unsigned>(std::clamp(exponent, 0, top));
    return (sign << layout.exponent | field) << layout.fraction | near_tie(random, layout.fraction);
}

} // namespace

Layout layout_of(Type type) {
    switch (type) {
    case Type::e4m3x2:
        return {4, 3};
    case Type::e5m2x2:
        return {5, 2};
    case Type::f16:
    case Type::f16x2:
        return {5, 10};
    case Type::bf16:
    case Type::bf16x2:
        return {8, 7};
    case Type::f64:
        return {11, 52};
    default:
        return {8, 23};
    }
}

std::vector<std::uint64_t> values_for(Type type, std::size_t position, std::size_t operand_count) {
    const Layout layout = layout_of(type);
    // A byte lies in a wider register, whose other bits must not matter.
    const int whole = static_cast<int>(bits_of(type) == 8 ? 32 : bits_of(type));
    const int bits = is_float(type) ? layout.bits() : type == Type::u16x2 || type == Type::s16x2 ? 16 : whole;
    const Edges edges = is_float(type) ? float_edges(layout) : integer_edges(bits);
    const std::size_t edge_cases = operand_count == 1 ? edge_count : edge_count * edge_count;

    Random random(position + 1);
    const auto draw = [&] {
        if (random.one_in(16))
            return random.pick(edges);
        return is_float(type) ? random_float(random, layout) : random_integer(random, bits);
    };
    std::vector<std::uint64_t> values(case_count);
    for (std::size_t i = 0; i < case_count; ++i) {
        const std::size_t edge = position == 0 ? i : position == 1 ? i / edge_count + 7 * i : random.below(edge_count);
        values[i] = (type == Type::pred ? random.bits()
                     : i < edge_cases   ? edges[edge % edge_count]
                                        : draw()) &
                    ones(bits);
        if (bits < whole)
            values[i] |= (draw() & ones(bits)) << bits;
    }
    return values;
}

} // namespace differential
