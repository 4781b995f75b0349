// The host memory that running blocks keep their registers, shared memory and local memory in.
#pragma once

#include "emulator/driver/device/devices.hpp"
#include "emulator/ptx/execution.hpp"

#include <condition_variable>
#include <deque>

namespace latecu::emulator {

/// A context's memory for blocks. It is taken as an allocation's is, so it counts against the same budget. A little is
/// kept for the next launches, until the context ends. All of this is used with the model's lock held.
class BlockMemoryPool {
public:
    struct Chunk {
        std::shared_ptr<std::byte> storage;
        std::size_t size = 0;
        bool is_in_use = false;
    };

    static const std::shared_ptr<BlockMemoryPool>& of(Context& context);

    /// For a launch that is being queued: refuses as out of memory unless it will be able to run. While the result is
    /// held, there is a chunk for its first block, which other launches may share. Null if it needs none.
    std::shared_ptr<Chunk> reserve(const ptx::MemoryNeeds& needs, const Device& device);
    /// An idle chunk, or a new one. Null if the host has no room.
    std::shared_ptr<Chunk> try_take(std::size_t bytes);
    /// The same, but if there is no room it waits for the one that was reserved, and lets go of the lock meanwhile.
    std::shared_ptr<Chunk> take(std::size_t bytes, const std::shared_ptr<Chunk>& reserved);
    void give_back(Chunk& chunk);

private:
    std::shared_ptr<Chunk> smallest_that_fits(std::size_t bytes, bool must_be_idle);
    std::shared_ptr<Chunk> add_chunk(std::size_t bytes);

    std::vector<std::weak_ptr<Chunk>> chunks_; ///< Each lasts while it is reserved, in use or kept.
    std::deque<std::shared_ptr<Chunk>> kept_;  ///< The newest, up to a limit.
    std::size_t kept_bytes_ = 0;
    std::condition_variable_any given_back_;
};

/// The chunks that one running kernel has borrowed. It is made and destroyed with the model's lock held.
class BlockMemoryLoan {
public:
    using Chunk = BlockMemoryPool::Chunk;

    /// `reserved` is what BlockMemoryPool::reserve gave for blocks of this size.
    BlockMemoryLoan(Context& context, const std::shared_ptr<Chunk>& reserved, std::size_t block_bytes);
    BlockMemoryLoan(const BlockMemoryLoan&) = delete;
    BlockMemoryLoan& operator=(const BlockMemoryLoan&) = delete;
    ~BlockMemoryLoan();

    /// As ptx::Host::lend_block_memory. It takes the lock.
    std::byte* borrow(std::size_t bytes);

private:
    std::shared_ptr<BlockMemoryPool> pool_;
    std::vector<std::shared_ptr<Chunk>> chunks_;
    const Chunk* first_ = nullptr; ///< Taken before the kernel started, and not yet given to it.
};

} // namespace latecu::emulator
