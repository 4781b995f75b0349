// Leaves short copies to the driver for a while, when the workers have been too late to help with them.
#pragma once

#include <algorithm>
#include <atomic>

namespace latecu::detail {

/// A caller that stages a short copy by itself is slower than the driver, by up to a third. That happens when the
/// processors are busy. So after several such copies some are not staged: twice as many each time, until workers help.
class ShortCopyBackoff {
public:
    bool should_try() noexcept {
        const unsigned left = to_skip_;
        to_skip_ = left != 0 ? left - 1 : 0;
        return left == 0;
    }

    void record(bool was_helped) noexcept {
        if (was_helped) {
            unhelped_ = std::max(unhelped_.load(), 1U) - 1;
            next_skip_ = std::max(next_skip_ / 2, shortest_skip);
        } else if (++unhelped_ >= most_unhelped) {
            unhelped_ = 0;
            to_skip_ = next_skip_.exchange(std::min(2 * next_skip_, longest_skip));
        }
    }

private:
    static constexpr unsigned most_unhelped = 5; ///< Enough copies for the workers to wake during them.
    static constexpr unsigned shortest_skip = 4;
    static constexpr unsigned longest_skip = 128;

    // Threads may overwrite each other's counts, which only moves the next try.
    std::atomic<unsigned> unhelped_{0};
    std::atomic<unsigned> to_skip_{0};
    std::atomic<unsigned> next_skip_{shortest_skip};
};

} // namespace latecu::detail
