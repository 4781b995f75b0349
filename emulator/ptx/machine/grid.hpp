// What all the threads that work on a launch share.
#pragma once

#include "code.hpp"

#include <atomic>
#include <exception>
#include <mutex>

namespace latecu::ptx {

/// A run of blocks, by their turns.
struct Turns {
    u64 next = 0, end = 0;
};

/// Runs a gang's ops in its stead, for a check that follows values from one to the next.
class Tracer {
public:
    /// Runs `op` and those that it leads to, until one returns null.
    virtual void run(Gang& gang, const Op* op) = 0;
    /// Called only while Gang::is_local_traced. The offsets are into each lane's own memory.
    virtual void accessed_local(const Access& access) = 0;

protected:
    ~Tracer() = default;
};

class Grid final : public Scene {
public:
    /// Throws a Fault if the launch does not fit the kernel.
    Grid(const Code& kernel, const Launch& launch, Host& host);

    const Launch& launch() const override { return launch_; }
    Host& host() const override { return host_; }
    u32 shared_bytes() const override { return shared_bytes_; }
    Place place(Site site) const override { return code.place(site); }
    Finding finding(Finding::Kind kind, std::string problem, Site site, BlockId block, u32 thread) const override;
    Target target(const Access& access, unsigned lane) const override;
    Target target_in_shared(s64 offset) const;

    /// For when the observers are all there.
    void plan_turns();
    /// Whether this host thread may work on the launch.
    bool admit_worker() { return observers.empty() || !has_worker_.exchange(true); }
    /// The next blocks to run. There are none when all have been given out.
    Turns take_turns();
    BlockId block_at(u64 turn) const;

    /// Ends the launch. The first reason is kept; there need be none.
    void stop(std::exception_ptr reason) noexcept;
    struct Stopped {};
    void throw_if_stopped() const {
        if (is_stopped_.load(std::memory_order_relaxed))
            throw Stopped{};
    }
    void rethrow() const;

    const Code& code;
    const unsigned variant;
    unsigned threads_in_block = 0, gang_lanes = 0;
    /// Small blocks run side by side, as one Block with one gang, and take one turn. Each is a row, with shared memory
    /// of its own. They wait for one another at a barrier, which they cannot tell.
    unsigned blocks_in_gang = 1;
    std::vector<Observer*> observers;
    Tracer* tracer = nullptr;
    /// Two words, as cooperative groups expects: a size that it does not read, and the barrier's count.
    alignas(16) std::array<std::byte, 8> barrier{};
    /// Held for atomic accesses of 16 bytes, which not every processor has.
    std::mutex wide_atomics;

private:
    Launch launch_;
    Host& host_;
    u32 shared_bytes_ = 0;
    u64 turns_ = 0, shuffled_together_ = 1;
    std::atomic<bool> is_stopped_ = false, has_worker_ = false;
    std::exception_ptr reason_;
    [[maybe_unused]] std::array<std::byte, 64>
        apart_{}; ///< Keeps what is written below out of the cache line that is read above.
    std::atomic<u64> next_turn_ = 0;
};

Dimensions index_in(const Dimensions& size, u64 number);
/// "a 4-byte read".
std::string describe(Access::Kind kind, unsigned size);
/// "0x1f".
std::string hexadecimal(u64 value);
/// A well mixed function of two numbers.
u64 mix(u64 a, u64 b);

} // namespace latecu::ptx
