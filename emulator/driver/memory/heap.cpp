// A best-fit allocator for `malloc` in kernels.
#include "emulator/driver/memory/heap.hpp"
#include "emulator/driver/memory/storage.hpp"

#include <algorithm>
#include <atomic>

namespace latecu::emulator {
namespace {

constexpr std::size_t alignment = 16, max_freed = 1024;

std::atomic<std::uint64_t> next_address = Heap::first_address;

std::size_t room_for(std::uint64_t size) {
    return round_up(std::max<std::size_t>(static_cast<std::size_t>(size), 1), alignment);
}

} // namespace

Heap::Heap(std::size_t size)
    : storage_(make_storage(size)), written_(personality().track_writes({storage_.get(), size})) {
    add_hole(0, size / alignment * alignment);
}

std::uint64_t Heap::allocate(std::uint64_t size, std::uint64_t address_alignment) {
    const std::scoped_lock lock(mutex_);
    if (holes_.empty() || std::max(size, address_alignment) > holes_by_size_.rbegin()->first)
        return 0;
    const Block block{holes_by_size_.lower_bound({room_for(size), 0})->second, static_cast<std::size_t>(size)};
    const std::size_t room = room_for(size);
    add_hole(block.offset + room, take_hole(holes_.find(block.offset)) - room);
    if (written_)
        written_->forget(storage_.get() + block.offset, block.size);
    const std::uint64_t gap = gap_after(room), padding = address_alignment - alignment;
    const std::uint64_t address =
        (next_address.fetch_add(gap + padding + room + gap) + gap + padding) & ~(address_alignment - 1);
    blocks_.emplace(address, block);
    return address;
}

bool Heap::release(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.find(address);
    if (found == blocks_.end() || !found->second.is_live)
        return false;
    found->second.is_live = false;
    add_hole(found->second.offset, room_for(found->second.size));
    freed_.push_back(address);
    if (freed_.size() > max_freed) {
        blocks_.erase(freed_.front());
        freed_.pop_front();
    }
    return true;
}

ptx::Allocation Heap::find(std::uint64_t address) const {
    const std::scoped_lock lock(mutex_);
    const auto found = nearest(address);
    if (found == blocks_.end())
        return {};
    const auto& [start, block] = *found;
    if (!block.is_live || address - start >= block.size)
        return {start, block.size};
    return {.address = start,
            .size = block.size,
            .data = storage_.get() + block.offset,
            .written = written_.get(),
            .is_heap_block = true};
}

bool Heap::is_near_live_block(std::uint64_t address) const {
    const std::scoped_lock lock(mutex_);
    const auto found = nearest(address);
    return found != blocks_.end() && found->second.is_live;
}

// Each block has a gap of its own on either side.
Heap::Blocks::const_iterator Heap::nearest(std::uint64_t address) const {
    const auto is_near = [&](Blocks::const_iterator block) {
        const std::uint64_t room = room_for(block->second.size), gap = gap_after(room);
        return address - (block->first - gap) < gap + room + gap;
    };
    const auto next = blocks_.upper_bound(address);
    if (next != blocks_.begin() && is_near(std::prev(next)))
        return std::prev(next);
    return next != blocks_.end() && is_near(next) ? next : blocks_.end();
}

// Joins it to the holes beside it.
void Heap::add_hole(std::size_t offset, std::size_t size) {
    if (size == 0)
        return;
    if (const auto after = holes_.find(offset + size); after != holes_.end())
        size += take_hole(after);
    if (auto before = holes_.lower_bound(offset); before != holes_.begin()) {
        if (--before; before->first + before->second == offset) {
            offset = before->first;
            size += take_hole(before);
        }
    }
    holes_.emplace(offset, size);
    holes_by_size_.emplace(size, offset);
}

std::size_t Heap::take_hole(std::map<std::size_t, std::size_t>::iterator hole) {
    const std::size_t size = hole->second;
    holes_by_size_.erase({size, hole->first});
    holes_.erase(hole);
    return size;
}

} // namespace latecu::emulator
