#include "backlog.hpp"

#include <utility>

namespace latecu::ptx {
namespace {

// Beyond these, the list would take more memory than the shadow.
constexpr std::size_t max_tiles_in_access = 64;
std::size_t max_entries(u64 allocation_size) {
    return static_cast<std::size_t>(std::min<u64>(4096 + allocation_size / 8, 1 << 20));
}

} // namespace

void Backlog::restart() {
    state_ = State::untouched;
    entries_.clear();
    if (std::exchange(has_written_, false))
        written_.clear();
}

bool Backlog::add(const Access& access, AccessRecord entry, const OrderedTimes& ordered_times) {
    const State next = access.kind == Access::Kind::read ? State::read : State::written;
    if ((state_ != next && state_ != State::untouched) || access.size > AccessShadow::max_cell_size ||
        access.tiles.size() > max_tiles_in_access || entries_.size() >= max_entries(access.allocation.size) ||
        (next == State::written && !writes_only_new_bytes(access)))
        return false;
    state_ = next;
    for (const Tile& tile : access.tiles)
        entries_.push_back({tile, entry, ordered_times, access.size});
    return true;
}

bool Backlog::writes_only_new_bytes(const Access& access) {
    bool overlaps = std::ranges::any_of(access.tiles, [](const Tile& tile) {
        return (tile.step == 0 && tile.length > 1) || (tile.row_step == 0 && tile.rows > 1);
    });
    has_written_ = true;
    access.for_each_range([&](u64 offset, u64 size) { overlaps = overlaps || written_.add(offset, size); });
    return !overlaps;
}

void Backlog::flush(AccessShadow& shadow, const std::byte* memory, unsigned variant) {
    const bool writes = std::exchange(state_, State::flushed) == State::written;
    for (const Entry& entry : entries_) {
        const auto record = [&](unsigned thread, u64 offset, unsigned threads = 1) {
            AccessRecord first = entry.record;
            first.packed += thread;
            record_contiguous[variant](shadow, {reinterpret_cast<std::uintptr_t>(memory + offset), entry.size, threads,
                                                first, entry.ordered_times, writes, true});
        };
        const Tile& tile = entry.tile;
        if (tile.step == entry.size)
            tile.for_each_row([&](unsigned thread, u64 offset) { record(thread, offset, tile.length); });
        else if (tile.step == 0 &&
                 tile.length > 2) // A cell holds two readers, so the two farthest apart stand for all.
            tile.for_each_row([&](unsigned thread, u64 offset) {
                record(thread, offset);
                record(thread + tile.length - 1, offset);
            });
        else
            tile.for_each_thread(record);
    }
    entries_.clear();
}

} // namespace latecu::ptx
