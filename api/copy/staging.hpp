// Staging speeds up a large copy of pageable memory, by passing it through pinned memory on several threads. This part
// decides which copies are staged, and owns the threads and the memory.
#pragma once

#include <latecu/context.hpp>
#include <latecu/detail/region.hpp>

namespace latecu::detail {

/// Makes a copy after the work on `stream`, whose context must be current, and returns when it is complete.
/// Or returns false, having copied nothing, if the driver should have it.
bool try_staged_copy(const Region& from, const Region& to, ContextRef context, sys::Stream stream);

} // namespace latecu::detail
