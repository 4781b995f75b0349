// Staging: when a copy of pageable memory is worth latecu's own threads and pinned memory, and who gets them.
#pragma once

#include <latecu/context.hpp>
#include <latecu/detail/region.hpp>

namespace latecu::detail {

/// Makes a copy after the work on `stream`, whose context must be current, and returns when it is complete.
/// Or returns false, having copied nothing, if the driver should have it.
bool try_staged_copy(const Region& from, const Region& to, ContextRef context, sys::Stream stream);

} // namespace latecu::detail
