// Storage that a pool keeps for its next allocations.
#pragma once

#include "emulator/driver/core/objects.hpp"

#include <deque>
#include <optional>

namespace latecu::emulator {

struct Allocation;

/// Storage that serves one allocation after another.
struct PoolBlock {
    using ByStream = std::multimap<std::pair<Id, std::size_t>, std::shared_ptr<PoolBlock>>;

    std::shared_ptr<std::byte> storage;
    std::size_t capacity = 0;
    std::size_t last_size = 0;
    /// Earlier allocations in it whose frees are still queued, oldest first. Running work uses the oldest.
    std::deque<std::shared_ptr<Allocation>> pending_frees;
    std::optional<ByStream::iterator> reuse_entry; ///< Set while the freeing stream may reuse it.
};

/// The stream that frees a block can reuse it at once, so a loop that never synchronises does not pile up memory. Other
/// streams can reuse it once the free has run.
class BlockCache {
public:
    /// Rounds a size up to its size class.
    static std::size_t capacity_for(std::size_t size);

    /// Null if there is none.
    std::shared_ptr<PoolBlock> take(std::size_t size, Id stream);
    /// When a free is queued, and when it has run.
    void start_freeing(const std::shared_ptr<PoolBlock>& block, const std::shared_ptr<Allocation>& allocation,
                       Id stream);
    void end_freeing(const std::shared_ptr<PoolBlock>& block, const Allocation& allocation);
    /// Frees idle blocks until the `last_size` of the rest adds up to at most this.
    void shrink_to(std::size_t bytes);

private:
    PoolBlock::ByStream being_freed_;
    std::multimap<std::size_t, std::shared_ptr<PoolBlock>> idle_; ///< By capacity.
    std::size_t idle_bytes_ = 0;
};

} // namespace latecu::emulator
