// Directed rounding of doubles in software, by way of 128-bit integers.
#include "doubles.hpp"
#include "integers.hpp"

#include <utility>

namespace latecu::ptx::arithmetic {
namespace {

struct Uint128 {
    bool operator==(const Uint128&) const = default;
    bool operator<(const Uint128& other) const { return high != other.high ? high < other.high : low < other.low; }
    Uint128 operator+(const Uint128& other) const {
        return {high + other.high + (low + other.low < low), low + other.low};
    }
    Uint128 operator-(const Uint128& other) const { return {high - other.high - (low < other.low), low - other.low}; }
    int width() const { return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(low); }

    Uint128 shifted_left(int count) const {
        if (count >= 64)
            return {low << (count - 64), 0};
        return {high << count | low >> 1 >> (63 - count), low << count};
    }

    // The last bit is sticky: it is set if any bit that is shifted out was.
    Uint128 shifted_right(int count) const {
        if (count >= 128)
            return {0, (high | low) != 0};
        const Uint128 kept = count >= 64 ? Uint128{0, high >> (count - 64)}
                                         : Uint128{high >> count, low >> count | high << 1 << (63 - count)};
        return {kept.high, kept.low | (kept.shifted_left(count) != *this)};
    }

    std::uint64_t high = 0, low = 0;
};

// significand * 2^exponent, with its sign.
struct Unpacked {
    bool is_zero() const { return significand == Uint128{}; }

    // Leaves room for a carry. Of two normalised numbers, the one with the larger exponent is the larger.
    Unpacked normalized() const {
        const int shift = 126 - significand.width();
        return {is_negative, is_zero() ? -9999 : exponent - shift, significand.shifted_left(shift)};
    }

    bool is_negative;
    int exponent;
    Uint128 significand;
};

Unpacked unpack(double x) {
    const std::uint64_t fraction = to_bits(x) & low_bits<std::uint64_t>(52);
    const int field = static_cast<int>(to_bits(x) >> 52 & 0x7FF);
    return {std::signbit(x), std::max(field, 1) - 1075, {0, fraction | std::uint64_t{field != 0} << 52}};
}

// a * b + c, for finite numbers: exact, except for a sticky bit far below a double's precision.
Unpacked multiply_add(double a, double b, double c) {
    const Unpacked x = unpack(a), y = unpack(b);
    const Uint128 significand{multiply_high(x.significand.low, y.significand.low),
                              x.significand.low * y.significand.low};
    Unpacked large = Unpacked{x.is_negative != y.is_negative, x.exponent + y.exponent, significand}.normalized();
    Unpacked small = unpack(c).normalized();
    if (large.exponent != small.exponent ? large.exponent < small.exponent : large.significand < small.significand)
        std::swap(large, small);
    const Uint128 aligned = small.significand.shifted_right(large.exponent - small.exponent);
    large.significand =
        large.is_negative == small.is_negative ? large.significand + aligned : large.significand - aligned;
    return large;
}

double to_double(const Unpacked& number, Rounding rounding) {
    // Two bits are kept below the last place: the guard bit and the sticky bit.
    const int last_place = std::max(number.exponent + number.significand.width() - 53, -1074);
    const int shift = last_place - 2 - number.exponent;
    const std::uint64_t quarters =
        (shift > 0 ? number.significand.shifted_right(shift) : number.significand.shifted_left(-shift)).low;
    const bool is_nearest = rounding == Rounding::nearest, is_away = rounds_away(rounding, number.is_negative);
    const std::uint64_t increment = is_nearest ? 1 + (quarters >> 2 & 1) : is_away ? 3 : 0;
    const std::uint64_t bits = (static_cast<std::uint64_t>(last_place + 1074) << 52) + ((quarters + increment) >> 2);
    const std::uint64_t limit = to_bits(std::numeric_limits<double>::max()) + (is_nearest || is_away);
    return std::bit_cast<double>(std::min(bits, limit) | std::uint64_t{number.is_negative} << 63);
}

// Corrects the nearest answer to `answer * factor = product`, for a directed rounding, by the residual's sign.
double correct_rounding(double nearest, double factor, double product, Rounding rounding) {
    bool is_too_large = true;
    if (!std::isinf(nearest)) {
        const Unpacked excess = multiply_add(std::abs(nearest), std::abs(factor), -std::abs(product));
        if (excess.is_zero())
            return nearest;
        is_too_large = !excess.is_negative;
    }
    if (rounds_away(rounding, std::signbit(nearest)) != is_too_large)
        return std::bit_cast<double>(is_too_large ? to_bits(nearest) - 1 : to_bits(nearest) + 1);
    return nearest;
}

bool is_finite_nonzero(double x) {
    return std::isfinite(x) && x != 0;
}

} // namespace

double fused_multiply_add(double a, double b, double c, Rounding rounding) {
    if (!std::isfinite(a) || !std::isfinite(b))
        return a * b + c;
    if (!std::isfinite(c))
        return c;
    const Unpacked sum = multiply_add(a, b, c);
    if (!sum.is_zero())
        return to_double(sum, rounding);
    const bool product_is_negative = std::signbit(a) != std::signbit(b);
    return (product_is_negative == std::signbit(c) ? product_is_negative : rounding == Rounding::down) ? -0.0 : 0.0;
}

double divide_rounded(double a, double b, Rounding rounding) {
    return rounding != Rounding::nearest && is_finite_nonzero(a) && is_finite_nonzero(b)
               ? correct_rounding(a / b, b, a, rounding)
               : a / b;
}

double square_root(double a, Rounding rounding) {
    const double root = square_root(a);
    return rounding != Rounding::nearest && is_finite_nonzero(root) ? correct_rounding(root, root, a, rounding) : root;
}

} // namespace latecu::ptx::arithmetic
