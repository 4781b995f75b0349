#include "doubles.hpp"
#include "integers.hpp"

#include <utility>

namespace latecu::ptx::arithmetic {
namespace {

struct Wide {
    bool operator==(const Wide&) const = default;
    bool operator<(const Wide& other) const { return high != other.high ? high < other.high : low < other.low; }
    Wide operator+(const Wide& other) const { return {high + other.high + (low + other.low < low), low + other.low}; }
    Wide operator-(const Wide& other) const { return {high - other.high - (low < other.low), low - other.low}; }
    int width() const { return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(low); }

    Wide shifted_left(int count) const {
        if (count >= 64)
            return {low << (count - 64), 0};
        return {high << count | low >> 1 >> (63 - count), low << count};
    }

    // The last bit is set if any that are lost was.
    Wide shifted_right(int count) const {
        if (count >= 128)
            return {0, (high | low) != 0};
        const Wide kept =
            count >= 64 ? Wide{0, high >> (count - 64)} : Wide{high >> count, low >> count | high << 1 << (63 - count)};
        return {kept.high, kept.low | (kept.shifted_left(count) != *this)};
    }

    std::uint64_t high = 0, low = 0;
};

// size * 2^exponent, with its sign.
struct Number {
    bool is_zero() const { return size == Wide{}; }

    // Leaves room for a carry, and puts the numbers' sizes in the order of their exponents.
    Number normalized() const {
        const int shift = 126 - size.width();
        return {is_negative, is_zero() ? -9999 : exponent - shift, size.shifted_left(shift)};
    }

    bool is_negative;
    int exponent;
    Wide size;
};

Number number_of(double x) {
    const std::uint64_t fraction = word_of(x) & low_bits<std::uint64_t>(52);
    const int field = static_cast<int>(word_of(x) >> 52 & 0x7FF);
    return {std::signbit(x), std::max(field, 1) - 1075, {0, fraction | std::uint64_t{field != 0} << 52}};
}

// a * b + c, for finite numbers: exact but for a last bit far below a double's.
Number product_sum(double a, double b, double c) {
    const Number x = number_of(a), y = number_of(b);
    const Wide size{high_product(x.size.low, y.size.low), x.size.low * y.size.low};
    Number large = Number{x.is_negative != y.is_negative, x.exponent + y.exponent, size}.normalized();
    Number small = number_of(c).normalized();
    if (large.exponent != small.exponent ? large.exponent < small.exponent : large.size < small.size)
        std::swap(large, small);
    const Wide aligned = small.size.shifted_right(large.exponent - small.exponent);
    large.size = large.is_negative == small.is_negative ? large.size + aligned : large.size - aligned;
    return large;
}

double to_double(const Number& number, Rounding rounding) {
    // Two bits are kept below the last place: the half, and whether there is more.
    const int last_place = std::max(number.exponent + number.size.width() - 53, -1074);
    const int shift = last_place - 2 - number.exponent;
    const std::uint64_t quarters =
        (shift > 0 ? number.size.shifted_right(shift) : number.size.shifted_left(-shift)).low;
    const bool is_nearest = rounding == Rounding::nearest, is_away = rounds_away(rounding, number.is_negative);
    const std::uint64_t nudge = is_nearest ? 1 + (quarters >> 2 & 1) : is_away ? 3 : 0;
    const std::uint64_t bits = (static_cast<std::uint64_t>(last_place + 1074) << 52) + ((quarters + nudge) >> 2);
    const std::uint64_t most = word_of(std::numeric_limits<double>::max()) + (is_nearest || is_away);
    return std::bit_cast<double>(std::min(bits, most) | std::uint64_t{number.is_negative} << 63);
}

// Corrects the nearest answer to `answer * factor = product`, by the sign of what it leaves over.
double directed(double nearest, double factor, double product, Rounding rounding) {
    bool is_too_large = true;
    if (!std::isinf(nearest)) {
        const Number excess = product_sum(std::abs(nearest), std::abs(factor), -std::abs(product));
        if (excess.is_zero())
            return nearest;
        is_too_large = !excess.is_negative;
    }
    if (rounds_away(rounding, std::signbit(nearest)) != is_too_large)
        return std::bit_cast<double>(is_too_large ? word_of(nearest) - 1 : word_of(nearest) + 1);
    return nearest;
}

bool is_ordinary(double x) {
    return std::isfinite(x) && x != 0;
}

} // namespace

double fused(double a, double b, double c, Rounding rounding) {
    if (!std::isfinite(a) || !std::isfinite(b))
        return a * b + c;
    if (!std::isfinite(c))
        return c;
    const Number sum = product_sum(a, b, c);
    if (!sum.is_zero())
        return to_double(sum, rounding);
    const bool product_is_negative = std::signbit(a) != std::signbit(b);
    return (product_is_negative == std::signbit(c) ? product_is_negative : rounding == Rounding::down) ? -0.0 : 0.0;
}

double quotient(double a, double b, Rounding rounding) {
    return rounding != Rounding::nearest && is_ordinary(a) && is_ordinary(b) ? directed(a / b, b, a, rounding) : a / b;
}

double square_root(double a, Rounding rounding) {
    const double root = square_root(a);
    return rounding != Rounding::nearest && is_ordinary(root) ? directed(root, root, a, rounding) : root;
}

} // namespace latecu::ptx::arithmetic
