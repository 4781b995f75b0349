// A memcpy for long runs of bytes that this core will not look at again.
#pragma once

#include <cstddef>

namespace latecu::detail {

/// Where the bytes are written to, on processors that offer a choice.
enum class Stores { past_the_caches, into_shared_cache };

/// Whether this processor can hand a line on to the cache that all cores share. Where not, the core keeps it.
bool can_store_into_shared_cache() noexcept;

void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Stores stores) noexcept;

/// Orders what this thread has moved before its later stores. Call it before telling anyone that the bytes are there.
void finish_moving() noexcept;

} // namespace latecu::detail
