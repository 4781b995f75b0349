// Keeps a pool's freed blocks, by size and by the stream that freed them.
#include "emulator/driver/memory/block_cache.hpp"

#include <algorithm>
#include <bit>

namespace latecu::emulator {

std::size_t BlockCache::capacity_for(std::size_t size) {
    return round_up(size, std::clamp<std::size_t>(std::bit_floor(size) / 8, 512, 32 << 20));
}

std::shared_ptr<PoolBlock> BlockCache::take(std::size_t size, Id stream) {
    const std::size_t capacity = capacity_for(size);
    if (const auto own = being_freed_.find({stream, capacity}); own != being_freed_.end()) {
        own->second->reuse_entry.reset();
        return being_freed_.extract(own).mapped();
    }
    const auto idle = idle_.find(capacity);
    if (idle == idle_.end())
        return nullptr;
    idle_bytes_ -= idle->second->last_size;
    return idle_.extract(idle).mapped();
}

void BlockCache::start_freeing(const std::shared_ptr<PoolBlock>& block, const std::shared_ptr<Allocation>& allocation,
                               Id stream) {
    block->pending_frees.push_back(allocation);
    block->reuse_entry = being_freed_.emplace(std::pair(stream, block->capacity), block);
}

void BlockCache::end_freeing(const std::shared_ptr<PoolBlock>& block, const Allocation& allocation) {
    const auto freed =
        std::ranges::find_if(block->pending_frees, [&](const auto& each) { return each.get() == &allocation; });
    if (freed != block->pending_frees.end())
        block->pending_frees.erase(freed);
    if (!block->reuse_entry || !block->pending_frees.empty())
        return;
    being_freed_.erase(*block->reuse_entry);
    block->reuse_entry.reset();
    idle_.emplace(block->capacity, block);
    idle_bytes_ += block->last_size;
}

void BlockCache::shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes)
        idle_bytes_ -= idle_.extract(std::prev(idle_.end())).mapped()->last_size;
}

} // namespace latecu::emulator
