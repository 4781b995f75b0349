// The state that all host threads of a launch share: which blocks are still to run, and the first fault.
#pragma once

#include "block_layout.hpp"

#include <atomic>
#include <exception>

namespace latecu::ptx {

/// Consecutive positions in the order in which blocks start. Grid::block_at gives the block at each, or
/// Grid::block_in_cluster_at the blocks, if the kernel uses clusters.
struct BlockRange {
    u64 next = 0, end = 0;
};

/// Takes over the interpreter's loop, for a check that has to follow values from op to op.
class Tracer {
public:
    /// Runs `op` and those that it leads to, until one returns null.
    virtual void run(Gang& gang, const Op* op) = 0;
    /// Called only while Gang::is_local_traced. The offsets are into each lane's own memory.
    virtual void accessed_local(const Access& access) = 0;

protected:
    ~Tracer() = default;
};

/// If the kernel uses clusters, it is those that are claimed and resident, and that count as blocks here.
class Grid final : public LaunchView, public BlockLayout {
public:
    /// Throws a Fault if the launch does not fit the kernel.
    Grid(const DecodedKernel& kernel, const Launch& launch, Host& host);

    const Launch& launch() const override { return launch_; }
    Host& host() const override { return host_; }
    u32 shared_bytes() const override { return shared_size; }
    SourcePosition place(Site site) const override { return code.place(site); }
    Finding finding(Finding::Kind kind, std::string problem, Site site, BlockId block, u32 thread) const override;
    AccessTarget target(const Access& access, unsigned lane) const override;
    AccessTarget target_in_shared(s64 offset) const;

    /// Whether this host thread may work on the launch. One that is observed has a single worker.
    bool admit_worker();
    /// Whether a worker that holds some Blocks, all of which wait, may have one more. It gets its share of the device's
    /// residency at once, and more only when it has been stuck for long.
    bool admit_extra_block(std::size_t held, bool is_stuck);
    /// Undoes that, if there was no memory for the Block.
    void withdraw_extra_block() { --extra_blocks_; }
    /// See Launch::max_resident_blocks.
    bool may_exceed_residency() const;
    Fault out_of_memory() const;

    bool has_unclaimed_blocks() const { return next_unclaimed_.load(std::memory_order_relaxed) < block_count_; }
    /// Claims the next blocks to run. The range is empty once all have been claimed.
    BlockRange claim_blocks();
    BlockId block_at(u64 position) const;
    BlockId block_in_cluster_at(u64 position, u32 rank) const;

    /// Ends the launch. Only the first reason is kept, and it is null for a cancellation.
    void stop(std::exception_ptr reason) noexcept;
    struct Stopped {};
    void throw_if_stopped() const {
        if (is_stopped_.load(std::memory_order_relaxed))
            throw Stopped{};
    }
    void rethrow() const;

    const DecodedKernel& code;
    const unsigned variant;
    std::vector<Observer*> observers;
    Tracer* tracer = nullptr;
    /// Two words, as cooperative groups expects: a size that it does not read, and the barrier's count.
    alignas(16) std::array<std::byte, 8> barrier{};

private:
    Launch launch_;
    Host& host_;
    u64 block_count_ = 0, shuffled_together_ = 1;
    std::atomic<bool> is_stopped_ = false;
    std::exception_ptr reason_;
    [[maybe_unused]] std::array<std::byte, 64>
        apart_{}; ///< Keeps the counters below out of the cache line of the fields above.
    std::atomic<u64> next_unclaimed_ = 0, workers_ = 0;
    std::atomic<u64> extra_blocks_ = 0; ///< Those that workers hold besides their first.
};

Dimensions index_in(const Dimensions& size, u64 number);
u64 number_in(const Dimensions& size, const Dimensions& index);
/// Divides each dimension, rounding down.
Dimensions divide(const Dimensions& whole, const Dimensions& part);
/// "a 4-byte read".
std::string describe(Access::Kind kind, unsigned size);
/// "0x1f".
std::string hexadecimal(u64 value);
/// A hash of two numbers.
u64 mix(u64 a, u64 b);

} // namespace latecu::ptx
