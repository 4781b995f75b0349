// Floating-point formats, and rounding into them. A float holds any narrower number exactly.
//
// This header, approximate.hpp and most of integers.hpp use only operations that IEEE 754 defines to the last bit, and
// no branches, so that a loop over lanes gives the same everywhere and can be vectorised. They expect the default
// floating-point mode.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace latecu::ptx::arithmetic {

enum class Rounding : std::uint32_t { nearest, zero, down, up };

/// Whether a directed rounding makes an inexact number larger in size.
constexpr bool rounds_away(Rounding rounding, bool is_negative) {
    return static_cast<std::uint32_t>(rounding) == 3U - is_negative;
}

template <class Real>
using WordOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <class Real>
constexpr WordOf<Real> word_of(Real x) {
    return std::bit_cast<WordOf<Real>>(x);
}

template <class Real>
constexpr bool is_nan(Real x) {
    return x != x; // NOLINT(misc-redundant-expression)
}

/// The one NaN that a GPU's arithmetic gives in 32 bits.
inline float canonical(float x) {
    return is_nan(x) ? std::bit_cast<float>(0x7FFFFFFFU) : x;
}

/// In 64 bits, the first NaN among the operands comes through, made quiet. Each host has rules of its own.
template <class... Rest>
double or_nan_of(double result, double first, Rest... rest) {
    if constexpr (sizeof...(rest) > 0)
        result = or_nan_of(result, rest...);
    else
        result = is_nan(result) ? std::bit_cast<double>(0xFFF8ULL << 48) : result;
    return is_nan(first) ? std::bit_cast<double>(word_of(first) | 1ULL << 51) : result;
}

/// `.ftz`: a subnormal number becomes a zero of its sign.
template <class Real>
Real flushed(Real x, Real least = std::numeric_limits<Real>::min()) {
    return std::bit_cast<Real>(word_of(x) & (std::abs(x) < least ? word_of(-Real{0}) : ~WordOf<Real>{0}));
}

/// `.sat`: into [0, 1], where a NaN is 0.
template <class Real>
Real saturated(Real x) {
    const Real positive = x > 0 ? x : 0;
    return positive < 1 ? positive : 1;
}

/// `.relu`: what is negative becomes 0, and a NaN stays.
template <class Real>
Real rectified(Real x) {
    return x <= 0 ? 0 : x;
}

/// The processor's own, even in an unoptimised build: MinGW's library rounds twice.
inline double square_root(double x) {
#ifdef __GNUC__
    return __builtin_sqrt(x);
#else
    return std::sqrt(x);
#endif
}

/// The nearest whole number in a direction.
template <class Real>
Real rounded(Real x, Rounding rounding) {
    constexpr Real no_fractions = 1 / std::numeric_limits<Real>::epsilon();
    const Real size = std::abs(x), nearest = size < no_fractions ? size + no_fractions - no_fractions : size;
    const Real below = nearest > size ? nearest - 1 : nearest, above = nearest < size ? nearest + 1 : nearest;
    const Real directed = rounds_away(rounding, x < 0) ? above : below;
    return std::copysign(rounding == Rounding::nearest ? nearest : directed, x);
}

/// A format that is narrower than a float.
struct Format {
    constexpr std::uint32_t bias() const { return (1U << (exponent_bits - 1)) - 1; }
    constexpr std::uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
    constexpr std::uint32_t nan() const { return sign() - 1; }
    constexpr std::uint32_t largest() const { return nan() - (has_infinity ? 1U << fraction_bits : 1); }
    constexpr float least_normal() const { return std::bit_cast<float>((128 - bias()) << 23); }

    std::uint8_t exponent_bits, fraction_bits;
    bool has_infinity = true;
};

inline constexpr Format tensor{8, 10}, brain{8, 7}, half{5, 10}, e5m2{5, 2}, e4m3{4, 3, false};

/// The number in the low bits. A NaN keeps its payload.
inline float widened(Format format, std::uint32_t bits) {
    const std::uint32_t size = bits & format.nan(), moved = size << (23 - format.fraction_bits);
    const std::uint32_t normal = moved + ((127 - format.bias()) << 23);
    // A subnormal is read as if it had the least normal's exponent, and then loses the leading one that this gave it.
    const std::uint32_t subnormal = word_of(std::bit_cast<float>(normal + (1U << 23)) - format.least_normal());
    const std::uint32_t finite = size >> format.fraction_bits == 0 ? subnormal : normal;
    const std::uint32_t sign = (bits & format.sign()) << (31 - format.exponent_bits - format.fraction_bits);
    return std::bit_cast<float>((size > format.largest() ? moved | 0x7F800000 : finite) | sign);
}

