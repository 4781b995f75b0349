// The happens-before relation between the accesses of a launch, for the race check.
//
// A vector clock for each thread would be exact, but cost the square of the number of threads. This keeps a short one
// for each warp. Wherever it simplifies, it assumes order, so it can miss a race but never reports a false one:
// - Between warps, what one lane has acquired or released counts for its whole warp.
// - Within a block, any atomic or volatile write publishes, with or without a fence.
// - Between blocks, an access is ordered if a fence has published it, and one has since read a signal that was sent
//   after a later fence. Nothing records that the two fences were the same.
// - A cluster's barrier publishes like a fence, and its blocks then acquire from one another alone. Any atomic or
//   volatile write to another block's shared memory comes after a fence.
#pragma once

#include "../../machine/grid.hpp"
#include "../state/per_block.hpp"

namespace latecu::ptx {

/// Logical time. It advances when threads synchronise, and when another block runs. So each belongs to one block.
using Time = u32;
using Times = std::array<Time, warp_size>;

/// The part of the relation that holds for all threads of a block, for the fast path.
struct OrderedTimes {
    Time slice_start = 0;                    ///< Since this time no other block has run.
    Time ordered_from = 0, ordered_span = 0; ///< What was done in this span of time is ordered before all its threads.
};

class HappensBefore final : public Observer {
    /// Whatever was done before each of these times happens before the warp's next access.
    struct VectorClock {
        void join(const VectorClock& other);

        Times warps{};       ///< What each warp of the block did.
        Time fenced = 0;     ///< The last fence for the device: what a signal to other blocks would pass on.
        Time acquired = 0;   ///< What fences have published.
        Time observed = 0;   ///< Atomic and volatile accesses, which need no fence.
        Time in_cluster = 0; ///< What the blocks of its cluster have published.
    };
    struct Warp {
        VectorClock clock;
        u32 live = 0;
        std::vector<Times> lanes; ///< What each lane knows of each other. Empty until a part of the warp synchronises.
    };
    /// Barriers, and then signals by a hash of their address.
    static constexpr unsigned barrier_channels = 16, channel_count = 64;
    struct Cluster {
        Time start = 0;
        VectorClock arrived, completed; ///< At its barrier.
    };
    struct Block {
        BlockId id = 0;
        Time start = 0, synchronized = 0; ///< The last barrier that all waited at.
        std::shared_ptr<Cluster> cluster; ///< Null unless the kernel uses clusters.
        std::vector<Warp> warps;
        std::array<VectorClock, channel_count> channels;
        u64 used_channels = 0;
    };

public:
    /// How far an access is from being ordered before a thread's next.
    enum Distance : u8 { ordered, in_warp, in_block, in_grid };

    /// One block's view, until the next event.
    class View {
    public:
        /// Quick, and may overstate. The time 0 is before everything.
        Distance distance(Time time, unsigned thread, unsigned own_thread) const {
            if (time < slice_start_) {
                if (time < block_start_)
                    return time == 0 || is_shared_ ? ordered : in_grid;
                if (!is_private_ && happens_before_->block_at(time) != block_)
                    return in_grid;
            }
            if (time < synchronized_ || thread == own_thread ||
                time < warps_[own_thread / warp_size].clock.warps[thread / warp_size])
                return ordered;
            return (thread ^ own_thread) < warp_size ? in_warp : in_block;
        }
        /// Whether an access that `distance` does not find ordered is so after all.
        bool follows(Time time, unsigned thread, bool is_strong, unsigned own_thread) const;

        OrderedTimes ordered_times() const {
            const Time from = is_private_ ? 0 : slice_start_;
            return {slice_start_, from, std::max(synchronized_, from) - from};
        }

        /// For shared memory that no other block can reach: the time before which all its accesses are ordered.
        std::optional<Time> private_since() const { return is_private_ ? std::optional(synchronized_) : std::nullopt; }

        Time now = 0;

    private:
        friend class HappensBefore;

        const HappensBefore* happens_before_ = nullptr;
        const Warp* warps_ = nullptr;
        BlockId block_ = 0;
        Time block_start_ = 0, slice_start_ = 0, synchronized_ = 0;
        bool is_shared_ = false;
        bool is_private_ = false; ///< Whether it is shared memory that no other block can reach.
    };

    /// One warp's part in an atomic or volatile access.
    struct Signal {
        WarpLanes threads;
        u32 stored = 0;
        std::array<std::uintptr_t, warp_size> addresses; ///< The host's, by lane.
    };

    explicit HappensBefore(const Grid& grid) : grid_(grid) {}

    /// Makes a view that of the block which makes an access.
    void update(View& view, const Access& access);
    /// Called after an atomic or volatile access, which may pass a clock from one warp to another.
    void signal(const Access& access, const Signal& signal);
    BlockId block_at(Time time) const;
    /// Whether the clock has reached its end, after which the check stops.
    bool is_exhausted() const { return now_ == UINT32_MAX; }

    void block_starts(BlockId id) override;
    void block_ends(BlockId id) override { blocks_.end(id); }
    void fenced(const WarpLanes& threads, Order order, Scope scope) override;
    void warp_synchronized(const WarpLanes& threads, bool orders_memory) override;
    void barrier_completed(BlockId id, unsigned barrier, std::span<const u32> arrived,
                           std::span<const u32> waited) override;
    void barrier_passed(const WarpLanes& threads, unsigned barrier) override;
    void cluster_arrived(const WarpLanes& threads) override;
    void cluster_completed(BlockId any_block) override;
    void cluster_left(const WarpLanes& threads) override;
    void exited(const WarpLanes& threads) override;

private:
    struct TimeSlice {
        Time start;
        BlockId block;
    };

    Time tick() { return is_exhausted() ? now_ : ++now_; }
    Block& switch_to(BlockId id);
    void send(Block& block, unsigned warp, unsigned channel);
    Time publish(Block& block, unsigned warp);
    u64 cluster_of(BlockId block) const;
    void signal_in_grid(const Access& access, const Signal& signal, VectorClock& clock);

    const Grid& grid_;
    Time now_ = 0;
    std::vector<TimeSlice> slices_;
    PerBlock<Block> blocks_;
    std::shared_ptr<Cluster> newest_cluster_;
    u64 started_blocks_ = 0;
    /// For each block that has fenced, how much of each warp's past that has published.
    std::unordered_map<BlockId, std::vector<Time>> published_;
    std::vector<Time> signals_; ///< The latest fence before a write, by a hash of its address.
    struct {
        Time arrived = 0, completed = 0;
        bool phase = false;
    } grid_barrier_;
};

} // namespace latecu::ptx
