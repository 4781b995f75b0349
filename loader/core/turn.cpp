#include <latecu/detail/turn.hpp>

#include "loader/core/os.hpp"

namespace latecu::detail {

Turns::Turn::Turn(Turns& turns) noexcept : turns_(turns) {
    constexpr std::int64_t patience = 1000;
    for (;; os::pause_briefly()) {
        const std::int64_t now = os::milliseconds();
        lapses_ = now + patience;
        // When a turn lapses, all who wait go ahead: the one that holds up the rest might be the last in a queue.
        if (std::int64_t other = 0; turns_.lapses_.compare_exchange_strong(other, lapses_) || other <= now)
            return;
    }
}

Turns::Turn::~Turn() {
    turns_.lapses_.compare_exchange_strong(lapses_, 0);
}

} // namespace latecu::detail
