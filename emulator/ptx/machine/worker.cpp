#include "worker.hpp"

#include "../arithmetic/float_mode.hpp"

#include <thread>

namespace latecu::ptx {
namespace {

/// After so many rounds in which no thread exits, the blocks are taken to be waiting for others.
constexpr unsigned most_idle_rounds = 3;

} // namespace

bool Worker::start_block(Grid& grid) {
    if (running_ == grid.launch().resident_blocks)
        return false;
    if (turns_.next == turns_.end)
        turns_ = grid.take_turns();
    if (turns_.next == turns_.end)
        return false;
    if (running_ == blocks_.size())
        blocks_.push_back(std::make_unique<Block>());
    if (running_ == prepared_)
        blocks_[prepared_++]->prepare(grid, memory_);
    blocks_[running_++]->start(grid.block_at(turns_.next++));
    return true;
}

void Worker::work(Grid& grid) {
    const DefaultFloatMode mode;
    // A launch whose blocks all waited for one another may have needed a great many.
    blocks_.resize(std::min<std::size_t>(blocks_.size(), 1));
    running_ = prepared_ = 0;
    turns_ = {};
    memory_.forget();
    try {
        run_blocks(grid);
    } catch (...) {
        memory_.settle();
        throw;
    }
    memory_.settle();
}

void Worker::run_blocks(Grid& grid) {
    for (unsigned idle_rounds = 0; running_ != 0 || start_block(grid);) {
        grid.throw_if_stopped();
        bool has_progressed = false;
        std::size_t unfinished = 0;
        for (std::size_t i = 0; i < running_; ++i) {
            memory_.turn_to(*blocks_[i]);
            const bool is_finished = blocks_[i]->run();
            has_progressed |= blocks_[i]->has_progressed();
            if (!is_finished)
                std::swap(blocks_[unfinished++], blocks_[i]);
        }
        running_ = unfinished;

        idle_rounds = has_progressed ? 0 : idle_rounds + 1;
        if (idle_rounds == most_idle_rounds) {
            idle_rounds = 0;
            const std::size_t wanted = running_ + running_ / 2 + 1;
            while (running_ < wanted && start_block(grid)) {
            }
            if (running_ == unfinished)
                std::this_thread::yield();
        }
    }
}

} // namespace latecu::ptx
