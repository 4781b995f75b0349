// The events that a check, such as the race check, receives from a running launch.
#pragma once

#include "access.hpp"
#include "fault.hpp"

namespace latecu::ptx {

/// Some of the threads of one warp.
struct WarpLanes {
    BlockId block = 0;
    std::uint32_t warp = 0;  ///< Its first thread is number `32 * warp` of the block.
    std::uint32_t lanes = 0; ///< A bit each.
};

/// `cp.async.commit_group`, `cp.async.wait_group`, or both at once.
struct CopyGroupOperation {
    bool is_bulk = false, commits = false, waits = false;
    std::uint32_t pending = 0; ///< How many of a thread's newest groups it does not wait for.
};

/// Each observer hears from one host thread, so events come one at a time, in the order in which they took
/// effect. Blocks overlap only while they wait for one another, or are in one cluster.
class Observer {
public:
    virtual ~Observer() = default;

    virtual void block_starts(BlockId /*block*/) {}
    virtual void block_ends(BlockId /*block*/) {}

    /// It is told before memory changes, except by a compare-and-swap. `cp.async` is a read and a write, made at once.
    /// An `mbarrier` is updated with release and read with acquire.
    virtual void accessed(const Access& /*access*/) {}
    /// The offsets are into each thread's own memory. It is told only if Gang::is_local_traced, or if local variables
    /// have redzones.
    virtual void accessed_local(const Access& /*access*/) {}
    /// For a gang's active lanes, in an instrumented kernel.
    virtual void copy_group_operated(const Gang& /*gang*/, const CopyGroupOperation& /*operation*/) {}
    /// A thread has seen that the mbarrier at these bytes of its block's shared memory has completed a phase.
    virtual void mbarrier_passed(BlockId /*block*/, const std::byte* /*barrier*/) {}
    virtual void fenced(const WarpLanes& /*threads*/, Order /*order*/, Scope /*scope*/) {}
    /// A gang's active lanes have come to a warp collective. Its first source is the member mask.
    virtual void collective_reached(Gang& /*gang*/, const Op& /*op*/) {}
    /// These threads have synchronised at a warp collective. Only `bar.warp.sync` promises to order memory.
    virtual void warp_synchronized(const WarpLanes& /*threads*/, bool /*orders_memory*/) {}
    /// Some, but not all, of a warp's live threads have come to a barrier. `earlier` are its lanes that are there
    /// already.
    virtual void barrier_reached(const Gang& /*gang*/, Site /*site*/, const WarpLanes& /*threads*/,
                                 unsigned /*barrier*/, std::uint32_t /*earlier*/) {}
    /// A barrier has completed. Both spans hold a mask of lanes for each warp of the block: those that arrived, and
    /// those of them that waited and now go on.
    virtual void barrier_completed(BlockId /*block*/, unsigned /*barrier*/, std::span<const std::uint32_t> /*arrived*/,
                                   std::span<const std::uint32_t> /*waited*/) {}
    /// These threads have arrived at a barrier, and go on without waiting: `bar.arrive`.
    virtual void barrier_passed(const WarpLanes& /*threads*/, unsigned /*barrier*/) {}
    /// The two halves of a cluster's barrier. Threads leave it once all in the cluster have arrived or exited, which
    /// `cluster_completed` reports first.
    virtual void cluster_arrived(const WarpLanes& /*threads*/) {}
    virtual void cluster_completed(BlockId /*any_block*/) {}
    virtual void cluster_left(const WarpLanes& /*threads*/) {}
    virtual void exited(const WarpLanes& /*threads*/) {}
    /// A kernel's `malloc` has given out, or its `free` has taken back, these bytes.
    virtual void heap_changed(const WarpLanes& /*thread*/, const Allocation& /*block*/, bool /*is_allocated*/) {}
};

} // namespace latecu::ptx
