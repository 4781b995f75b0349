#include "emulator/driver/memory/memory.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/core/platform.hpp"

#include <cstring>
#include <new>

namespace latecu::sim {
namespace {

// Freed allocations keep their addresses for a while, so that a stale pointer is known for one.
struct AddressSpace {
    std::map<sys::Deviceptr, std::shared_ptr<Allocation>> allocations;
    std::deque<std::shared_ptr<Allocation>> freed;
    std::size_t freed_bytes = 0;
};

constexpr std::size_t most_freed_allocations = 256, most_freed_bytes = 64 << 20;
constexpr std::size_t largest_on_heap = 1 << 20;

void forget(const Allocation& allocation) {
    auto& allocations = the<AddressSpace>().allocations;
    if (const auto found = allocations.find(allocation.address);
        found != allocations.end() && found->second.get() == &allocation)
        allocations.erase(found);
}

void quarantine(Allocation& allocation) {
    auto& space = the<AddressSpace>();
    space.freed.push_back(share(allocation));
    space.freed_bytes += allocation.size;
    while (space.freed.size() > most_freed_allocations || space.freed_bytes > most_freed_bytes) {
        forget(*space.freed.front());
        space.freed_bytes -= space.freed.front()->size;
        space.freed.pop_front();
    }
}

void require_within(const Allocation& first, sys::Deviceptr address, std::size_t size) {
    require(first.alive, "the memory has been freed");
    const sys::Deviceptr end = plus(address, size);
    // Mappings that touch are one range.
    for (const Allocation* allocation = &first;;) {
        require(allocation->kind != Allocation::mapped || !allocation->access.empty(),
                "no device has been given access to a mapping");
        if (end <= allocation->address + allocation->size)
            return;
        allocation = allocation->kind == Allocation::mapped
                         ? find_allocation(allocation->address + allocation->size).get()
                         : nullptr;
        if (!allocation || allocation->kind != Allocation::mapped)
            refuse(sys::error_invalid_value, std::to_string(size) + " bytes at offset " +
                                                 std::to_string(address - first.address) +
                                                 " overrun an allocation of " + std::to_string(first.size));
    }
}

// As on a GPU, freeing waits for all the work of the memory's context.
void free_allocation(sys::Deviceptr address, std::initializer_list<Allocation::Kind> kinds, sys::Result otherwise) {
    forbid_during_capture();
    const auto allocation = find_allocation(address);
    require(allocation && allocation->alive && allocation->creator && allocation->address == address &&
                std::set(kinds).contains(allocation->kind),
            otherwise, "the pointer is not the start of a live allocation of this kind");
    finish(tails(*allocation->context));
    destroy(*allocation);
}

void allocate_pinned(void** out, std::size_t size, unsigned flags) {
    auto& result = need(out);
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

std::shared_ptr<Allocation> host_allocation(const void* pointer) {
    current_context();
    auto allocation = get_allocation(address_of(pointer));
    require(allocation->on_host(), "the memory is neither pinned nor registered");
    return allocation;
}

void model_host_memory(Model& cu) {
    cu.MemAllocHost_v2 = [](void** out, std::size_t size) { allocate_pinned(out, size, 0); };
    cu.MemHostAlloc = allocate_pinned;
    cu.MemFreeHost = [](void* pointer) {
        if (pointer)
            free_allocation(address_of(pointer), {Allocation::pinned}, sys::error_invalid_value);
    };
    cu.MemHostGetFlags = [](unsigned* flags, void* pointer) { need(flags) = host_allocation(pointer)->flags; };
    cu.MemHostGetDevicePointer_v2 = [](sys::Deviceptr* out, void* pointer, unsigned flags) {
        require(flags == 0, "the flags must be 0");
        host_allocation(pointer);
        need(out) = address_of(pointer);
    };
    cu.MemHostRegister = cu.MemHostRegister_v2 = [](void* pointer, std::size_t size, unsigned flags) {
        const auto context = current_context();
        forbid_during_capture();
        context->device->require_feature(sys::device_attribute_host_register_supported);
        require(pointer != nullptr && size > 0 && flags < 16, "the range is empty, or the flags are unknown");
        const auto& allocations = the<AddressSpace>().allocations;
        if (auto last = allocations.lower_bound(plus(address_of(pointer), size)); last != allocations.begin()) {
            const Allocation& other = *(--last)->second;
            require(other.address + other.size <= address_of(pointer),
                    other.kind == Allocation::registered ? sys::error_host_memory_already_registered
                                                         : sys::error_invalid_value,
                    "the range overlaps memory that the driver already knows");
        }
        const std::shared_ptr<std::byte> borrowed(std::shared_ptr<void>(), static_cast<std::byte*>(pointer));
        add_allocation(Allocation::registered, context, context.get(), Owner::program, borrowed, size)->flags =
            (flags & sys::memhostregister_portable) | sys::memhostregister_devicemap;
    };
    cu.MemHostUnregister = [](void* pointer) {
        free_allocation(address_of(pointer), {Allocation::registered}, sys::error_host_memory_not_registered);
    };
}

// With no allocation, it gives the defaults that cuPointerGetAttributes has for pageable memory.
void describe_pointer(void* out, sys::PointerAttribute attribute, sys::Deviceptr address, const Allocation* found) {
    const Allocation none;
    const Allocation& allocation = found ? *found : none;
    const bool is_plain = found && allocation.kind == Allocation::plain;
    const bool is_managed = allocation.kind == Allocation::managed;
    switch (attribute) {
    case sys::pointer_attribute_context: // Pools and mappings belong to no context.
        return answer<sys::Context>(out, found && !allocation.pool && allocation.kind != Allocation::mapped
                                             ? handle(*allocation.context)
                                             : nullptr);
    case sys::pointer_attribute_memory_type:
        return answer<unsigned>(out, !found ? 0 : allocation.on_host() ? sys::memorytype_host : sys::memorytype_device);
    case sys::pointer_attribute_device_pointer:
        return answer<sys::Deviceptr>(out, found ? address : 0);
    case sys::pointer_attribute_host_pointer:
        return answer<void*>(out, !found || allocation.on_host() || is_managed ? pointer_to(address) : nullptr);
    case sys::pointer_attribute_p2p_tokens:
        require(is_plain, "only memory from cuMemAlloc has peer-to-peer tokens");
        return answer<sys::PointerAttributeP2pTokens>(out,
                                                      {allocation.id, static_cast<unsigned>(allocation.context->id)});
    case sys::pointer_attribute_sync_memops:
        return answer<unsigned>(out, allocation.sync_memops);
    case sys::pointer_attribute_buffer_id:
        return answer<unsigned long long>(out, allocation.id);
    case sys::pointer_attribute_is_managed:
        return answer<unsigned>(out, is_managed);
    case sys::pointer_attribute_device_ordinal:
        return answer<int>(out, found ? allocation.device->ordinal : sys::device_invalid);
    case sys::pointer_attribute_is_legacy_cuda_ipc_capable:
        return answer<unsigned>(out, is_plain);
    case sys::pointer_attribute_range_start_addr:
        return answer<sys::Deviceptr>(out, allocation.address);
    case sys::pointer_attribute_range_size:
        return answer<std::size_t>(out, allocation.size);
    case sys::pointer_attribute_mapped:
        return answer<unsigned>(out, found != nullptr);
    case sys::pointer_attribute_mempool_handle:
        return answer<sys::MemoryPool>(out, allocation.pool ? handle(*allocation.pool) : nullptr);
    default:
        refuse(sys::error_not_supported, "this pointer attribute is not modelled");
    }
}

void model_pointers(Model& cu) {
    cu.PointerGetAttribute = [](void* out, sys::PointerAttribute attribute, sys::Deviceptr address) {
        const auto allocation = get_allocation(address);
        require(attribute != sys::pointer_attribute_host_pointer || allocation->on_host() ||
                    allocation->kind == Allocation::managed,
                "the host cannot address device memory");
        describe_pointer(out, attribute, address, allocation.get());
    };
    cu.PointerGetAttributes = [](unsigned count, sys::PointerAttribute* attributes, void** out,
                                 sys::Deviceptr address) {
        require(count > 0 && attributes && out, "no attributes were asked for");
        const auto allocation = find_allocation(address);
        for (unsigned i = 0; i < count; ++i)
            describe_pointer(out[i], attributes[i], address,
                             allocation && allocation->alive ? allocation.get() : nullptr);
    };
    cu.PointerSetAttribute = [](const void* value, sys::PointerAttribute attribute, sys::Deviceptr address) {
        require(attribute == sys::pointer_attribute_sync_memops, "this attribute cannot be set");
        get_allocation(address)->sync_memops = need(static_cast<const unsigned*>(value)) != 0;
    };
    cu.MemGetAddressRange_v2 = [](sys::Deviceptr* base, std::size_t* size, sys::Deviceptr address) {
        current_context();
        if (!base && !size)
            return; // The driver does not even look.
        const auto allocation = find_allocation(address);
        require(allocation && allocation->alive, sys::error_not_found, "the address is in no allocation");
        offer(base, allocation->address);
        offer(size, allocation->size);
    };
}

} // namespace

std::shared_ptr<std::byte> make_storage(std::size_t size) {
    if (size <= largest_on_heap) {
        static constexpr std::align_val_t alignment{allocation_alignment};
        auto* bytes = static_cast<std::byte*>(std::memset(::operator new(size, alignment), 0xCD, size));
        return {bytes, [](std::byte* start) { ::operator delete(start, alignment); }};
    }
    std::byte* pages = platform::reserve(size);
    require(pages != nullptr, sys::error_out_of_memory, "the host has no room for the simulated memory");
    std::shared_ptr<std::byte> storage(pages, [size](std::byte* start) { platform::release(start, size); });
    require(platform::commit(pages, size), sys::error_out_of_memory, "the host has no room for the simulated memory");
    return storage;
}

void Allocation::retire() {
    charge.clear();
    if (pool) {
        pool->used -= size;
        if (!pool->alive)
            pool->trim(0);
    }
    if (creator && kind != registered && kind != mapped && size <= most_freed_bytes)
        quarantine(*this);
    else
        forget(*this); // The address may be used again at once.
}

std::shared_ptr<Allocation> add_allocation(Allocation::Kind kind, const std::shared_ptr<Context>& context,
                                           Object* parent, Owner owner, std::shared_ptr<std::byte> storage,
                                           std::size_t size) {
    auto allocation = create<Allocation>(parent, owner);
    allocation->kind = kind;
    allocation->context = context;
    allocation->device = context ? context->device : nullptr;
    allocation->address = address_of(storage.get());
    allocation->size = size;
    allocation->storage = std::move(storage);
    the<AddressSpace>().allocations[allocation->address] = allocation;
    return allocation;
}

std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size) {
    const auto context = current_context();
    forbid_during_capture();
    require(size > 0, "the size is 0");
    const std::size_t cost = kind == Allocation::plain ? size : 0;
    context->device->require_room(cost);
    auto allocation = add_allocation(kind, context, context.get(), Owner::program, make_storage(size), size);
    allocation->charge.set(*context->device, cost);
    return allocation;
}

std::shared_ptr<Allocation> find_allocation(sys::Deviceptr address) {
    const auto& allocations = the<AddressSpace>().allocations;
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin())
        return nullptr;
    --found;
    return address - found->first < found->second->size ? found->second : nullptr;
}

