// The address space: which allocation holds an address, and who may use it.
#include "emulator/driver/memory/memory.hpp"
#include "support/text.hpp"

#include <iterator>

namespace latecu::emulator {
namespace {

struct AddressSpace {
    std::map<sys::Deviceptr, std::shared_ptr<Allocation>> allocations;
};

void require_within(const Allocation& first, sys::Deviceptr address, std::size_t size) {
    require(first.alive, "the memory has been freed");
    const sys::Deviceptr end = checked_add(address, size);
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

// One allocation that stands for adjacent mappings, for queued work and textures to keep. It dies with any of them.
std::shared_ptr<Allocation> span_mappings(const Allocation& first, sys::Deviceptr end) {
    auto span = std::make_shared<Allocation>();
    span->kind = Allocation::mapped;
    span->alive = true;
    for (sys::Deviceptr address = first.address; address < end;) {
        Allocation& mapping = *find_allocation(address);
        if (mapping.spans.size() == mapping.spans.capacity())
            std::erase_if(mapping.spans, [](const auto& other) { return other.expired(); });
        mapping.spans.push_back(span);
        address += mapping.size;
    }
    return span;
}

} // namespace

void Allocation::on_destroy() {
    for (const auto& span : spans)
        if (const auto held = span.lock())
            held->alive = false;
    charge.clear();
    if (pool) {
        pool->used -= size;
        if (!pool->alive)
            pool->trim(0);
    }
    if (!free_is_queued)
        release_storage();
}

void Allocation::release_storage() {
    // Only storage that the driver owns can be quarantined. Other addresses may be reused at once.
    const bool owns_storage = created_by && kind != registered && kind != mapped && kind != in_graph;
    if (!owns_storage || !personality().quarantine(*this))
        forget(*this);
}

void forget(const Allocation& allocation) {
    auto& allocations = singleton<AddressSpace>().allocations;
    if (const auto found = allocations.find(allocation.address);
        found != allocations.end() && found->second.get() == &allocation)
        allocations.erase(found);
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
    if (kind == Allocation::managed) {
        allocation->sync_memops = true;
        allocation->flags = sys::memhostalloc_devicemap;
    }
    allocation->storage = std::move(storage);
    singleton<AddressSpace>().allocations[allocation->address] = allocation;
    return allocation;
}

std::shared_ptr<Allocation> add_allocation(Allocation::Kind kind, const std::shared_ptr<Context>& context,
                                           Object* parent, std::size_t size) {
    auto storage = make_storage(size);
    auto written = personality().track_writes({storage.get(), size});
    auto allocation = add_allocation(kind, context, parent, Owner::program, std::move(storage), size);
    allocation->written = std::move(written);
    return allocation;
}

std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size) {
    const auto context = current_context();
    require(size > 0, "the size is 0");
    const std::size_t cost = kind == Allocation::plain ? size : 0;
    context->device->require_room(cost);
    auto allocation = add_allocation(kind, context, context.get(), size);
    allocation->charge.set(*context->device, cost);
    return allocation;
}

std::shared_ptr<Allocation> find_allocation(sys::Deviceptr address) {
    const auto& allocations = singleton<AddressSpace>().allocations;
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin())
        return nullptr;
    --found;
    return address - found->first < found->second->size ? found->second : nullptr;
}

std::shared_ptr<Allocation> find_allocation_in_use(sys::Deviceptr address) {
    const auto& allocations = singleton<AddressSpace>().allocations;
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin())
        return nullptr;
    const std::shared_ptr<Allocation>& latest = (--found)->second;
    const auto& in_use =
        latest->block && !latest->block->pending_frees.empty() ? latest->block->pending_frees.front() : latest;
    return address - in_use->address < in_use->size ? in_use : nullptr;
}

std::shared_ptr<Allocation> get_allocation(sys::Deviceptr address) {
    auto allocation = find_allocation(address);
    require(allocation != nullptr, "the address is in no memory that the driver knows");
    require(allocation->alive, "the memory has been freed");
    return allocation;
}

std::shared_ptr<Allocation> find_overlap(sys::Deviceptr address, std::size_t size) {
    if (auto holder = find_allocation(address))
        return holder;
    const auto& allocations = singleton<AddressSpace>().allocations;
    const auto next = allocations.upper_bound(address);
    return next != allocations.end() && next->first < checked_add(address, size) ? next->second : nullptr;
}

