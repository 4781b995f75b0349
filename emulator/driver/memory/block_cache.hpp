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
    /// Those that have been freed in a stream that has yet to get there. Its running work sees the first.
    std::deque<std::shared_ptr<Allocation>> pending_frees;
    std::optional<ByStream::iterator> reuse_entry; ///< Set while that stream may have it again.
};

/// A stream can have what it has freed again at once, which keeps a loop that never waits from piling memory up.
/// Other streams can once the free has run.
class BlockCache {
public:
    /// What a lot for this many bytes holds. Sizes that differ a little share lots.
    static std::size_t capacity_for(std::size_t size);

    /// Null if there is none.
    std::shared_ptr<PoolBlock> take(std::size_t size, Id stream);
    /// When a free is queued, and when it has run.
    void start_freeing(const std::shared_ptr<PoolBlock>& block, const std::shared_ptr<Allocation>& allocation,
                       Id stream);
    void end_freeing(const std::shared_ptr<PoolBlock>& block, const Allocation& allocation);
    /// Lets go of idle lots, until those that are left last served at most this many bytes.
    void shrink_to(std::size_t bytes);

private:
    PoolBlock::ByStream being_freed_;
    std::multimap<std::size_t, std::shared_ptr<PoolBlock>> idle_; ///< By capacity.
    std::size_t idle_bytes_ = 0;
};

} // namespace latecu::emulator
