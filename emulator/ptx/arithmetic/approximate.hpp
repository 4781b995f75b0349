// The functions that PTX only has as `.approx`. Each is a Taylor series on a reduced range, and is more accurate
// than PTX requires. The C library's would differ between platforms, and could not be vectorised.
#pragma once

#include "formats.hpp"

#include <numbers>

namespace latecu::ptx::arithmetic {

/// first + x * (second + x * ...).
template <class Real, class... Rest>
Real polynomial(Real x, double first, Rest... remainder) {
    if constexpr (sizeof...(remainder) == 0)
        return static_cast<Real>(first);
    else
        return static_cast<Real>(first) + x * polynomial(x, remainder...);
}

inline float approximate_exp2(float x) {
    // Adding this leaves the nearest whole number in the low bits.
    constexpr float magic = 0x1.8p23F;
    const float low = x < -152 ? -152 : x, limited = low > 129 ? 129 : low, shifted = limited + magic;
    const float remainder = (limited - (shifted - magic)) * std::numbers::ln2_v<float>;
    const float series = polynomial(remainder, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040);
    // The scale comes in two factors, since it may be too large or too small for one.
    const std::uint32_t fields = to_bits(shifted) - to_bits(magic) + 254, first = fields / 2;
    return series * std::bit_cast<float>(first << 23) * std::bit_cast<float>((fields - first) << 23);
}

inline float approximate_log2(float x) {
    const bool is_subnormal = x < std::numeric_limits<float>::min();
    const std::uint32_t bits = to_bits(x * (is_subnormal ? 0x1p24F : 1));
    const std::int32_t exponent = static_cast<std::int32_t>(bits - to_bits(std::numbers::sqrt2_v<float> / 2)) >> 23;
    const float near_one = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23));
    const float ratio = (near_one - 1) / (near_one + 1);
    constexpr double scale = 2 * std::numbers::log2e;
    const float result = static_cast<float>(exponent - (is_subnormal ? 24 : 0)) +
                         ratio * polynomial(ratio * ratio, scale, scale / 3, scale / 5, scale / 7, scale / 9);
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const float at_ends = x == 0 ? -infinity : x < 0 ? std::numeric_limits<float>::quiet_NaN() : x;
    const float unless_low = x < infinity ? result : at_ends;
    return x > 0 ? unless_low : at_ends;
}

/// The sine of an angle in whole turns, which is not negative.
inline float sine_of_turns(double turns) {
    const double part = turns - round_to_integer(turns, Rounding::nearest), magnitude = std::abs(part);
    const double angle = std::copysign(magnitude > 0.25 ? 0.5 - magnitude : magnitude, part) * (2 * std::numbers::pi);
    return static_cast<float>(angle * polynomial(angle * angle, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                                                 -1.0 / 39916800, 1.0 / 6227020800));
}

inline float approximate_sin(float x) {
    return std::copysign(1.0F, x) * sine_of_turns(double{std::abs(x)} * (std::numbers::inv_pi / 2));
}

inline float approximate_cos(float x) {
    return sine_of_turns(double{std::abs(x)} * (std::numbers::inv_pi / 2) + 0.25);
}

inline float approximate_tanh(float x) {
    const float magnitude = std::abs(x),
                near_zero = magnitude * polynomial(magnitude * magnitude, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315);
    const float beyond = 1 - 2 / (approximate_exp2(magnitude * (2 * std::numbers::log2e_v<float>)) + 1);
    return std::copysign(magnitude < 0.2F ? near_zero : beyond, x);
}

} // namespace latecu::ptx::arithmetic
