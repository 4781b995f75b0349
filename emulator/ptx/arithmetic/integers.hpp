// The integer and bit instructions that C++ has no operator for, as scalar functions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace latecu::ptx::arithmetic {

template <class T>
inline constexpr std::uint32_t width_of = 8 * sizeof(T);

/// The low `count` bits, for any count.
template <class Unsigned>
constexpr Unsigned low_bits(std::uint32_t count) {
    constexpr Unsigned all = std::numeric_limits<Unsigned>::max();
    return count >= width_of<Unsigned> ? all : static_cast<Unsigned>(~(all << count));
}

/// The upper half of the full product.
template <class T>
constexpr T multiply_high(T a, T b) {
    if constexpr (sizeof(T) < 8) {
        using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
        return static_cast<T>(Wide{a} * b >> width_of<T>);
    } else if constexpr (std::is_signed_v<T>) {
        const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
        return static_cast<T>(multiply_high(x, y) - (a < 0 ? y : 0) - (b < 0 ? x : 0));
    } else {
        const T a0 = a & UINT32_MAX, a1 = a >> 32, b0 = b & UINT32_MAX, b1 = b >> 32;
        const T middle = a1 * b0 + (a0 * b0 >> 32);
        return a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & UINT32_MAX)) >> 32);
    }
}

/// The nearest value that a T can hold.
template <class T>
constexpr T saturate_cast(std::int64_t value) {
    return static_cast<T>(
        std::clamp<std::int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// `bfe`: a signed field is extended by its last bit, or by the value's if the field goes beyond that.
template <class T>
constexpr T extract_bit_field(T value, std::uint32_t position, std::uint32_t length) {
    using Unsigned = std::make_unsigned_t<T>;
    constexpr std::uint32_t last = width_of<T> - 1;
    const Unsigned mask = low_bits<Unsigned>(length);
    const bool is_beyond = !std::is_signed_v<T> && position > last;
    const Unsigned field = is_beyond ? 0 : static_cast<Unsigned>(value >> std::min(position, last)) & mask;
    const bool is_negative = std::is_signed_v<T> && (field & (mask ^ mask >> 1)) != 0;
    return static_cast<T>(is_negative ? field | ~mask : field);
}

/// `bfi`.
template <class Unsigned>
constexpr Unsigned insert_bit_field(Unsigned field, Unsigned into, std::uint32_t position, std::uint32_t length) {
    const std::uint32_t shift = position % width_of<Unsigned>;
    const Unsigned mask = position == shift ? low_bits<Unsigned>(length) << shift : 0;
    return (into & ~mask) | (field << shift & mask);
}

template <class Unsigned>
constexpr Unsigned reverse_bits(Unsigned value) {
    Unsigned mask = std::numeric_limits<Unsigned>::max();
    for (std::uint32_t step = width_of<Unsigned> / 2; step > 0; step /= 2) {
        mask ^= mask << step;
        value = (value >> step & mask) | (value << step & ~mask);
    }
    return value;
}

/// `fns`: the place of the set bit that is `offset` such bits from `base`, which counts as the first.
constexpr std::uint32_t nth_set_bit(std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
    if (offset == INT32_MIN) // As on a GPU, which takes its size as a signed number.
        return 0;
    const std::int32_t step = offset > 0 ? 1 : -1;
    for (std::uint32_t place = base; place < 32; place += static_cast<std::uint32_t>(step)) {
        const bool is_set = (mask >> place & 1) != 0;
        if (offset == 0)
            return is_set ? place : UINT32_MAX;
        if (is_set && (offset -= step) == 0)
            return place;
    }
    return UINT32_MAX;
}

/// `lop3`: bit 4a + 2b + c of the table is the result for the bits a, b and c.
constexpr std::uint32_t apply_truth_table(std::uint32_t table, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    const auto choose = [](std::uint32_t by, std::uint32_t zero, std::uint32_t one) {
        return zero ^ (by & (zero ^ one));
    };
    const auto pair = [&](int first) { return choose(c, 0 - (table >> first & 1), 0 - (table >> (first + 1) & 1)); };
    return choose(a, choose(b, pair(0), pair(2)), choose(b, pair(4), pair(6)));
}

/// `prmt`: each digit of the selector picks one of eight bytes, or with 8 added, that byte's sign.
constexpr std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t selector) {
    const auto pick = [&](int place) {
        const std::uint32_t digit = selector >> 4 * place,
                            byte = ((digit & 4) != 0 ? high : low) >> 8 * (digit & 3) & 255;
        return ((digit & 8) != 0 ? (byte >> 7) * 255 : byte) << 8 * place;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

/// Part `index` of a word that is cut into parts of `bits`, which is below 32.
constexpr std::int32_t extract_part(std::uint32_t word, std::uint32_t index, std::uint32_t bits, bool is_signed) {
    const std::uint32_t sign = std::uint32_t{is_signed} << (bits - 1);
    return static_cast<std::int32_t>(((word >> index * bits & ((1U << bits) - 1)) ^ sign) - sign);
}

} // namespace latecu::ptx::arithmetic