std::shared_ptr<Allocation> nearest_allocation(sys::Deviceptr address) {
    const auto& allocations = singleton<AddressSpace>().allocations;
    std::shared_ptr<Allocation> nearest;
    std::uint64_t least = UINT64_MAX;
    const auto consider = [&](const std::shared_ptr<Allocation>& allocation, std::uint64_t distance) {
        if (distance <= gap_after(allocation->size) && distance < least) {
            nearest = allocation;
            least = distance;
        }
    };
    const auto next = allocations.upper_bound(address);
    if (next != allocations.begin()) {
        const auto& before = std::prev(next)->second;
        consider(before, address - std::min<sys::Deviceptr>(address, before->address + before->size));
    }
    if (next != allocations.end())
        consider(next->second, next->first - address);
    return nearest;
}

sys::MemAccessFlags access_to(const Allocation& allocation, const Context& context) {
    const auto granted = [&](const std::map<int, sys::MemAccessFlags>& access) {
        const auto found = access.find(context.device->ordinal);
        return found == access.end() ? sys::mem_access_flags_prot_none : found->second;
    };
    const bool is_local = allocation.device == context.device;
    if (allocation.kind == Allocation::mapped || (allocation.kind == Allocation::in_graph && !is_local))
        return granted(allocation.access);
    if (allocation.kind == Allocation::pooled && !is_local)
        return granted(allocation.pool->access);
    if (allocation.kind == Allocation::plain && !is_local && !context.peers.contains(allocation.context->id))
        return sys::mem_access_flags_prot_none;
    return allocation.is_read_only ? sys::mem_access_flags_prot_read : sys::mem_access_flags_prot_readwrite;
}

std::string describe_allocation(const Allocation& allocation) {
    constexpr const char* kinds[] = {
        "a device allocation",    "a stream-ordered allocation", "a managed allocation", "a pinned host allocation",
        "registered host memory", "a mapping of virtual memory", "a graph's allocation"};
    return allocation.variable.empty() ? kinds[allocation.kind] : "the variable '" + allocation.variable + "'";
}

std::string describe_address(sys::Deviceptr address) {
    const auto allocation = find_allocation(address);
    if (!allocation)
        return address == 0              ? "null"
               : reserved_range(address) ? "reserved, but not mapped"
                                         : "pageable host memory, or memory that has been freed";
    return detail::text("at offset {} in {} of {} bytes{}", address - allocation->address,
                        describe_allocation(*allocation), allocation->size,
                        allocation->alive ? "" : " that has been freed");
}

std::byte* Range::use() const {
    if (allocation && !allocation->is_usable())
        refuse(sys::error_illegal_address, describe_allocation(*allocation) + " that it uses was freed before it ran");
    return data;
}

void Range::record_use(MemoryUse kind, std::size_t offset, std::size_t size) const {
    if (TaskRecord* const task = running_task(); task && allocation)
        task->use(kind, allocation, data + offset, size);
}

Range unified_range(sys::Deviceptr address, std::size_t size) {
    require(address != 0, "the pointer is null");
    auto allocation = find_allocation(address);
    if (allocation)
        require_within(*allocation, address, size);
    if (allocation && address + size > allocation->address + allocation->size)
        allocation = span_mappings(*allocation, address + size);
    return {pointer_to(address), std::move(allocation)};
}

Range device_range(sys::Deviceptr address, std::size_t size) {
    get_allocation(address);
    return unified_range(address, size);
}

Range remapped_range(sys::Deviceptr address, std::size_t size) {
    try {
        return device_range(address, size);
    } catch (const Refusal&) {
        refuse(sys::error_illegal_address, "memory that it uses was unmapped before it ran");
    }
}

Range host_range(const void* pointer, std::size_t size) {
    Range range = unified_range(address_of(pointer), size);
    // It is undefined, but a GPU goes by the address.
    require(!range.allocation || range.allocation->host_can_address() || personality().is_lenient(),
            "device memory was given as host memory");
    return range;
}

Device& device_at(const sys::MemLocation& location) {
    require(location.type != sys::mem_location_type_invalid, "the location has no type");
    require(location.type == sys::mem_location_type_device, sys::error_not_supported,
            "pools and virtual memory on the host are not modelled");
    return device(location.id);
}

} // namespace latecu::emulator
