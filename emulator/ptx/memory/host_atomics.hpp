// The atomic operations on host memory that std::atomic_ref cannot do.
#pragma once

#include "../simd/lanes.hpp"

#include <cstddef>

namespace latecu::ptx {

/// Sixteen bytes, low half first.
using Bits128 = std::array<u64, 2>;

/// Stores `desired` if the 16 aligned bytes hold `expected`, and returns what they held. It is atomic across launches,
/// and always needs memory that can be written.
Bits128 compare_and_swap_128(std::byte* memory, Bits128 expected, Bits128 desired);
Bits128 exchange_128(std::byte* memory, Bits128 desired);

/// These two are for an aligned word that lies only partly inside an allocation, so AddressSanitizer does not see them.
u32 load_partial_word(const std::byte* word);
bool compare_exchange_partial_word(std::byte* word, u32& expected, u32 desired);

} // namespace latecu::ptx