std::shared_ptr<Allocation> get_allocation(sys::Deviceptr address) {
    auto allocation = find_allocation(address);
    require(allocation != nullptr, "the address is in no memory that the driver knows");
    require(allocation->alive, "the memory has been freed");
    return allocation;
}

bool is_reachable(const Allocation& allocation, const Context& context) {
    const auto granted = [&](const std::map<int, sys::MemAccessFlags>& access) {
        return access.contains(context.device->ordinal);
    };
    switch (allocation.kind) {
    case Allocation::plain:
        return allocation.device == context.device || context.peers.contains(allocation.context->id);
    case Allocation::pooled:
        return allocation.device == context.device || granted(allocation.pool->access);
    case Allocation::mapped:
        return granted(allocation.access);
    default:
        return true;
    }
}

std::byte* Range::use() const {
    if (allocation)
        allocation->require_usable();
    return data;
}

Range unified_range(sys::Deviceptr address, std::size_t size) {
    require(address != 0, "the pointer is null");
    auto allocation = find_allocation(address);
    if (allocation)
        require_within(*allocation, address, size);
    return {pointer_to(address), std::move(allocation)};
}

Range device_range(sys::Deviceptr address, std::size_t size) {
    get_allocation(address);
    return unified_range(address, size);
}

Range host_range(const void* pointer, std::size_t size) {
    Range range = unified_range(address_of(pointer), size);
    require(range.on_host() || range.allocation->kind == Allocation::managed, "device memory was given as host memory");
    return range;
}

