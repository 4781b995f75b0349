// The rows of the groups `cpu` and `checks`.
#pragma once

#include "../row.hpp"

#include <latecu/context.hpp>

namespace bench {

/// Each kernel beside its plain loop and PoCL, and then their geometric means. The device has `threads` threads.
Rows kernel_rows(latecu::ContextRef device, int threads, bool is_quick);

/// The same kernels on the simulator, under each check, beside their plain loops.
Rows check_rows(latecu::ContextRef simulator, int threads, bool is_quick);

/// What a launch and a module cost, whatever is in them.
Rows overhead_rows(latecu::ContextRef device, bool is_quick);

} // namespace bench
