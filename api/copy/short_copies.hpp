#pragma once

#include <atomic>

namespace latecu::detail {

/// A caller that moves a short copy by itself is slower than the driver. That happens where copies are far apart or the
/// processors are busy, so after a few in a row the driver gets many, and then the crew another chance.
class ShortCopies {
public:
    bool deserve_a_try() noexcept {
        if (strikes_ < most_strikes)
            return true;
        if (++strikes_ >= most_strikes + rest)
            strikes_ = 0;
        return false;
    }

    void note(bool was_helped) noexcept { strikes_ = was_helped ? 0 : strikes_ + 1; }

private:
    static constexpr unsigned most_strikes = 3;
    static constexpr unsigned rest = 48;

    std::atomic<unsigned> strikes_{0};
};

} // namespace latecu::detail
