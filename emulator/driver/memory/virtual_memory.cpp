// Reserved addresses, physical memory, and mappings of the one onto the other.
//
// Standard C++ cannot show the same bytes at two addresses. So physical memory lives at the address where it is
// mapped, its contents are saved while it is not, and mapping it twice at once is not modelled.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

namespace latecu::emulator {
namespace {

constexpr std::size_t granularity = 2 << 20;

struct Reservation : Object {
    std::uint64_t public_handle() const override { return address; }

    sys::Deviceptr address = 0;
    std::size_t size = 0;
    std::shared_ptr<std::byte> pages;
};

// It outlives its handle for as long as it is mapped.
struct PhysicalMemory : Object {
    using Handle = sys::MemGenericAllocationHandle;

    std::size_t bytes() const override { return charge.bytes(); }

    sys::MemAllocationProp properties{};
    Device* device = nullptr;
    MemoryCharge charge;
    int reference_count = 1;
    bool is_mapped = false;
    std::vector<std::pair<std::size_t, std::vector<std::byte>>> contents; // The pages that are not all zeros.
};

struct Mapping {
    std::shared_ptr<Allocation> range;
    std::shared_ptr<PhysicalMemory> memory;
};

struct VirtualMemory {
    std::map<sys::Deviceptr, std::shared_ptr<Reservation>> reservations;
    std::map<sys::Deviceptr, Mapping> mappings;
};

void require_granular(std::size_t size) {
    require(size > 0 && size % granularity == 0, "the size is not a multiple of the granularity");
}

Device& device_for(const sys::MemAllocationProp& properties) {
    require(properties.type == sys::mem_allocation_type_pinned, "the allocation type must be pinned");
    require(properties.requestedHandleTypes == sys::mem_handle_type_none, sys::error_not_supported,
            "sharing virtual memory between processes is not modelled");
    require(!properties.allocFlags.gpuDirectRDMACapable && properties.allocFlags.usage == 0, sys::error_not_supported,
            "virtual memory for GPUDirect RDMA, tile pools or decompression is not modelled");
    Device& gpu = device_at(properties.location);
    gpu.require_feature(sys::device_attribute_virtual_memory_management_supported);
    return gpu;
}

std::shared_ptr<PhysicalMemory> get_physical(sys::MemGenericAllocationHandle memory) {
    return get<PhysicalMemory>(memory, sys::error_invalid_value);
}

std::shared_ptr<Reservation> reservation_at(sys::Deviceptr address) {
    const auto range = reserved_range(address);
    if (!range)
        refuse(sys::error_invalid_value, "the address has not been reserved");
    return singleton<VirtualMemory>().reservations.at(range->start);
}

// The mappings that make up a range exactly.
std::vector<Mapping> mappings_of(sys::Deviceptr address, std::size_t size) {
    require_granular(size);
    const auto& mappings = singleton<VirtualMemory>().mappings;
    std::vector<Mapping> found;
    for (const sys::Deviceptr end = checked_add(address, size); address != end; address += found.back().range->size) {
        require(mappings.contains(address) && address < end, "the range is not made up of whole mappings");
        found.push_back(mappings.at(address));
    }
    return found;
}

// The address that the caller would like is only a hint, and is not taken.
void reserve(sys::Deviceptr* out, std::size_t size, std::size_t alignment, sys::Deviceptr, unsigned long long flags) {
    auto& result = required(out);
    require_granular(size);
    require(flags == 0 && (alignment == 0 || std::has_single_bit(alignment)),
            "the flags are not 0, or the alignment is not a power of two");
    alignment = std::max(alignment, granularity);
    const std::size_t padded =
        checked_add(checked_add(size, alignment), granularity); // With a gap before whatever follows.
    std::byte* start = platform::reserve(padded);
    require(start != nullptr, sys::error_out_of_memory, "the host has not so many addresses free");
    const auto reservation = create<Reservation>(nullptr);
    reservation->pages = {start, [padded](std::byte* pages) { platform::release(pages, padded); }};
    reservation->address = result = round_up(address_of(start), alignment);
    reservation->size = size;
    singleton<VirtualMemory>().reservations[result] = reservation;
}

void map(sys::Deviceptr address, std::size_t size, std::size_t offset, sys::MemGenericAllocationHandle which,
         unsigned long long flags) {
    const auto memory = get_physical(which);
    const auto reservation = reservation_at(address);
    auto& mappings = singleton<VirtualMemory>().mappings;
    require_granular(size);
    require(flags == 0 && address % granularity == 0, "the flags are not 0, or the address is misaligned");
    require(size <= reservation->address + reservation->size - address, "the mapping overruns its reservation");
    require(size <= memory->bytes(), "the mapping is larger than the memory");
    require(offset == 0 && size == memory->bytes(), sys::error_not_supported, "memory is mapped whole");
    require(!find_allocation(address) && mappings.lower_bound(address) == mappings.lower_bound(address + size),
            "the range is already mapped");
    require(!memory->is_mapped, sys::error_not_supported, "mapping memory at two addresses at once is not modelled");

    std::byte* start = pointer_to(address);
    require(platform::commit(start, size), sys::error_out_of_memory, "the host has no room for the device's memory");
    personality().commit_memory({start, size});
    for (const auto& [at, page] : std::exchange(memory->contents, {}))
        std::copy(page.begin(), page.end(), start + at);
    memory->is_mapped = true;
    const auto range = add_allocation(Allocation::mapped, nullptr, reservation.get(), Owner::program,
                                      {reservation->pages, start}, size);
    range->device = memory->device;
    range->flags = sys::memhostalloc_portable | sys::memhostalloc_devicemap;
    mappings[address] = {range, memory};
}

void save_contents(PhysicalMemory& memory, const std::byte* start) {
    const std::vector<std::byte> zeros(64 << 10);
    for (std::size_t at = 0; at < memory.bytes(); at += zeros.size())
        if (std::memcmp(start + at, zeros.data(), zeros.size()) != 0)
            memory.contents.emplace_back(at, std::vector(start + at, start + at + zeros.size()));
}

// It does not wait for work that uses the range, which will fault.
void unmap(sys::Deviceptr address, std::size_t size) {
    mappings_of(address, size); // A call that is refused disturbs no kernel.
    fault_work_using(address, size);
    for (const auto& [range, memory] : mappings_of(address, size)) {
        if (memory->alive)
            save_contents(*memory, range->storage.get());
        memory->is_mapped = false;
        platform::decommit(range->storage.get(), range->size);
        singleton<VirtualMemory>().mappings.erase(range->address);
        destroy(*range);
    }
}

void set_access(sys::Deviceptr address, std::size_t size, const sys::MemAccessDesc* grants, std::size_t count) {
    for (const auto& [range, memory] : mappings_of(address, size)) {
        for (const sys::MemAccessDesc& grant : std::span(&required(grants), count)) {
            const Device& gpu = device_at(grant.location);
            require(&gpu == memory->device || can_be_peers(gpu, *memory->device), sys::error_invalid_device,
                    "these devices cannot be peers");
            if (grant.flags == sys::mem_access_flags_prot_none)
                range->access.erase(gpu.ordinal);
            else
                range->access[gpu.ordinal] = grant.flags;
        }
    }
}

} // namespace

std::optional<AddressRange> reserved_range(sys::Deviceptr address) {
    const auto& reservations = singleton<VirtualMemory>().reservations;
    const auto after = reservations.upper_bound(address);
    if (after == reservations.begin())
        return std::nullopt;
    const Reservation& before = *std::prev(after)->second;
    return address - before.address < before.size ? std::optional(AddressRange{before.address, before.size})
                                                  : std::nullopt;
}

void model_virtual_memory(Model& cu) {
    cu.MemGetAllocationGranularity = [](std::size_t* out, const sys::MemAllocationProp* properties,
                                        sys::MemAllocationGranularityFlags) {
        device_for(required(properties));
        required(out) = granularity;
    };
    cu.MemAddressReserve = reserve;
    cu.MemAddressFree = [](sys::Deviceptr address, std::size_t size) {
        const auto reservation = reservation_at(address);
        require(address == reservation->address && size == reservation->size, "a reservation is freed whole");
        require(reservation->children.empty(), "part of the range is still mapped");
        singleton<VirtualMemory>().reservations.erase(address);
        destroy(*reservation);
    };
    cu.MemCreate = [](sys::MemGenericAllocationHandle* out, std::size_t size, const sys::MemAllocationProp* properties,
                      unsigned long long flags) {
        auto& result = required(out);
        Device& gpu = device_for(required(properties));
        require_granular(size);
        require(flags == 0, "the flags must be 0");
        gpu.require_room(size);
        const auto memory = create<PhysicalMemory>(nullptr);
        memory->properties = *properties;
        memory->device = &gpu;
        memory->charge.set(gpu, size);
        result = handle(*memory);
    };
    cu.MemRelease = [](sys::MemGenericAllocationHandle which) {
        const auto memory = get_physical(which);
        if (--memory->reference_count == 0)
            destroy(*memory);
    };
    cu.MemRetainAllocationHandle = [](sys::MemGenericAllocationHandle* out, void* pointer) {
        auto& result = required(out);
        const auto range = get_allocation(address_of(pointer));
        require(range->kind == Allocation::mapped, "the address is not in a mapping");
        const auto memory = singleton<VirtualMemory>().mappings.at(range->address).memory;
        if (memory->reference_count++ == 0)
            assign_handle(memory, nullptr, Owner::program);
        result = handle(*memory);
    };
    cu.MemGetAllocationPropertiesFromHandle = [](sys::MemAllocationProp* out, sys::MemGenericAllocationHandle memory) {
        required(out) = get_physical(memory)->properties;
    };
    cu.MemMap = map;
    cu.MemUnmap = unmap;
    cu.MemSetAccess = set_access;
    cu.MemGetAccess = [](unsigned long long* flags, const sys::MemLocation* location, sys::Deviceptr address) {
        const auto range = get_allocation(address);
        const auto found = range->access.find(device_at(required(location)).ordinal);
        required(flags) = found == range->access.end() ? sys::mem_access_flags_prot_none : found->second;
    };
}

} // namespace latecu::emulator