Device& device_at(const sys::MemLocation& location) {
    require(location.type != sys::mem_location_type_invalid, "the location has no type");
    require(location.type == sys::mem_location_type_device, sys::error_not_supported,
            "only devices are modelled as locations");
    return device(location.id);
}

void model_memory(Model& cu) {
    model_host_memory(cu);
    model_pointers(cu);

    cu.MemGetInfo_v2 = [](std::size_t* free, std::size_t* total) {
        const Device& gpu = *current_context()->device;
        offer(free, gpu.free_memory());
        offer(total, gpu.total_memory);
    };
    cu.MemAlloc_v2 = [](sys::Deviceptr* out, std::size_t size) {
        auto& result = need(out);
        result = allocate(Allocation::plain, size)->address;
    };
    cu.MemAllocPitch_v2 = [](sys::Deviceptr* out, std::size_t* pitch, std::size_t width, std::size_t height,
                             unsigned element_size) {
        require(out && pitch, "a pointer argument is null");
        require(element_size == 4 || element_size == 8 || element_size == 16, "the element size must be 4, 8 or 16");
        const std::size_t padded = round_up(width, allocation_alignment);
        *out = allocate(Allocation::plain, times(padded, height))->address;
        *pitch = padded;
    };
    cu.MemFree_v2 = [](sys::Deviceptr address) {
        if (address != 0)
            free_allocation(address, {Allocation::plain, Allocation::pooled, Allocation::managed},
                            sys::error_invalid_value);
    };
}

} // namespace latecu::sim
