// What the driver can tell of an address.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/memory.hpp"

namespace latecu::emulator {
namespace {

// Pools, mappings and managed variables belong to no context.
bool has_context(const Allocation& allocation) {
    return allocation.context && !allocation.pool &&
           (allocation.kind != Allocation::managed || allocation.variable.empty());
}

// For virtual memory it is the whole reservation, mapped or not. For pageable memory nothing is written.
void describe_range(void* out, sys::PointerAttribute attribute, sys::Deviceptr address, const Allocation* found) {
    const auto range = found && found->kind != Allocation::mapped ? AddressRange{found->address, found->size}
                                                                  : reserved_range(address);
    if (range && attribute == sys::pointer_attribute_range_start_addr)
        write_attribute<sys::Deviceptr>(out, range->start);
    else if (range)
        write_attribute<std::size_t>(out, range->size);
}

// With no allocation, it gives the defaults that cuPointerGetAttributes has for pageable memory.
void describe_pointer(void* out, sys::PointerAttribute attribute, sys::Deviceptr address, const Allocation* found) {
    const Allocation none;
    const Allocation& allocation = found ? *found : none;
    const bool is_plain = found && allocation.kind == Allocation::plain && allocation.variable.empty();
    const bool is_managed = allocation.kind == Allocation::managed;
    switch (attribute) {
    case sys::pointer_attribute_context:
        return write_attribute<sys::Context>(out, has_context(allocation) ? handle(*allocation.context) : nullptr);
    case sys::pointer_attribute_memory_type:
        return write_attribute<unsigned>(out, !found                 ? 0
                                              : allocation.on_host() ? sys::memorytype_host
                                                                     : sys::memorytype_device);
    case sys::pointer_attribute_device_pointer:
        return write_attribute<sys::Deviceptr>(out, found ? address : 0);
    case sys::pointer_attribute_host_pointer:
        return write_attribute<void*>(out, !found || allocation.host_can_address() ? pointer_to(address) : nullptr);
    case sys::pointer_attribute_p2p_tokens:
        require(is_plain, "only memory from cuMemAlloc has peer-to-peer tokens");
        return write_attribute<sys::PointerAttributeP2pTokens>(
            out, {allocation.id, static_cast<unsigned>(allocation.context->id)});
    case sys::pointer_attribute_sync_memops:
        return write_attribute<unsigned>(out, allocation.sync_memops);
    case sys::pointer_attribute_buffer_id:
    case sys::pointer_attribute_memory_block_id:
        return write_attribute<unsigned long long>(out, allocation.id);
    case sys::pointer_attribute_is_managed:
        return write_attribute<unsigned>(out, is_managed);
    case sys::pointer_attribute_device_ordinal:
        return write_attribute<int>(out, found ? allocation.device->ordinal : sys::device_invalid);
    case sys::pointer_attribute_is_legacy_cuda_ipc_capable:
        return write_attribute<unsigned>(out, is_plain);
    case sys::pointer_attribute_range_start_addr:
    case sys::pointer_attribute_range_size:
        return describe_range(out, attribute, address, found);
    case sys::pointer_attribute_mapping_base_addr:
        return write_attribute<sys::Deviceptr>(out, allocation.address);
    case sys::pointer_attribute_mapping_size:
        return write_attribute<std::size_t>(out, allocation.size);
    case sys::pointer_attribute_allowed_handle_types:
        return write_attribute<std::uint64_t>(out, sys::mem_handle_type_none);
    case sys::pointer_attribute_is_gpu_direct_rdma_capable: // No emulated device has either feature.
    case sys::pointer_attribute_is_hw_decompress_capable:
        return write_attribute<unsigned>(out, 0);
    case sys::pointer_attribute_access_flags:
        return write_attribute<unsigned>(out, found ? access_to(allocation, *current_context())
                                                    : sys::mem_access_flags_prot_none);
    case sys::pointer_attribute_mapped:
        return write_attribute<unsigned>(out, found != nullptr);
    case sys::pointer_attribute_mempool_handle:
        return write_attribute<sys::MemoryPool>(out, allocation.pool ? handle(*allocation.pool) : nullptr);
    default:
        refuse(sys::error_invalid_value, "unknown pointer attribute");
    }
}

} // namespace

void model_pointers(Model& cu) {
    cu.PointerGetAttribute = [](void* out, sys::PointerAttribute attribute, sys::Deviceptr address) {
        const auto allocation = get_allocation(address);
        require(allocation->is_live(), "the graph's memory is not allocated");
        require(attribute != sys::pointer_attribute_host_pointer || allocation->host_can_address(),
                "the host cannot address device memory");
        describe_pointer(out, attribute, address, allocation.get());
    };
    cu.PointerGetAttributes = [](unsigned count, sys::PointerAttribute* attributes, void** out,
                                 sys::Deviceptr address) {
        require(count > 0 && attributes && out, "no attributes were asked for");
        const auto allocation = find_allocation(address);
        for (unsigned i = 0; i < count; ++i)
            describe_pointer(out[i], attributes[i], address,
                             allocation && allocation->is_live() ? allocation.get() : nullptr);
    };
    cu.PointerSetAttribute = [](const void* value, sys::PointerAttribute attribute, sys::Deviceptr address) {
        require(attribute == sys::pointer_attribute_sync_memops, "this attribute cannot be set");
        const auto allocation = get_allocation(address);
        require(allocation->kind != Allocation::mapped, sys::error_not_supported,
                "a mapping cannot have SYNC_MEMOPS, though its context can");
        allocation->sync_memops = required(static_cast<const unsigned*>(value)) != 0;
    };
    cu.MemGetAddressRange_v2 = [](sys::Deviceptr* base, std::size_t* size, sys::Deviceptr address) {
        current_context();
        if (!base && !size)
            return; // The driver does not even look.
        const auto allocation = find_allocation(address);
        require(allocation && allocation->is_live(), sys::error_not_found, "the address is in no allocation");
        write_if_given(base, allocation->address);
        write_if_given(size, allocation->size);
    };
}

} // namespace latecu::emulator
