// A running cluster: blocks that share a barrier, and can reach one another's shared memory.
#pragma once

#include "gang.hpp"

namespace latecu::ptx {

/// One host thread runs all of its blocks. Only a kernel with DecodedKernel::uses_clusters has any.
class Cluster {
public:
    /// Its blocks, of `threads` each, all have to be added before any runs.
    void add(Block& block, unsigned threads);
    /// Null if the block has exited, or the cluster has no such rank.
    Block* block(u32 rank) const { return rank < members_.size() ? members_[rank].block : nullptr; }

    /// The halves of `barrier.cluster`, for a gang's active lanes. `wait` blocks those that have to; the caller then
    /// parks them.
    void arrive(Gang& gang, const Op& op);
    void wait(Gang& gang);
    /// The gang's active lanes have exited, and the barrier waits for them no longer.
    void notice_exit(Gang& gang);
    void remove(const Block& block);

    /// For a block in which no thread can run. False if no other block of the cluster can change that.
    bool may_release(const Block& block);
    /// Why a thread can never leave the barrier. Empty if it is not waiting there.
    std::string describe_wait(const Block& block, unsigned thread) const;

private:
    using ByWarp = std::array<u32, max_warps_in_block>;
    struct Member {
        Block* block = nullptr;
        ByWarp arrived{};   ///< In the current phase.
        ByWarp completed{}; ///< In a phase that is complete, and have yet to wait.
        ByWarp waiting{};
    };

    void complete_if_full(const Block& last);

    std::array<Member, max_blocks_in_cluster> members_;
    u32 live_threads_ = 0, arrived_threads_ = 0;
    u32 live_blocks_ = 0, stalled_blocks_ = 0; ///< A bit for each rank.
};

} // namespace latecu::ptx
