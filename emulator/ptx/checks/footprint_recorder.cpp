#include "footprint_recorder.hpp"

namespace latecu::ptx {
namespace {

AllocationFootprint::Use use_of(const Access& access) {
    const bool reads = access.kind == Access::Kind::read;
    if (access.order == Order::weak)
        return reads ? AllocationFootprint::read : AllocationFootprint::write;
    return reads ? AllocationFootprint::atomic_read : AllocationFootprint::atomic_write;
}

} // namespace

FootprintRecorder::Recent FootprintRecorder::look_up(const Access& access) {
    synchronizes_ |= access.order > Order::relaxed && access.scope != Scope::block;
    const AllocationFootprint::Reach nothing{access.site, use_of(access), UINT64_MAX, 0};
    Record& record = records_[access.allocation.address];
    return {access.allocation.address, &record.bytes[nothing.use],
            &record.reaches.try_emplace(access.site, nothing).first->second};
}

void FootprintRecorder::accessed(const Access& access) {
    if (access.is_shared || access.allocation.is_heap_block || access.allocation.address == window::grid)
        return;
    Recent& recent = recent_[access.site % recent_.size()];
    if (recent.address != access.allocation.address || recent.reach->site != access.site)
        recent = look_up(access);
    recent.reach->first = std::min(recent.reach->first, access.lowest);
    recent.reach->end = std::max(recent.reach->end, access.end);
    if (access.unused_quarters == 0)
        return access.for_each_range([&](u64 offset, u64 size) { recent.bytes->add(offset, size); });
    const u64 quarter = access.size / 4;
    access.for_each_range([&](u64 offset, u64 size) {
        for (u64 i = 0; i * quarter < size; ++i)
            if ((access.unused_quarters >> i % 4 & 1) == 0)
                recent.bytes->add(offset + i * quarter, quarter);
    });
}

Footprint FootprintRecorder::footprint() const {
    Footprint all{.kernel = &kernel_, .synchronizes = synchronizes_};
    for (const auto& [address, record] : records_) {
        AllocationFootprint& one = all.allocations.emplace_back();
        one.address = address;
        for (const auto use : AllocationFootprint::uses)
            one.bytes[use] = record.bytes[use].compressed();
        for (const auto& [site, reach] : record.reaches)
            one.reaches.push_back(reach);
    }
    return all;
}

} // namespace latecu::ptx
