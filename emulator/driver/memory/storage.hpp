// Bytes on the host, for memory and arrays to live in.
#pragma once

#include <cstddef>
#include <memory>

namespace latecu::emulator {

/// The alignment of every allocation and of the pitches that the driver chooses.
constexpr std::size_t allocation_alignment = 512;
/// Storage of up to this size comes from the heap. What is larger starts as zeros, and costs memory as it is touched.
constexpr std::size_t largest_on_heap = 1 << 20;

/// How many addresses after storage of this size belong to nothing, so that running off it lands in no other.
std::size_t gap_after(std::size_t size);

/// Its contents are undefined.
std::shared_ptr<std::byte> make_storage(std::size_t size);
std::shared_ptr<std::byte> make_zeros(std::size_t size);
/// For memory that may not be needed yet. The Personality neither commits nor poisons it.
std::shared_ptr<std::byte> make_untouched_storage(std::size_t size);

} // namespace latecu::emulator
