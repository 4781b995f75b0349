// How the runtime's functions call the driver, and how they fail.
#pragma once

#include "runtime/generated/functions.hpp"

#include <latecu/driver.hpp>

#include <cstdint>
#include <type_traits>

namespace latecu::runtime {

/// What a written function throws. enter() returns its code to the program.
struct Failure {
    cudaError_t code;
};

[[noreturn]] void fail(cudaError_t code);

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
    if (!condition)
        fail(code);
}

/// What an argument points to. A null pointer fails.
template <class T>
T& required(T* argument) {
    require(argument != nullptr);
    return *argument;
}

template <class T>
concept Complete = std::is_object_v<T> && requires { sizeof(T); };

/// Takes a value of the runtime's for its twin in the driver, or the reverse. Twins have the same bits: enums have the
/// same numbers, handles are the same objects, and structs have the same layout.
template <class To, class From>
To twin(From value) noexcept {
    if constexpr (std::is_convertible_v<From, To> || std::is_enum_v<From> || std::is_enum_v<To>) {
        return static_cast<To>(value);
    } else if constexpr (std::is_class_v<From>) {
        return __builtin_bit_cast(To, value);
    } else {
        using Source = std::remove_pointer_t<From>;
        using Target = std::remove_pointer_t<To>;
        if constexpr (std::is_pointer_v<From> && std::is_pointer_v<To> && Complete<Source> && Complete<Target>)
            static_assert(sizeof(Source) == sizeof(Target)); // NOLINT(bugprone-sizeof-expression)
        return (To)(std::uintptr_t)value;                    // Some of the driver's parameters lack the const.
    }
}

/// Calls an entry of the driver with the runtime's arguments. The two number their errors alike.
template <class... Parameters, class... Arguments>
cudaError_t try_call(sys::Result (*sys::Table::*entry)(Parameters...), Arguments... arguments) noexcept {
    const Driver& loaded = driver();
    const sys::Result result = (loaded.*entry)(twin<Parameters>(arguments)...);
    if (result == sys::error_not_supported && !loaded.has(entry))
        return cudaErrorCallRequiresNewerDriver;
    return twin<cudaError_t>(result);
}

inline void check(cudaError_t code) {
    require(code == cudaSuccess, code);
}

/// The same, and throws if it fails.
template <class Entry, class... Arguments>
void call(Entry entry, Arguments... arguments) {
    check(try_call(entry, arguments...));
}

/// Calls an entry that gives one value through its first parameter.
template <class Value, class... Parameters, class... Arguments>
Value get(sys::Result (*sys::Table::*entry)(Value*, Parameters...), Arguments... arguments) {
    Value value{};
    call(entry, &value, arguments...);
    return value;
}

/// The stream that a program built for per-thread default streams means.
inline cudaStream_t or_per_thread(cudaStream_t stream) noexcept {
    return stream != nullptr ? stream : sys::stream_per_thread();
}

/// The CUDA that the program was built with: 12 or 13. Each one's exports define it.
extern const int cuda_major;

} // namespace latecu::runtime
