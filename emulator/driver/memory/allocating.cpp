// Plain, pinned and registered memory.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/graph_memory.hpp"

namespace latecu::emulator {
namespace {

// Work that is still queued keeps the memory until it has run.
void free_behind_work(const std::shared_ptr<Allocation>& allocation) {
    const auto follower = create_in<Stream>(allocation->context, Owner::driver);
    follower->flags = sys::stream_non_blocking;
    enqueue(*follower, {}, tails(*allocation->context));
    free_in_order(*follower, {allocation});
    destroy(*follower);
}

// As on a GPU, freeing waits for all the work of the memory's context, unless the memory is a pool's.
void free_allocation(sys::Deviceptr address, std::initializer_list<Allocation::Kind> kinds) {
    const auto allocation = find_allocation(address);
    if (!allocation || !allocation->alive || !allocation->created_by || allocation->address != address ||
        !std::set(kinds).contains(allocation->kind))
        refuse(sys::error_invalid_value,
               "the pointer is not the start of a live allocation of this kind: it is " + describe_address(address));
    if (allocation->kind != Allocation::pooled)
        finish(tails(*allocation->context));
    else if (personality().is_lenient() && !are_reached(tails(*allocation->context)))
        return free_behind_work(allocation);
    destroy(*allocation);
}

void allocate_pinned(void** out, std::size_t size, unsigned flags) {
    auto& result = required(out);
    constexpr unsigned known =
        sys::memhostalloc_portable | sys::memhostalloc_devicemap | sys::memhostalloc_writecombined;
    require((flags & ~known) == 0, "unknown flags");
    if (size == 0) {
        current_context();
        result = nullptr;
        return;
    }
    const auto allocation = allocate(Allocation::pinned, size);
    allocation->flags = flags | sys::memhostalloc_devicemap; // Unified addressing maps it all.
    result = pointer_to(allocation->address);
}

// A GPU answers for mappings too, wherever their memory is.
std::shared_ptr<Allocation> host_allocation(const void* pointer, bool may_be_managed) {
    current_context();
    auto allocation = get_allocation(address_of(pointer));
    require(allocation->on_host() || allocation->kind == Allocation::mapped ||
                (may_be_managed && allocation->kind == Allocation::managed),
            "the memory is neither pinned nor registered");
    return allocation;
}

void model_host_memory(Model& cu) {
    cu.MemAllocHost_v2 = [](void** out, std::size_t size) { allocate_pinned(out, size, 0); };
    cu.MemHostAlloc = allocate_pinned;
    cu.MemFreeHost = [](void* pointer) {
        if (pointer)
            free_allocation(address_of(pointer), {Allocation::pinned});
    };
    cu.MemHostGetFlags = [](unsigned* flags, void* pointer) {
        required(flags) = host_allocation(pointer, true)->flags;
    };
    cu.MemHostGetDevicePointer_v2 = [](sys::Deviceptr* out, void* pointer, unsigned flags) {
        require(flags == 0, "the flags must be 0");
        host_allocation(pointer, false);
        required(out) = address_of(pointer);
    };
    cu.MemHostRegister = cu.MemHostRegister_v2 = [](void* pointer, std::size_t size, unsigned flags) {
        const auto context = current_context();
        context->device->require_feature(sys::device_attribute_host_register_supported);
        require(pointer != nullptr && size > 0 && flags < 16, "the range is empty, or the flags are unknown");
        require(!(flags & sys::memhostregister_iomemory), sys::error_not_supported,
                "CU_MEMHOSTREGISTER_IOMEMORY is not modelled");
        if (const auto other = find_overlap(address_of(pointer), size))
            refuse(other->kind == Allocation::registered ? sys::error_host_memory_already_registered
                                                         : sys::error_invalid_value,
                   "the range overlaps memory that the driver already knows");
        const std::shared_ptr<std::byte> borrowed(std::shared_ptr<void>(), static_cast<std::byte*>(pointer));
        const auto added =
            add_allocation(Allocation::registered, context, context.get(), Owner::program, borrowed, size);
        added->flags = (flags & sys::memhostregister_portable) | sys::memhostregister_devicemap;
        added->is_read_only = (flags & sys::memhostregister_read_only) != 0;
    };
    cu.MemHostUnregister = [](void* pointer) {
        require(pointer != nullptr, "the pointer is null");
        require(find_allocation(address_of(pointer)) != nullptr, sys::error_host_memory_not_registered,
                "the memory is not registered");
        free_allocation(address_of(pointer), {Allocation::registered});
    };
}

} // namespace

void model_memory(Model& cu) {
    model_host_memory(cu);

    cu.MemGetInfo_v2 = [](std::size_t* free, std::size_t* total) {
        const Device& gpu = *current_context()->device;
        write_if_given(free, personality().free_memory(gpu));
        write_if_given(total, gpu.total_memory);
    };
    cu.MemAlloc_v2 = [](sys::Deviceptr* out, std::size_t size) {
        auto& result = required(out);
        result = allocate(Allocation::plain, size)->address;
    };
    cu.MemAllocPitch_v2 = [](sys::Deviceptr* out, std::size_t* pitch, std::size_t width, std::size_t height,
                             unsigned element_size) {
        require(out && pitch, "a pointer argument is null");
        require(element_size == 4 || element_size == 8 || element_size == 16, "the element size must be 4, 8 or 16");
        const std::size_t padded = round_up(width, allocation_alignment);
        *out = allocate(Allocation::plain, checked_multiply(padded, height))->address;
        *pitch = padded;
    };
    cu.MemFree_v2 = [](sys::Deviceptr address) {
        if (const auto allocation = find_allocation(address); allocation && allocation->kind == Allocation::in_graph)
            GraphMemory::at(address)->free_now();
        else if (address != 0)
            free_allocation(address, {Allocation::plain, Allocation::pooled, Allocation::managed});
    };
}

} // namespace latecu::emulator
