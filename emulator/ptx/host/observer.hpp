// The events that a check, such as the race check, receives from a running launch.
#pragma once

#include "fault.hpp"
#include "host.hpp"

#include <bit>

namespace latecu::ptx {

/// A block's index with x varying fastest.
using BlockId = std::uint64_t;
/// Identifies one instruction of a decoded kernel. `LaunchView::place` gives its source line.
using Site = std::uint32_t;

/// `volatile_` is relaxed at system scope to the hardware, but C++ gives it no such meaning.
enum class Order : std::uint8_t { weak, volatile_, relaxed, acquire, release, acq_rel, sequential };
enum class Scope : std::uint8_t { block, device, system };

/// Some of the threads of one warp.
struct WarpLanes {
    BlockId block = 0;
    std::uint32_t warp = 0;  ///< Its first thread is number `32 * warp` of the block.
    std::uint32_t lanes = 0; ///< A bit each.
};

/// What one instruction has done for one warp in one allocation. It was in bounds, and the lanes went in rising order.
struct Access {
    enum class Kind : std::uint8_t { read, write, update };

    /// How many lanes, starting with this one, access consecutive addresses.
    unsigned run_from(unsigned lane) const {
        return 1 + static_cast<unsigned>(std::countr_one(following >> lane >> 1));
    }

    WarpLanes threads;
    Site site = 0;
    Kind kind{};
    bool is_shared = false; ///< Otherwise it is in global or constant memory. Local memory is not reported.
    BlockId owner = 0;      ///< Whose shared memory it is: the block's own, or that of another in its cluster.
    Order order = Order::weak;
    Scope scope = Scope::system;
    std::uint32_t size = 0;                 ///< Bytes a lane: a power of two, to which each address is aligned.
    std::uint32_t stored = 0;               ///< The lanes that wrote: not those whose compare-and-swap failed.
    std::uint32_t unchanged = 0;            ///< Those of a plain store that wrote what was there already.
    bool returns_value = true;              ///< False for an update whose result is dropped, such as `red`.
    Allocation allocation;                  ///< For shared memory, the owner's, from address 0.
    const std::uint64_t* offsets = nullptr; ///< Into the allocation, by lane. Only those of `threads` mean anything.
    /// The lanes whose address directly follows the previous lane's bytes, and those whose address equals the previous
    /// lane's.
    std::uint32_t following = 0, repeating = 0;
};

/// What an observer can ask about the launch.
class LaunchView {
public:
    /// A kernel that takes no notice of its cluster runs in clusters of one block, and this says so.
    virtual const Launch& launch() const = 0;
    virtual Host& host() const = 0;
    virtual std::uint32_t shared_bytes() const = 0; ///< A block's, static and dynamic.
    virtual SourcePosition place(Site site) const = 0;
    /// A finding with its kernel, place, block and thread. Throw a Fault of it to end the launch.
    virtual Finding finding(Finding::Kind kind, std::string problem, Site site, BlockId block,
                            std::uint32_t thread) const = 0;
    /// The memory that one lane accessed, for a finding.
    virtual AccessTarget target(const Access& access, unsigned lane) const = 0;

protected:
    ~LaunchView() = default;
};

/// A launch that is observed runs on one host thread, so events come one at a time, in the order in which they took
/// effect. Blocks overlap only while they wait for one another, or are in one cluster.
class Observer {
public:
    virtual ~Observer() = default;

    /// The view lasts until the launch ends.
    virtual void launch_starts(const LaunchView& /*launch*/) {}
    virtual void block_starts(BlockId /*block*/) {}
    virtual void block_ends(BlockId /*block*/) {}

    /// `cp.async` is a read and a write, made at once. An `mbarrier` is updated with release and
    /// read with acquire.
    virtual void accessed(const Access& /*access*/) {}
    virtual void fenced(const WarpLanes& /*threads*/, Order /*order*/, Scope /*scope*/) {}
    /// These threads have synchronised at a warp collective. Only `bar.warp.sync` promises to order memory.
    virtual void warp_synchronized(const WarpLanes& /*threads*/, bool /*orders_memory*/) {}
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
