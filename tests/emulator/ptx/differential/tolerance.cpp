// The error that PTX allows each approximate instruction.
#include "tolerance.hpp"

#include <cmath>
#include <numbers>

namespace differential {
namespace {

double number_of(std::uint64_t bits, const Layout& layout) {
    const std::uint64_t unit = std::uint64_t{1} << layout.fraction, fraction = bits % unit;
    const int top = (1 << layout.exponent) - 1, exponent = static_cast<int>(bits / unit) & top;
    const double size = exponent == top ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                                        : std::ldexp(static_cast<double>(fraction + (exponent > 0 ? unit : 0)),
                                                     std::max(exponent, 1) - layout.bias() - layout.fraction);
    return (bits >> (layout.bits() - 1) & 1) != 0 ? -size : size;
}

// The errors that the PTX manual states, each with one unit in the last place for our own rounding.
double allowed_error(const Subject& subject, double input, double recorded, double last_place) {
    const auto is = [&](const char* opcode) { return subject.name.starts_with(opcode); };
    if (is("sin") || is("cos")) {
        const double half_turns = std::abs(input) / std::numbers::pi;
        return half_turns <= 2 ? std::exp2(-20.5) + last_place : half_turns <= 100 ? std::exp2(-14.7) : 2;
    }
    if (is("lg2"))
        return 0x1p-22 * std::max(1.0, std::abs(recorded)) + last_place;
    if (is("tanh") && subject.type == Type::f32)
        return 0x1p-11 * std::abs(recorded);
    if (subject.type == Type::f64 && subject.name.find("ftz") != std::string::npos)
        return 0x1p32 * last_place; // Only the upper word is computed.
    return (is("rcp") || bits_of(subject.type) == 16 || subject.name.ends_with("x2") ? 1 : 2) * last_place;
}

} // namespace

bool is_close(const Subject& subject, std::uint64_t input, std::uint64_t result, std::uint64_t recorded) {
    const Layout layout = layout_of(subject.type);
    const std::uint64_t mask = UINT64_MAX >> (64 - layout.bits());
    for (int shift = 0; shift < static_cast<int>(bits_of(subject.type)); shift += layout.bits()) {
        const std::uint64_t our_bits = result >> shift & mask, their_bits = recorded >> shift & mask;
        if (our_bits == their_bits)
            continue;
        const double ours = number_of(our_bits, layout), theirs = number_of(their_bits, layout);
        const double last_place = std::abs(number_of(their_bits ^ 1, layout) - theirs);
        // NaNs and infinities have to be the same, and so has the sign of a zero unless it is a rounding error.
        if ((ours == theirs && !subject.name.starts_with("sin")) ||
            !(std::abs(ours - theirs) <=
              allowed_error(subject, number_of(input >> shift & mask, layout), theirs, last_place)))
            return false;
    }
    return true;
}

} // namespace differential
