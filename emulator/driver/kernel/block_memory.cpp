// Lends chunks of memory to running kernels, and refuses launches that there is no room for.
#include "emulator/driver/kernel/block_memory.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/memory/storage.hpp"
#include "support/text.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

/// Enough that common kernels never wait for fresh pages.
constexpr std::size_t most_kept_bytes = 64 << 20;
/// Less than this is within the margin that the device leaves, and is not worth measuring the host's memory for.
constexpr std::size_t least_checked_bytes = 16 << 20;

} // namespace

const std::shared_ptr<BlockMemoryPool>& BlockMemoryPool::of(Context& context) {
    if (!context.block_memory)
        context.block_memory = std::make_shared<BlockMemoryPool>();
    return context.block_memory;
}

std::shared_ptr<BlockMemoryPool::Chunk> BlockMemoryPool::reserve(const ptx::MemoryNeeds& needs, const Device& device) {
    const std::size_t total = checked_multiply(needs.block_bytes, needs.blocks_at_once);
    if (total > least_checked_bytes) {
        std::size_t missing = total;
        for (const auto& each : chunks_)
            if (const auto chunk = each.lock(); chunk && chunk->size >= needs.block_bytes)
                missing -= std::min(missing, needs.block_bytes);
        const std::size_t available = missing > least_checked_bytes ? personality().free_memory(device) : SIZE_MAX;
        if (missing > available)
            refuse(sys::error_out_of_memory,
                   detail::text("the kernel needs {} for its local memory, registers and shared memory, and {} is free",
                                detail::size_text(total), detail::size_text(available)));
    }
    if (!needs.borrows_first_block)
        return nullptr;
    const auto chunk = smallest_that_fits(needs.block_bytes, false);
    return chunk ? chunk : add_chunk(needs.block_bytes);
}

std::shared_ptr<BlockMemoryPool::Chunk> BlockMemoryPool::try_take(std::size_t bytes) {
    auto chunk = smallest_that_fits(bytes, true);
    try {
        if (!chunk)
            chunk = add_chunk(bytes);
    } catch (const Refusal&) {
        return nullptr;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
    chunk->is_in_use = true;
    return chunk;
}

std::shared_ptr<BlockMemoryPool::Chunk> BlockMemoryPool::take(std::size_t bytes,
                                                              const std::shared_ptr<Chunk>& reserved) {
    if (auto chunk = try_take(bytes))
        return chunk;
    given_back_.wait(driver_lock(), [&] { return !reserved->is_in_use; });
    reserved->is_in_use = true;
    return reserved;
}

void BlockMemoryPool::give_back(Chunk& chunk) {
    chunk.is_in_use = false;
    given_back_.notify_all();
}

std::shared_ptr<BlockMemoryPool::Chunk> BlockMemoryPool::smallest_that_fits(std::size_t bytes, bool must_be_idle) {
    std::erase_if(chunks_, [](const auto& chunk) { return chunk.expired(); });
    std::shared_ptr<Chunk> best;
    for (const auto& each : chunks_)
        if (auto chunk = each.lock();
            chunk && chunk->size >= bytes && !(must_be_idle && chunk->is_in_use) && (!best || chunk->size < best->size))
            best = std::move(chunk);
    return best;
}

std::shared_ptr<BlockMemoryPool::Chunk> BlockMemoryPool::add_chunk(std::size_t bytes) {
    auto chunk = std::make_shared<Chunk>(Chunk{make_zeros(bytes), bytes});
    chunks_.push_back(chunk);
    if (bytes <= most_kept_bytes) {
        kept_.push_back(chunk);
        for (kept_bytes_ += bytes; kept_bytes_ > most_kept_bytes; kept_.pop_front())
            kept_bytes_ -= kept_.front()->size;
    }
    return chunk;
}

BlockMemoryLoan::BlockMemoryLoan(Context& context, const std::shared_ptr<Chunk>& reserved, std::size_t block_bytes)
    : pool_(BlockMemoryPool::of(context)) {
    if (reserved) {
        chunks_.reserve(1);
        first_ = chunks_.emplace_back(pool_->take(block_bytes, reserved)).get();
    }
}

BlockMemoryLoan::~BlockMemoryLoan() {
    for (const auto& chunk : chunks_)
        pool_->give_back(*chunk);
}

std::byte* BlockMemoryLoan::borrow(std::size_t bytes) {
    const std::lock_guard lock(driver_lock());
    if (first_ && first_->size >= bytes)
        return std::exchange(first_, nullptr)->storage.get();
    auto chunk = pool_->try_take(bytes);
    return chunk ? chunks_.emplace_back(std::move(chunk))->storage.get() : nullptr;
}

} // namespace latecu::emulator