/// Rounds once. Every NaN gives the format's canonical one. With `stays_finite`, infinities become the largest number.
template <class Real>
std::uint32_t narrowed(Format format, Real x, Rounding rounding, bool stays_finite) {
    using Word = WordOf<Real>;
    constexpr Word fraction_bits = std::numeric_limits<Real>::digits - 1, all = ~Word{0};
    const Word size = word_of(x) & all / 2, is_negative = word_of(x) >> (8 * sizeof x - 1);
    const Word exponent = std::max<Word>(size >> fraction_bits, 1),
               significand = size - ((exponent - 1) << fraction_bits);
    const Word least_exponent = std::numeric_limits<Real>::max_exponent - format.bias();
    const Word above = std::max(exponent, least_exponent) - least_exponent, below = least_exponent + above - exponent;

    const Word dropped = fraction_bits - format.fraction_bits + std::min<Word>(below, format.fraction_bits + 2U);
    const Word rest = ~(all << dropped), is_nearest = rounding == Rounding::nearest;
    const Word is_away = static_cast<Word>(rounding) == 3 - is_negative;
    const Word nudge = ((rest / 2 + (significand >> dropped & 1)) & (0 - is_nearest)) | (rest & (0 - is_away));
    // The leading one carries into the exponent, as does rounding up.
    const Word bits = ((significand + nudge) >> dropped) + (above << format.fraction_bits);
    const Word is_infinite = size == word_of(std::numeric_limits<Real>::infinity());
    const Word most = format.largest() + ((is_nearest | is_away | is_infinite) & Word{!stays_finite});
    return static_cast<std::uint32_t>(is_nan(x) ? format.nan()
                                                : std::min(bits, most) | (format.sign() & (0 - is_negative)));
}

/// Between floats and doubles, a NaN keeps the top of its payload and becomes quiet.
inline double to_double(float x) {
    const std::uint64_t nan = std::uint64_t{word_of(x)} >> 31 << 63 | std::uint64_t{word_of(x)} << 29 | 0x7FF8ULL << 48;
    return is_nan(x) ? std::bit_cast<double>(nan) : x;
}

inline float nan_to_float(double x) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word_of(x) >> 63 << 31 | (word_of(x) >> 29 & 0x7FFFFF)) |
                                0x7FC00000);
}

/// A NaN is the host's.
inline float to_float(double x, Rounding rounding) {
    const auto nearest = static_cast<float>(x);
    // 1 to move up the number line, -1 to move down, and 0 to stay.
    const double sign = std::copysign(1.0, x), inwards = rounding == Rounding::zero;
    const double direction = (rounding == Rounding::up) - (rounding == Rounding::down) - inwards * sign;
    const double step = (x - nearest) * direction > 0 ? direction * sign : 0;
    return std::bit_cast<float>(word_of(nearest) + static_cast<std::uint32_t>(static_cast<std::int32_t>(step)));
}

/// `.ftz` on a result. It is flushed if it would be below the normal numbers even with all their bits to round to, so
/// that is judged from `doubled`: the same operation, scaled to give twice as much.
inline float flushed_result(float result, float doubled, float least = std::numeric_limits<float>::min()) {
    return std::abs(doubled) < 2 * least ? std::copysign(0.0F, result) : result;
}

/// `least` is 0 for no flushing.
inline float to_float(double x, Rounding rounding, float least) {
    return flushed_result(to_float(x, rounding), to_float(2 * x, rounding), least);
}

/// A sum that is exact, or else has an odd last bit. Rounding that to a narrower format is like rounding the exact sum.
inline double odd_sum(double a, double b, Rounding rounding = Rounding::nearest) {
    const double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
    const std::uint64_t is_inexact = word_of(std::abs(error) > 0 ? std::numeric_limits<double>::denorm_min() : 0);
    const std::uint64_t was_too_large = (word_of(sum) ^ word_of(error)) >> 63 & is_inexact;
    // When rounding down, terms that cancel give -0.
    const std::uint64_t is_down = std::uint64_t{rounding == Rounding::down} << 63;
    const std::uint64_t sign = (word_of(a) | word_of(b)) & word_of(sum == 0 ? -0.0 : 0.0) & is_down;
    return std::bit_cast<double>((word_of(sum) - was_too_large) | is_inexact | sign);
}

/// Likewise a float that is exact or odd, on the way to a half.
inline float odd_float(double x) {
    const float cut = to_float(x, Rounding::zero);
    return std::bit_cast<float>(word_of(cut) | static_cast<std::uint32_t>(cut != x));
}

} // namespace latecu::ptx::arithmetic
