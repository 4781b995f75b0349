// The functions that PTX only has as `.approx`. Each is a Taylor series on a reduced range, and is closer to the truth
// than a GPU has to be. The C library's would differ between platforms, and could not be vectorised.
#pragma once

#include "formats.hpp"

#include <numbers>

namespace latecu::ptx::arithmetic {

/// first + x * (second + x * ...).
template <class Real, class... Rest>
Real polynomial(Real x, double first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return static_cast<Real>(first);
    else
        return static_cast<Real>(first) + x * polynomial(x, rest...);
}

inline float power_of_two(float x) {
    // Adding this leaves the nearest whole number in the low bits.
    constexpr float shifter = 0x1.8p23F;
    const float low = x < -152 ? -152 : x, limited = low > 129 ? 129 : low, shifted = limited + shifter;
    const float rest = (limited - (shifted - shifter)) * std::numbers::ln2_v<float>;
    const float series = polynomial(rest, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040);
    // The scale comes in two factors, since it may be too large or too small for one.
    const std::uint32_t fields = word_of(shifted) - word_of(shifter) + 254, first = fields / 2;
    return series * std::bit_cast<float>(first << 23) * std::bit_cast<float>((fields - first) << 23);
}

inline float binary_logarithm(float x) {
    const bool is_subnormal = x < std::numeric_limits<float>::min();
    const std::uint32_t bits = word_of(x * (is_subnormal ? 0x1p24F : 1));
    const std::int32_t exponent = static_cast<std::int32_t>(bits - word_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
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
    const double part = turns - rounded(turns, Rounding::nearest), size = std::abs(part);
    const double angle = std::copysign(size > 0.25 ? 0.5 - size : size, part) * (2 * std::numbers::pi);
    return static_cast<float>(angle * polynomial(angle * angle, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                                                 -1.0 / 39916800, 1.0 / 6227020800));
}

inline float sine(float x) {
    return std::copysign(1.0F, x) * sine_of_turns(double{std::abs(x)} * (std::numbers::inv_pi / 2));
}

inline float cosine(float x) {
    return sine_of_turns(double{std::abs(x)} * (std::numbers::inv_pi / 2) + 0.25);
}

inline float hyperbolic_tangent(float x) {
    const float size = std::abs(x), near_zero = size * polynomial(size * size, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315);
    const float beyond = 1 - 2 / (power_of_two(size * (2 * std::numbers::log2e_v<float>)) + 1);
    return std::copysign(size < 0.2F ? near_zero : beyond, x);
}

} // namespace latecu::ptx::arithmetic
