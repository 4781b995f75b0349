// The per-thread state, and the errors for threads that may not use the driver.
#include "api/core/thread_state.hpp"

#include "api/core/call.hpp"

namespace latecu::detail {

constinit thread_local ThreadState this_thread;

void refuse_in_callback() {
    refuse("latecu", "a stream callback must not use CUDA; hand the work to another thread", sys::error_not_permitted);
}

void refuse_in_forked_child() {
    refuse("latecu", "this process was forked after CUDA started, so it cannot use the GPU: fork first, or exec",
           sys::error_not_initialized);
}

} // namespace latecu::detail
