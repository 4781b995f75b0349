// What the library is told of a kernel's declared parameters, to hold against the image.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

namespace latecu::detail {

/// The types that two compilers can agree on without sharing a declaration.
enum class Scalar : unsigned char { other, pointer, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

template <class T>
constexpr Scalar scalar_of() {
    if constexpr (std::is_pointer_v<T>) {
        return Scalar::pointer;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? Scalar::f32 : sizeof(T) == 8 ? Scalar::f64 : Scalar::other;
    } else if constexpr (std::is_integral_v<T>) {
        constexpr bool has_sign = std::is_signed_v<T> || std::is_same_v<std::remove_cv_t<T>, char>;
        return sizeof(T) == 1   ? (has_sign ? Scalar::i8 : Scalar::u8)
               : sizeof(T) == 2 ? (has_sign ? Scalar::i16 : Scalar::u16)
               : sizeof(T) == 4 ? (has_sign ? Scalar::i32 : Scalar::u32)
               : sizeof(T) == 8 ? (has_sign ? Scalar::i64 : Scalar::u64)
                                : Scalar::other;
    } else {
        return Scalar::other;
    }
}

struct ParameterType {
    std::size_t size = 0;
    Scalar value = Scalar::other;
    /// What a pointer points to. For any other type, the same as `value`.
    Scalar target = Scalar::other;
};

template <class... Params>
constexpr std::array<ParameterType, sizeof...(Params)> parameter_types() {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): parameters are often pointers
    return {ParameterType{sizeof(Params), scalar_of<Params>(), scalar_of<std::remove_pointer_t<Params>>()}...};
}

} // namespace latecu::detail
