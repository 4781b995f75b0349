// The operands that each instruction form is tried with.
#pragma once

#include "emulator/ptx/syntax/keywords.hpp"

#include <vector>

namespace differential {

using latecu::ptx::Type;

inline constexpr std::size_t case_count = 2048;

/// The bits of one operand in each case. The first half of the cases pair each of 32 edge values of the first operand
/// with each of the second's; the rest, and all but 32 if there is only one operand, are seeded and near edges.
std::vector<std::uint64_t> values_for(Type type, std::size_t position, std::size_t operand_count);

/// The widths of a floating-point type's fields; for a pair, those of each half.
struct Layout {
    int exponent = 0, fraction = 0;

    int bits() const { return 1 + exponent + fraction; }
    int bias() const { return (1 << (exponent - 1)) - 1; }
};
Layout layout_of(Type type);

} // namespace differential
