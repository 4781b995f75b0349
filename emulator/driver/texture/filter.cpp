#include "emulator/driver/texture/filter.hpp"
#include "emulator/ptx/arithmetic/formats.hpp"

namespace latecu::emulator {
namespace {

using namespace ptx::arithmetic;

/// One channel of the texels of a sample.
struct Operands {
    std::span<const Quad> quads;
    int weight_bits;
    unsigned channel;
};

// Integers are summed exactly.

template <class T>
std::int64_t weighted_sum(const Operands& in) {
    std::int64_t sum = 0;
    for (const Quad& quad : in.quads)
        for (std::size_t i = 0; i < 4; ++i)
            sum += std::int64_t{TexelFormat::load<T>(quad.texels[i], in.channel)} * quad.weights[i];
    return sum;
}

template <class T>
std::int64_t rounded_mean(const Operands& in, int scale = 1) {
    return (weighted_sum<T>(in) * scale + (1 << (in.weight_bits - 1))) >> in.weight_bits;
}

// Normalised integers are filtered to 16 bits, whatever their size.

std::uint32_t from_unorm16(std::int64_t value) {
    return to_bits(static_cast<float>(value) / 65535);
}

std::uint32_t from_snorm16(std::int64_t value) {
    return to_bits(std::max(static_cast<float>(value) / 32767, -1.0F));
}

/// Scales by about 32767 / (127 * 256), with shifts.
std::int64_t snorm8_mean(const Operands& in) {
    const std::int64_t sum = weighted_sum<std::int8_t>(in) >> (in.weight_bits - 8);
    return sum + ((sum + (sum >> 12) * 16 + 64) >> 7);
}

// Floats are summed in fixed point. Doubles hold each step exactly.

double two_to_the(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

int exponent_of(double x) {
    return static_cast<int>(to_bits(x) >> 52 & 0x7FF) - 1023;
}

struct Number {
    double value;
    int exponent;
};

/// Each kind of float says how it is loaded, how many bits after the point a quad keeps (`kept_bits`), and the
/// format of the result.
struct Float32 {
    static constexpr int kept_bits = 27, fraction_bits = 23, min_exponent = -126;
    static constexpr bool has_subnormals = false;
    static constexpr std::uint32_t nan = 0x7FFFFFFF;

    static Number load(const std::byte* texel, unsigned channel) {
        const double value = flush_to_zero(TexelFormat::load<float>(texel, channel));
        return {value, exponent_of(value)};
    }
};

struct Float16 {
    static constexpr int kept_bits = 14, fraction_bits = 10, min_exponent = -14;
    static constexpr bool has_subnormals = true;
    static constexpr std::uint32_t nan = 0x7FFFE000;

    static Number load(const std::byte* texel, unsigned channel) {
        const double value = decode_float(f16, TexelFormat::load<std::uint16_t>(texel, channel));
        return {value, exponent_of(value)};
    }
};

struct Srgb : Float16 {
    static constexpr int kept_bits = 7;

    static Number load(const std::byte* texel, unsigned channel) {
        const auto code = TexelFormat::load<std::uint8_t>(texel, channel);
        return {srgb_to_linear(code), srgb_exponent(code)};
    }
};

/// The texels are aligned to the largest exponent among them, and lose the bits that fall off.
template <class Kind>
Number quad_sum(const Quad& quad, unsigned channel) {
    std::array<double, 4> values;
    double plain_sum = -0.0;
    int exponent = Kind::min_exponent;
    for (std::size_t i = 0; i < 4; ++i) {
        const Number texel = quad.used >> i & 1 ? Kind::load(quad.texels[i], channel) : Number{-0.0, exponent};
        plain_sum += texel.value;
        values[i] = quad.weights[i] != 0 ? texel.value : 0;
        exponent = quad.weights[i] != 0 ? std::max(exponent, texel.exponent) : exponent;
    }
    if (!std::isfinite(plain_sum))
        return {plain_sum, Kind::min_exponent};
    const double scale = two_to_the(Kind::kept_bits - exponent);
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < 4; ++i)
        sum += static_cast<std::int64_t>(values[i] * scale) * quad.weights[i];
    if (sum == 0) // It is negative only if all the texels are negative zeros.
        return {plain_sum == 0 ? plain_sum : 0, exponent};
    return {static_cast<double>(sum) * two_to_the(exponent - Kind::kept_bits), exponent};
}

/// Adds a quad's sum to that of those before. Here the common exponent goes in steps of four, and bits are lost by
/// rounding down.
template <class Kind>
Number accumulate(Number total, Number quad) {
    const int exponent = (std::max(total.exponent, quad.exponent) + 3) & ~3, unit = exponent - Kind::kept_bits - 3;
    const double scale = two_to_the(-unit);
    return {(std::floor(total.value * scale) + std::floor(quad.value * scale)) * two_to_the(unit), exponent};
}

/// A tie goes away from zero.
template <class Kind>
std::uint32_t round_result(double x) {
    if (!std::isfinite(x))
        return is_nan(x) ? Kind::nan : to_bits(static_cast<float>(x));
    const int unit = std::max(exponent_of(x), Kind::min_exponent - !Kind::has_subnormals) - Kind::fraction_bits;
    const auto halves = static_cast<std::int64_t>(std::abs(x) * two_to_the(1 - unit));
    double size = static_cast<double>((halves + 1) >> 1) * two_to_the(unit);
    if (!Kind::has_subnormals && size < two_to_the(Kind::min_exponent))
        size = 0;
    return to_bits(static_cast<float>(std::copysign(size, x)));
}

template <class Kind>
std::uint32_t float_mean(const Operands& in) {
    Number total = quad_sum<Kind>(in.quads.front(), in.channel);
    for (const Quad& quad : in.quads.subspan(1))
        total = accumulate<Kind>(total, quad_sum<Kind>(quad, in.channel));
    return round_result<Kind>(total.value * two_to_the(-in.weight_bits));
}

std::uint32_t filter_channel(ChannelType type, const Operands& in) {
    using enum ChannelType;
    switch (type) {
    case uint8:
        return static_cast<std::uint32_t>(rounded_mean<std::uint8_t>(in));
    case uint16:
        return static_cast<std::uint32_t>(rounded_mean<std::uint16_t>(in));
    case sint8:
        return static_cast<std::uint32_t>(rounded_mean<std::int8_t>(in));
    case sint16:
        return static_cast<std::uint32_t>(rounded_mean<std::int16_t>(in));
    case uint32:
        return static_cast<std::uint32_t>(weighted_sum<std::uint32_t>(in) >> in.weight_bits);
    case sint32:
        return static_cast<std::uint32_t>(weighted_sum<std::int32_t>(in) >> in.weight_bits);
    case unorm8:
        return from_unorm16(rounded_mean<std::uint8_t>(in, 65535 / 255));
    case unorm16:
        return from_unorm16(rounded_mean<std::uint16_t>(in));
    case snorm8:
        return from_snorm16(snorm8_mean(in));
    case snorm16:
        return from_snorm16(rounded_mean<std::int16_t>(in));
    case srgb8:
        return float_mean<Srgb>(in);
    case float16:
        return float_mean<Float16>(in);
    default:
        return float_mean<Float32>(in);
    }
}

} // namespace

Channels filter(const TexelFormat& format, std::span<const Quad> quads, int weight_bits) {
    Channels channels{};
    for (unsigned i = 0; i < format.channels(); ++i)
        channels[i] = filter_channel(format.type(i), {quads, weight_bits, i});
    return channels;
}

} // namespace latecu::emulator
