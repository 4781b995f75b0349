// What the allocators of device memory share.
#pragma once

#include "api/core/owned.hpp"

#include <latecu/context.hpp>

#include <algorithm>

namespace latecu::detail {

/// Memory from cuMemAlloc, cuMemAllocPitch or cuMemAllocManaged.
using PlainAllocation = Owned<&Driver::MemFree_v2>;

inline sys::MemLocation location_of(Device device) noexcept {
    return {.type = sys::mem_location_type_device, .id = device.ordinal()};
}

/// Makes room after an allocation ran out of memory. The context must be current.
void reclaim_memory(ContextRef context);

[[noreturn]] void fail_allocation(sys::Result result, const char* function, std::size_t bytes);

/// Calls a function that takes memory. If that is short, it makes room and tries once more.
template <auto entry, class... Args>
[[nodiscard]] sys::Result try_allocate(ContextRef context, Args... arguments) {
    // The graph would be left pointing to memory that is local to the captured work.
    if (this_thread.capture != nullptr)
        refuse(name_of<entry>(), "this thread is capturing a graph; allocate memory before the capture",
               sys::error_stream_capture_unsupported);
    const sys::Result result = try_call<entry>(arguments...);
    if (result != sys::error_out_of_memory)
        return result;
    reclaim_memory(context);
    return try_call<entry>(arguments...);
}

/// The same, for about `bytes`, throwing if it fails.
template <auto entry, class... Args>
void allocate(ContextRef context, std::size_t bytes, Args... arguments) {
    if (const sys::Result result = try_allocate<entry>(context, arguments...); result != sys::success)
        fail_allocation(result, name_of<entry>(), bytes);
}

/// The region that a buffer takes over, and with it the reference to the resource.
template <class R>
Region into_region(Retained<R> resource, MemoryKind kind, const Layout& layout) noexcept {
    resource->held_bytes = std::max(resource->held_bytes, layout.count() * layout.element_size);
    void* const address = reinterpret_cast<void*>(resource->handle);
    return {.kind = kind, .address = address, .layout = layout, .anchor = std::move(resource).into_anchor()};
}

} // namespace latecu::detail
