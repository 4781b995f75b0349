// Throws refusals, and does arithmetic on sizes without overflow.
#include "emulator/driver/core/refusal.hpp"

#include <limits>

namespace latecu::emulator {

void refuse(sys::Result code, std::string why) {
    throw Refusal{code, std::move(why)};
}

void require(bool condition, sys::Result code, const char* why) {
    if (!condition)
        refuse(code, why);
}

void require(bool condition, const char* why) {
    require(condition, sys::error_invalid_value, why);
}

std::size_t checked_add(std::size_t a, std::size_t b) {
    require(a <= std::numeric_limits<std::size_t>::max() - b, "a size overflows");
    return a + b;
}

std::size_t checked_multiply(std::size_t a, std::size_t b) {
    require(b == 0 || a <= std::numeric_limits<std::size_t>::max() / b, "a size overflows");
    return a * b;
}

std::size_t round_up(std::size_t size, std::size_t multiple) {
    return checked_add(size, multiple - 1) / multiple * multiple;
}

} // namespace latecu::emulator
