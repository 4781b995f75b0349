// How a call fails, and the checks of arguments that most calls make.
#pragma once

#include <latecu/sys/types.hpp>

#include <string>
#include <type_traits>

namespace latecu::emulator {

/// How a modelled function fails. `dispatch` catches it, returns the code and keeps the reason.
struct Refusal {
    sys::Result code;
    std::string why;
};

[[noreturn]] void refuse(sys::Result code, std::string why);
void require(bool condition, sys::Result code, const char* why);
/// Refuses with "invalid value".
void require(bool condition, const char* why);

/// Dereferences a pointer argument, and refuses a null one.
template <class T>
T& required(T* pointer) {
    require(pointer != nullptr, "a pointer argument is null");
    return *pointer;
}

/// Writes an output that the caller may have left out.
template <class T>
void write_if_given(T* pointer, const std::type_identity_t<T>& value) {
    if (pointer)
        *pointer = value;
}

/// Writes an attribute, whose type the caller is trusted to know.
template <class T>
void write_attribute(void* pointer, const std::type_identity_t<T>& value) {
    required(static_cast<T*>(pointer)) = value;
}

/// Sums and products of sizes, which refuse to overflow.
std::size_t checked_add(std::size_t a, std::size_t b);
std::size_t checked_multiply(std::size_t a, std::size_t b);
std::size_t round_up(std::size_t size, std::size_t multiple);

} // namespace latecu::emulator
