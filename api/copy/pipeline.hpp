// One staged copy: the crew moves chunks between pageable and pinned memory while the GPU moves others on.
#pragma once

#include "api/copy/chunks.hpp"

namespace latecu::detail {

/// Whether chunks of a ring of this size can reach the device's side of a copy in a few calls of the driver each.
bool suits_pipeline(const Region& device, std::size_t ring_bytes) noexcept;

enum class Staged {
    not_at_all, ///< Other copies left it no room.
    alone,      ///< The workers came late, or not at all.
    with_help,
};

/// Copies between pageable memory and the device, on a stream of the current context. When it returns or throws,
/// neither the crew nor the GPU is using the memory or the pool.
Staged run_pipeline(const Region& from, const Region& to, sys::Stream stream, PinnedPool::Share& share,
                    WorkerPool& workers, ChunkEvents& events);

} // namespace latecu::detail
