// A memcpy for long runs of bytes that this core will not look at again.
#pragma once

#include <cstddef>

namespace latecu::detail {

/// Where the bytes are written to, on processors that offer a choice.
enum class StoreMode {
    non_temporal, ///< Past the caches, to memory.
    demoted,      ///< To the cache that all cores share.
};

/// Whether this processor has CLDEMOTE. Without it, demoted bytes stay in the core's own cache.
bool can_demote() noexcept;

void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes, StoreMode stores) noexcept;

/// Orders what this thread has moved before its later stores. Call it before telling anyone that the bytes are there.
void store_fence() noexcept;

} // namespace latecu::detail
