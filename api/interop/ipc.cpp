// Sharing device memory and events with other processes.
#include <latecu/ipc.hpp>

#include "api/context/context_wait.hpp"
#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"

namespace latecu {

using namespace detail;

namespace {

constexpr const char* opening_rules =
    "A handle opens only in another process on the same machine, and while what it stands for exists.";

class OpenedMemory final : public Owned<&Driver::IpcCloseMemHandle> {
public:
    using Owned::Owned;

private:
    /// The driver does not promise to wait for work that uses the memory, as it does when freeing.
    bool prepare_to_destroy() noexcept override {
        return handle == 0 || wait_for_context(context()).allows_destruction();
    }
};

struct Allocation {
    sys::Deviceptr base = 0;
    std::size_t size = 0;
};

Allocation allocation_at(sys::Deviceptr address) {
    Allocation allocation;
    call<&Driver::MemGetAddressRange_v2>(&allocation.base, &allocation.size, address);
    return allocation;
}

} // namespace

IpcMemoryHandle detail::share_region(const Region& memory) {
    require_value(memory);
    if (is_stream_ordered(memory))
        refuse("share", "a buffer that was made on a stream cannot be shared; make it on a context");
    if (memory.layout.count() == 0)
        refuse("share", "there are no elements to share");
    const ContextRef context = context_of(memory.anchor);
    const ContextGuard guard(context);
    context.device().require(Feature::ipc);

    const sys::Deviceptr address = device_address(memory.address);
    const sys::Deviceptr base = allocation_at(address).base;
    IpcMemoryHandle handle{.offset = static_cast<std::size_t>(address - base),
                           .element_size = memory.layout.element_size,
                           .extent = memory.layout.extent,
                           .pitch = memory.layout.pitch};
    if (const sys::Result result = try_call<&Driver::IpcGetMemHandle>(&handle.native, base); result != sys::success)
        fail(result, name_of<&Driver::IpcGetMemHandle>(),
             "Only a plain allocation can be shared this way; for virtual memory, share its PhysicalMemory.");
    return handle;
}

Region detail::open_region(ContextRef context, const IpcMemoryHandle& handle, std::size_t element_size,
                           std::size_t alignment, int rank) {
    const ContextGuard guard(context);
    if (handle.element_size == 0)
        refuse_empty("IpcMemoryHandle");
    if (element_size != 0 && element_size != handle.element_size)
        refuse("IpcBuffer", text("the shared elements have {} bytes, not {}", handle.element_size, element_size));
    if (handle.offset % alignment != 0)
        refuse("IpcBuffer", text("the shared elements are not aligned to {} bytes", alignment));
    const Layout layout = make_layout(handle.element_size, handle.extent, handle.pitch, rank);
    context.device().require(Feature::ipc);

    auto memory = make_resource<OpenedMemory>(Access::anchor(context));
    const sys::Result result =
        try_call<&Driver::IpcOpenMemHandle_v2>(&memory->handle, handle.native, sys::ipc_mem_lazy_enable_peer_access);
    if (result != sys::success)
        fail(result, name_of<&Driver::IpcOpenMemHandle_v2>(), opening_rules);

    // The sizes came from outside, and may have been damaged on the way.
    const Allocation allocation = allocation_at(memory->handle);
    const auto room = static_cast<std::size_t>(allocation.base + allocation.size - memory->handle);
    if (handle.offset > room || span_bytes(layout) > room - handle.offset)
        refuse("IpcBuffer", text("the handle tells of {} bytes at offset {}, and its allocation has {}",
                                 span_bytes(layout), handle.offset, room));
    Region region = into_region(std::move(memory), MemoryKind::device, layout);
    region.address = static_cast<std::byte*>(region.address) + handle.offset;
    return region;
}

IpcEventHandle share(EventRef event) {
    const ContextGuard guard(event);
    event.context().device().require(Feature::ipc);
    IpcEventHandle handle;
    if (const sys::Result result = try_call<&Driver::IpcGetEventHandle>(&handle.native, event.native());
        result != sys::success)
        fail(result, name_of<&Driver::IpcGetEventHandle>(),
             "Only an event that this process made with {.interprocess = true} can be shared.");
    return handle;
}

IpcEvent::IpcEvent(ContextRef context, const IpcEventHandle& handle) {
    const ContextGuard guard(context);
    context.device().require(Feature::ipc);
    auto event = make_resource<Owned<&Driver::EventDestroy_v2>>(Access::anchor(context));
    if (const sys::Result result = try_call<&Driver::IpcOpenEventHandle>(&event->handle, handle.native);
        result != sys::success)
        fail(result, name_of<&Driver::IpcOpenEventHandle>(), opening_rules);
    adopt(*this, std::move(event));
}

} // namespace latecu
