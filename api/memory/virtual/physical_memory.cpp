// PhysicalMemory: memory without an address, to be mapped or shared with another process.
#include <latecu/virtual_memory.hpp>

#include "api/memory/allocation.hpp"
#include "api/memory/os_handle.hpp"
#include "api/memory/virtual/reservation.hpp"

namespace latecu {

using namespace detail;

namespace {

class PhysicalResource final : public Owned<&Driver::MemRelease> {
public:
    using Owned::Owned;

private:
    void destroy_after_reset() noexcept override { destroy(); }
};

sys::MemAllocationProp properties_for(Device device) {
    return {.type = sys::mem_allocation_type_pinned, .location = location_of(device)};
}

} // namespace

std::size_t page_size(Device device) {
    require_cuda();
    device.require(Feature::virtual_memory);
    const sys::MemAllocationProp properties = properties_for(device);
    return ask<std::size_t, &Driver::MemGetAllocationGranularity>(&properties, sys::mem_alloc_granularity_minimum);
}

PhysicalMemory::PhysicalMemory(ContextRef context, Count bytes, const PhysicalMemoryOptions& options) {
    const ContextGuard guard(context);
    const Device device = context.device();
    size_bytes_ = whole_pages(bytes, page_size(device), "PhysicalMemory");
    sys::MemAllocationProp properties = properties_for(device);
    if (options.interprocess) {
        device.require(Feature::shareable_virtual_memory);
        make_exportable(properties);
    }
    auto memory = make_resource<PhysicalResource>(Access::anchor(context));
    allocate<&Driver::MemCreate>(context, size_bytes_, &memory->handle, size_bytes_, &properties, 0ULL);
    adopt(*this, std::move(memory));
}

PhysicalMemory::PhysicalMemory(ContextRef context, OsHandle shared, Count bytes) {
    const ContextGuard guard(context);
    const Device device = context.device();
    device.require(Feature::shareable_virtual_memory);
    if (!shared)
        refuse_empty("OsHandle");
    size_bytes_ = whole_pages(bytes, page_size(device), "PhysicalMemory");
    auto memory = make_resource<PhysicalResource>(Access::anchor(context));
    if (const sys::Result result = import_physical(memory->handle, std::move(shared)); result != sys::success)
        fail(result, name_of<&Driver::MemImportFromShareableHandle>(),
             "The handle must come from share(), on a GPU that this process can see. Its number alone means nothing "
             "in another process: it has to be inherited or sent.");
    adopt(*this, std::move(memory));
}

PhysicalMemoryRef PhysicalMemoryRef::from_native(ContextRef context, sys::MemGenericAllocationHandle memory,
                                                 Count bytes) {
    auto reference = borrow<PhysicalMemoryRef>(memory, context);
    reference.size_bytes_ = whole_pages(bytes, page_size(context.device()), "from_native");
    return reference;
}

OsHandle share(PhysicalMemoryRef memory) {
    const ContextGuard guard(memory);
    memory.context().device().require(Feature::shareable_virtual_memory);
    OsHandle::Native exported = OsHandle::none;
    const sys::Result result =
        try_call<&Driver::MemExportToShareableHandle>(&exported, memory.native(), exported_handle_type(), 0ULL);
    if (result != sys::success)
        fail(result, name_of<&Driver::MemExportToShareableHandle>(),
             "Only memory that this process made with {.interprocess = true} can be shared.");
    OsHandle handle;
    *handle.put() = exported;
    return handle;
}

} // namespace latecu
