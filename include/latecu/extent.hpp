// Counts, sizes and positions, checked where they enter the library.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>

namespace latecu {

namespace detail {

[[noreturn]] void refuse_negative_count(long long value);

template <class T>
concept Whole = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// As std::in_range, which takes no characters.
template <Whole To, Whole From>
constexpr bool in_range(From value) noexcept {
    const auto converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > 0) == (value > 0);
}

} // namespace detail

/// A count as a parameter. Any integer converts to it; a negative one throws, and a braced list does not compile.
class Count {
public:
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>, int> = 0>
    constexpr Count(Integer value) : value_(static_cast<std::size_t>(value)) {
        if constexpr (std::is_signed_v<Integer>) {
            if (value < 0)
                detail::refuse_negative_count(value);
        }
    }

    template <class T>
    Count(std::initializer_list<T>) = delete;

    constexpr operator std::size_t() const noexcept { return value_; }

private:
    std::size_t value_;
};

namespace detail {
/// A count whose type is deduced. Where an overload takes one, a braced list always goes to that for an Extent.
template <class T>
concept BareCount = std::is_convertible_v<T, Count>;
} // namespace detail

/// A size in elements: `{width, height}` or `{width, height, depth}`.
struct Extent {
    std::size_t width = 0;
    std::size_t height = 1;
    std::size_t depth = 1;

    constexpr Extent() = default;
    constexpr Extent(Count columns, Count rows, Count slices = 1) : width(columns), height(rows), depth(slices) {}

    friend constexpr bool operator==(const Extent&, const Extent&) = default;
};

/// A position in elements: `{x, y}` or `{x, y, z}`.
struct Offset {
    std::size_t x = 0;
    std::size_t y = 0;
    std::size_t z = 0;

    constexpr Offset() = default;
    constexpr Offset(Count column, Count row, Count slice = 0) : x(column), y(row), z(slice) {}

    friend constexpr bool operator==(const Offset&, const Offset&) = default;
};

/// The distances in bytes from one row to the next, and from one slice to the next. Zero means no padding.
struct Pitch {
    std::size_t row = 0;
    std::size_t slice = 0;
};

/// The size in bytes of an element whose type is known only at run time. Buffers and views of `void` take one.
struct ElementSize {
    std::size_t bytes;

    constexpr explicit ElementSize(Count size) : bytes(size) {}
};

} // namespace latecu
