#pragma once

#include <algorithm>
#include <atomic>

namespace latecu::detail {

/// A caller that moves a short copy by itself is slower than the driver. That happens where copies are far apart or the
/// processors are busy, so when those prevail the driver gets some: twice as many each time, until the crew helps.
class ShortCopies {
public:
    bool deserve_a_try() noexcept {
        const unsigned left = to_skip_;
        to_skip_ = left != 0 ? left - 1 : 0;
        return left == 0;
    }

    void note(bool was_helped) noexcept {
        if (was_helped) {
            strikes_ = std::max(strikes_.load(), 1U) - 1;
            rest_ = std::max(rest_ / 2, shortest_rest);
        } else if (++strikes_ >= most_strikes) {
            strikes_ = 0;
            to_skip_ = rest_.exchange(std::min(2 * rest_, longest_rest));
        }
    }

private:
    static constexpr unsigned most_strikes = 5; ///< Enough copies for the crew to wake during them.
    static constexpr unsigned shortest_rest = 4;
    static constexpr unsigned longest_rest = 128;

    // Threads may overwrite each other's counts, which only moves the next try.
    std::atomic<unsigned> strikes_{0};
    std::atomic<unsigned> to_skip_{0};
    std::atomic<unsigned> rest_{shortest_rest};
};

} // namespace latecu::detail
