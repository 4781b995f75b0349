// One staged copy: threads move chunks between pageable and pinned memory, while the GPU moves other chunks between
// pinned memory and the device.
#pragma once

#include "api/copy/chunk_window.hpp"

namespace latecu::detail {

/// Whether the device's side of a copy can be divided into chunks that take only a few calls of the driver each.
bool suits_pipeline(const Region& device, std::size_t slab_bytes) noexcept;

enum class StagingOutcome {
    not_staged,   ///< Other copies had all the pinned memory.
    staged_alone, ///< The workers came late, or not at all.
    staged_with_help,
};

/// Copies between pageable memory and the device, on a stream of the current context. When it returns or throws,
/// neither a worker nor the GPU is using the memory or the pool.
StagingOutcome run_pipeline(const Region& from, const Region& to, sys::Stream stream, PinnedPool::Share& share,
                            WorkerPool& workers, ChunkEvents& events);

} // namespace latecu::detail
