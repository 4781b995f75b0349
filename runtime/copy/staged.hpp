// Hands large copies of pageable memory to the wrappers' staging, which is several times faster than the driver.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

/// Rows of bytes. A linear copy is one row.
struct Rows {
    void* to;
    size_t to_pitch;
    const void* from;
    size_t from_pitch;
    size_t width;
    size_t height;
};

/// Copies after the stream's earlier work and returns when that is complete, as the runtime may with pageable memory.
/// Returns false, having done nothing, for any other copy, and so for every one that the driver would refuse.
bool try_staged_copy(const Rows& rows, cudaMemcpyKind kind, cudaStream_t stream);

} // namespace latecu::runtime
