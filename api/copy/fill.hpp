// The parts of a fill that a graph's fill node needs too.
#pragma once

#include <latecu/detail/region.hpp>

#include <cstdint>
#include <optional>

namespace latecu::detail {

/// What the driver can repeat: one, two or four bytes.
struct Word {
    std::uint32_t value = 0;
    unsigned size = 0;
};

/// Throws unless a value of this size can fill the region.
void check_fill(const Region& to, std::size_t value_size);

/// The word whose repetition fills the region with `value`, if there is one and the region is aligned for it.
std::optional<Word> repeating_word(const Region& to, std::span<const std::byte> value) noexcept;

} // namespace latecu::detail
