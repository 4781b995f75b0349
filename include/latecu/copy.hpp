// Blocking copies and fills. Stream has the same two, in its order.
#pragma once

#include <latecu/detail/region.hpp>

#include <limits>

namespace latecu {

class StreamBase;

namespace detail {

/// Without a stream, these block.
void copy(const Region& from, const Region& to, const StreamBase* stream);
void fill(const Region& to, std::span<const std::byte> value, const StreamBase* stream);

/// A value for elements of void: an object, or a span of its bytes.
template <class Value>
concept UntypedValue = SelfContained<Value> || (std::is_trivially_copyable_v<Value> &&
                                                std::is_convertible_v<Value, std::span<const std::byte>>);

template <class To, class Value>
concept Fillable =
    Writable<To> && Storable<Element<To>> &&
    (std::is_void_v<Element<To>> ? UntypedValue<Value> : std::is_convertible_v<const Value&, Element<To>>);

/// The value that a fill of `To` takes when its type is not deduced, as from a braced list.
template <class To>
using FillValue = std::conditional_t<std::is_void_v<Element<To>>, std::byte, Element<To>>;

[[noreturn]] void refuse_fill_value(double value, std::size_t element_size);

/// Whether a number means the same as a T. An integer may have the other sign, as -1 and 0xFF do for "all ones", and a
/// floating-point number may be rounded.
template <class T, class Value>
bool survives_as(Value value) noexcept {
    if constexpr (Whole<T> && Whole<Value>) {
        return detail::in_range<std::make_signed_t<T>>(value) || detail::in_range<std::make_unsigned_t<T>>(value);
    } else if constexpr (Whole<T> && std::is_floating_point_v<Value>) {
        using Limits = std::numeric_limits<T>;
        constexpr T half_range = (Limits::max)() / 2 + 1;
        return value >= static_cast<Value>(Limits::lowest()) && value < static_cast<Value>(half_range) * 2 &&
               static_cast<Value>(static_cast<T>(value)) == value;
    } else if constexpr (std::is_floating_point_v<T> && std::is_floating_point_v<Value>) {
        const auto is_finite = [](auto number) { return number * 0 == 0; };
        return is_finite(static_cast<T>(value)) || !is_finite(value);
    } else {
        return true;
    }
}

/// A fill's value as it will be in memory. Throws for a number that the elements cannot hold.
template <class To, class Value>
auto fill_element(const Value& value) {
    using Stored = std::conditional_t<std::is_void_v<Element<To&>>, Value, Element<To&>>;
    if constexpr (std::is_arithmetic_v<Value>) {
        if (!detail::survives_as<Stored>(value))
            refuse_fill_value(static_cast<double>(value), sizeof(Stored));
    }
    return static_cast<Stored>(value);
}

/// The bytes of what fill_element() gave.
template <class To, class Value>
std::span<const std::byte> fill_bytes(const Value& element) {
    if constexpr (std::is_void_v<Element<To&>> && !SelfContained<Value>)
        return element;
    else
        return std::as_bytes(std::span<const Value, 1>(&element, 1));
}

template <class To, class Value>
void fill_with(To& to, const Value& value, const StreamBase* stream) {
    const auto element = fill_element<To>(value);
    fill(region_of(to), fill_bytes<To>(element), stream);
}

} // namespace detail

/// Copies between any two of: buffers, views, arrays, and contiguous host ranges. The extents must be equal, or one
/// side be linear with as many elements as the other; the two must not overlap.
/// First waits for a stream-ordered buffer's own stream, and returns only when the copy is complete.
template <class From, class To>
    requires detail::Copyable<From, To>
void copy(From&& from, To&& to) {
    detail::copy(detail::region_of(from), detail::region_of(to), nullptr);
}

/// Sets every element, leaving padding alone. Blocks as copy() does. Throws for a number that no element can hold.
/// For elements of void, the value is any object of their size, or a std::span of as many bytes.
template <class To, class Value = detail::FillValue<To>>
    requires detail::Fillable<To, Value>
void fill(To&& to, const Value& value) {
    detail::fill_with(to, value, nullptr);
}

} // namespace latecu
