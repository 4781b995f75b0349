// Page-locked host memory: allocated for a PinnedBuffer, or the user's own for a RegisteredMemory.
#include <latecu/pinned_buffer.hpp>

#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"
#include "api/stream/pending_work.hpp"

namespace latecu::detail {

Region allocate_pinned(ContextRef context, const Layout& layout, const PinnedOptions& options) {
    const ContextGuard guard(context);
    auto memory = make_resource<OwnedUntilIdle<&Driver::MemFreeHost>>(Access::anchor(context));
    const unsigned flags = (options.mapped ? sys::memhostalloc_devicemap : 0U) |
                           (options.portable ? sys::memhostalloc_portable : 0U) |
                           (options.write_combined ? sys::memhostalloc_writecombined : 0U);
    if (const std::size_t bytes = span_bytes(layout); bytes != 0) {
        const auto entry = flags == 0 ? name_of<&Driver::MemAllocHost_v2>() : name_of<&Driver::MemHostAlloc>();
        const sys::Result result = flags == 0
                                       ? try_allocate<&Driver::MemAllocHost_v2>(context, &memory->handle, bytes)
                                       : try_allocate<&Driver::MemHostAlloc>(context, &memory->handle, bytes, flags);
        if (result != sys::success)
            fail(result, entry, text("The request was for {} of pinned host memory.", size_text(bytes)));
    }
    return into_region(std::move(memory), MemoryKind::pinned, layout);
}

Region register_host(ContextRef context, const Region& memory, const PinnedOptions& options, bool read_only) {
    if (options.write_combined)
        refuse("RegisteredMemory", "memory that already exists cannot be made write-combined");
    const ContextGuard guard(context);
    auto pinned = make_resource<OwnedUntilIdle<&Driver::MemHostUnregister>>(Access::anchor(context));
    if (const std::size_t bytes = span_bytes(memory.layout); bytes != 0) {
        // Constant elements may lie in pages that cannot be written, which only the read-only kind of pinning takes.
        read_only = read_only &&
                    context.device().info().attribute(sys::device_attribute_read_only_host_register_supported) == 1;
        const unsigned flags = (options.mapped ? sys::memhostregister_devicemap : 0U) |
                               (options.portable ? sys::memhostregister_portable : 0U) |
                               (read_only ? sys::memhostregister_read_only : 0U);
        call<&Driver::MemHostRegister_v2>(memory.address, bytes, flags);
        pinned->handle = memory.address;
        // Its owner is about to reuse the addresses, so if it is queued, it must not wait for an idle GPU.
        pinned->held_bytes = max_deferred_bytes;
        pinned->pins_user_memory = true;
    }
    return into_region(std::move(pinned), MemoryKind::pinned, memory.layout);
}

Region device_alias(const Region& host) {
    require_value(host);
    Region alias = host;
    alias.kind = MemoryKind::device;
    if (host.kind == MemoryKind::pinned && host.layout.count() != 0) {
        const ContextGuard guard(context_of(host.anchor));
        alias.address = as_pointer(ask<sys::Deviceptr, &Driver::MemHostGetDevicePointer_v2>(host.address, 0U));
    }
    return alias;
}

} // namespace latecu::detail
