// What every allocator does when the device runs out of memory.
#include "api/memory/allocation.hpp"

#include "api/context/context_wait.hpp"
#include "api/memory/memory_pool.hpp"

namespace latecu::detail {

void reclaim_memory(ContextRef context) {
    force_destroy_deferred();
    const Device device = context.device();
    // Buffers that have died return their memory only when their streams get that far.
    if (trim_shared_pools(device) == 0)
        return;
    if (const WaitResult waited = synchronize_context(context.native()); !waited.was_forbidden_by_capture()) {
        check(waited.result, waited.function);
        trim_shared_pools(device);
    }
}

void fail_allocation(sys::Result result, const char* function, std::size_t bytes) {
    std::size_t free = 0;
    std::size_t total = 0;
    if (result == sys::error_out_of_memory && try_call<&Driver::MemGetInfo_v2>(&free, &total) == sys::success)
        fail(result, function,
             text("The request was for {}, and the device has {} of {} free.", size_text(bytes), size_text(free),
                  size_text(total)));
    fail(result, function, text("The request was for {}.", size_text(bytes)));
}

} // namespace latecu::detail
