// What every allocator does when the device runs out of memory.
#include "api/memory/allocation.hpp"

#include "api/memory/memory_pool.hpp"

namespace latecu::detail {

void reclaim_memory(ContextRef context) {
    destroy_deferred();
    const Device device = context.device();
    // Buffers that have died return their memory only when their streams get that far. A capture cannot be waited for.
    if (trim_shared_pools(device) != 0 && this_thread.capture == nullptr) {
        context.synchronize();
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
