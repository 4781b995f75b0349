// Managed memory. Nothing migrates, but advice and prefetches are remembered page by page.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/batches.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <algorithm>
#include <iterator>
#include <span>

namespace latecu::emulator {
namespace {

constexpr std::size_t page_size = 4096;

std::shared_ptr<Allocation> managed_allocation(sys::Deviceptr address, std::size_t size) {
    auto allocation = device_range(address, size).allocation;
    require(allocation->kind == Allocation::managed, "the memory is not managed");
    return allocation;
}

// The advice for the pages that a range touches, split from its neighbours so that it can be changed.
std::vector<Advice*> advice_for(sys::Deviceptr address, std::size_t size) {
    require(size > 0, "the range is empty");
    const auto allocation = managed_allocation(address, size);
    auto& runs = allocation->advice;
    runs.try_emplace(0);
    const auto split_at = [&](std::size_t offset) {
        return runs.try_emplace(offset, std::prev(runs.upper_bound(offset))->second).first;
    };
    const std::size_t offset = address - allocation->address;
    const auto end = split_at(round_up(offset + size, page_size));
    std::vector<Advice*> found;
    for (auto run = split_at(offset / page_size * page_size); run != end; ++run)
        found.push_back(&run->second);
    return found;
}

int checked_processor(sys::Device processor) {
    if (processor != sys::device_cpu)
        require(device(processor).attribute(sys::device_attribute_concurrent_managed_access) != 0,
                sys::error_invalid_device, "the device has no concurrent access to managed memory");
    return processor;
}

sys::Device processor_at(const sys::MemLocation& location) {
    require(location.type != sys::mem_location_type_invalid, "the location has no type");
    return location.type == sys::mem_location_type_device ? device(location.id).ordinal : sys::device_cpu;
}

void advise(sys::Deviceptr address, std::size_t size, sys::MemAdvise what, sys::Device processor) {
    for (Advice* advice : advice_for(address, size)) {
        switch (what) {
        case sys::mem_advise_set_read_mostly:
        case sys::mem_advise_unset_read_mostly:
            advice->read_mostly = what == sys::mem_advise_set_read_mostly;
            break;
        case sys::mem_advise_set_preferred_location:
            advice->preferred = checked_processor(processor);
            break;
        case sys::mem_advise_unset_preferred_location:
            advice->preferred = sys::device_invalid;
            break;
        case sys::mem_advise_set_accessed_by:
            advice->accessed_by.insert(checked_processor(processor));
            break;
        case sys::mem_advise_unset_accessed_by:
            advice->accessed_by.erase(checked_processor(processor));
            break;
        default:
            refuse(sys::error_invalid_value, "unknown advice");
        }
    }
}

void prefetch(sys::Deviceptr address, std::size_t size, sys::Device processor, sys::Stream where) {
    const auto stream = get_stream(where);
    if (stream->capture)
        fail_capture(*stream->capture, sys::error_stream_capture_unsupported, "a prefetch cannot be captured");
    for (Advice* advice : advice_for(address, size))
        advice->last_prefetch = checked_processor(processor);
    enqueue(*stream, {});
}

// Unlike a batch of copies, these invalidate a capture.
void require_batch_stream(sys::Stream stream) {
    forbid_on_captured(*get_stream(stream));
    batch_stream(stream);
}

void prefetch_batch(sys::Deviceptr* starts, std::size_t* sizes, std::size_t count, sys::MemLocation* locations,
                    std::size_t* firsts, std::size_t location_count, unsigned long long flags, sys::Stream stream) {
    require_batch_stream(stream);
    require(starts && sizes && flags == 0, "a list is null, or the flags are not 0");
    const BatchSettings destinations(locations, firsts, location_count, count);
    for (std::size_t i = 0; i < count; ++i)
        prefetch(starts[i], sizes[i], processor_at(destinations[i]), stream);
}

// What has been discarded may hold anything, and so may keep its contents.
void discard_batch(sys::Deviceptr* starts, std::size_t* sizes, std::size_t count, unsigned long long flags,
                   sys::Stream stream) {
    require_batch_stream(stream);
    require(starts && sizes && count > 0 && flags == 0, "the batch is empty, or the flags are not 0");
    for (std::size_t i = 0; i < count; ++i)
        managed_allocation(starts[i], sizes[i]);
}

// What all the pages of a range agree on.
Advice common_advice(sys::Deviceptr address, std::size_t size) {
    const auto runs = advice_for(address, size);
    Advice common = *runs.front();
    for (const Advice* run : runs) {
        common.read_mostly &= run->read_mostly;
        if (run->preferred != common.preferred)
            common.preferred = sys::device_invalid;
        if (run->last_prefetch != common.last_prefetch)
            common.last_prefetch = sys::device_invalid;
        std::erase_if(common.accessed_by, [&](int processor) { return !run->accessed_by.contains(processor); });
    }
    return common;
}

int location_type(int processor) {
    return processor == sys::device_invalid ? sys::mem_location_type_invalid
           : processor == sys::device_cpu   ? sys::mem_location_type_host
                                            : sys::mem_location_type_device;
}

void describe_range(void* out, std::size_t out_size, sys::MemRangeAttribute attribute, sys::Deviceptr address,
                    std::size_t size) {
    const Advice advice = common_advice(address, size);
    if (attribute == sys::mem_range_attribute_accessed_by) {
        require(out && out_size > 0 && out_size % sizeof(int) == 0, "the result is a list of ints");
        auto next = advice.accessed_by.begin();
        for (int& slot : std::span(static_cast<int*>(out), out_size / sizeof(int)))
            slot = next == advice.accessed_by.end() ? sys::device_invalid : *next++;
        return;
    }
    require(out_size == sizeof(int), "the result is one int");
    require(driver_version() >= 12020 || attribute <= sys::mem_range_attribute_last_prefetch_location,
            "this version of the driver has no such range attribute");
    switch (attribute) {
    case sys::mem_range_attribute_read_mostly:
        return write_attribute<int>(out, advice.read_mostly);
    case sys::mem_range_attribute_preferred_location:
    case sys::mem_range_attribute_preferred_location_id:
        return write_attribute<int>(out, advice.preferred);
    case sys::mem_range_attribute_last_prefetch_location:
    case sys::mem_range_attribute_last_prefetch_location_id:
        return write_attribute<int>(out, advice.last_prefetch);
    case sys::mem_range_attribute_preferred_location_type:
        return write_attribute<int>(out, location_type(advice.preferred));
    case sys::mem_range_attribute_last_prefetch_location_type:
        return write_attribute<int>(out, location_type(advice.last_prefetch));
    default:
        refuse(sys::error_invalid_value, "unknown range attribute");
    }
}

} // namespace

void model_managed_memory(Model& cu) {
    cu.MemAllocManaged = [](sys::Deviceptr* out, std::size_t size, unsigned flags) {
        auto& result = required(out);
        current_context()->device->require_feature(sys::device_attribute_managed_memory);
        require(flags == sys::mem_attach_global || flags == sys::mem_attach_host, "unknown flags");
        result = allocate(Allocation::managed, size)->address;
    };
    cu.MemAdvise = advise;
    cu.MemAdvise_v2 = [](sys::Deviceptr address, std::size_t size, sys::MemAdvise what, sys::MemLocation location) {
        const bool has_place =
            what == sys::mem_advise_set_preferred_location || what >= sys::mem_advise_set_accessed_by;
        advise(address, size, what, has_place ? processor_at(location) : sys::device_cpu);
    };
    cu.MemPrefetchAsync = prefetch;
    cu.MemPrefetchAsync_v2 = [](sys::Deviceptr address, std::size_t size, sys::MemLocation location, unsigned flags,
                                sys::Stream stream) {
        require(flags == 0, "the flags must be 0");
        prefetch(address, size, processor_at(location), stream);
    };
    cu.MemPrefetchBatchAsync = cu.MemDiscardAndPrefetchBatchAsync = prefetch_batch;
    cu.MemDiscardBatchAsync = discard_batch;
    cu.MemRangeGetAttribute = describe_range;
    cu.MemRangeGetAttributes = [](void** out, std::size_t* out_sizes, sys::MemRangeAttribute* attributes,
                                  std::size_t count, sys::Deviceptr address, std::size_t size) {
        require(count > 0 && out && out_sizes && attributes, "no attributes were asked for");
        for (std::size_t i = 0; i < count; ++i)
            describe_range(out[i], out_sizes[i], attributes[i], address, size);
    };
    cu.StreamAttachMemAsync = [](sys::Stream where, sys::Deviceptr address, std::size_t size, unsigned flags) {
        const auto stream = get_stream(where);
        const auto allocation = managed_allocation(address, size);
        require(address == allocation->address && (size == 0 || size == allocation->size),
                "only a whole allocation is attached");
        require(flags == sys::mem_attach_global || flags == sys::mem_attach_host || flags == sys::mem_attach_single,
                "unknown flags");
        require(flags != sys::mem_attach_single || !stream->is_legacy(), "the legacy stream cannot have it alone");
        if (stream->capture)
            fail_capture(*stream->capture, sys::error_stream_capture_unsupported,
                         "attaching memory cannot be captured");
        enqueue(*stream, {});
    };
}

} // namespace latecu::emulator
