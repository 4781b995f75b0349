#include "footprint_recorder.hpp"

#include <utility>

namespace latecu::ptx {
namespace {

/// A bit for each byte of one thread's access that it has a use for.
u64 used_bytes(const Access& access) {
    u64 bytes = (u64{1} << access.size) - 1;
    const unsigned quarter = access.size / 4;
    for (const unsigned unused : Bits{access.unused_quarters})
        bytes &= ~(((u64{1} << quarter) - 1) << unused * quarter);
    return bytes;
}

// Threads that access one field of an array of structs share lines, and each of those is stored once.
void add_spaced(PagedBits& bits, const Tile& tile, u64 used) {
    u64 line = tile.offset / ByteSet::line_size, bytes = 0;
    tile.for_each_thread([&](unsigned /*thread*/, u64 offset) {
        if (offset / ByteSet::line_size != line)
            bits.add_line(std::exchange(line, offset / ByteSet::line_size), std::exchange(bytes, 0));
        bytes |= used << offset % ByteSet::line_size;
    });
    bits.add_line(line, bytes);
}

} // namespace

// A variable that the compiler may have loaded ahead of the test that guards it counts as read atomically, since other
// work may rightly be writing it.
AllocationFootprint::Use FootprintRecorder::use_of(const Access& access) {
    const bool is_weak = access.order == Order::weak;
    if (access.kind != Access::Kind::read)
        return is_weak ? AllocationFootprint::write : AllocationFootprint::atomic_write;
    const Instruction& load = *kernel_.sites[access.site];
    const bool may_be_hoisted = load.form->opcode == Opcode::ld && load.operands[1].kind == Operand::Kind::variable &&
                                load.form->spaces[0] == Space::global &&
                                speculative_.may_be_speculative(load, 0, access.size);
    return is_weak && !may_be_hoisted ? AllocationFootprint::read : AllocationFootprint::atomic_read;
}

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
    // Scattered accesses to a small table soon have nothing to add.
    if (const u64 hull = access.end - access.lowest;
        hull < ByteSet::line_size * access.tiles.size() && recent.bytes->has_all(access.lowest, hull))
        return;
    // An access lies within one line if its offset is as well aligned as its address.
    const Tile& first = access.tiles.front();
    const bool is_spaced = access.unused_quarters != 0 || (first.step != 0 && first.step != access.size);
    if (is_spaced && access.allocation.address % access.size == 0)
        for (const Tile& tile : access.tiles)
            add_spaced(*recent.bytes, tile, used_bytes(access));
    else
        access.for_each_range([&](u64 offset, u64 size) { recent.bytes->add(offset, size); });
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
