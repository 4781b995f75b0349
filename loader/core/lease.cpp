#include <latecu/detail/lease.hpp>

#include "loader/core/os.hpp"

namespace latecu::detail {

Lease::Guard::Guard(Lease& lease) noexcept : lease_(lease) {
    constexpr std::int64_t duration_ms = 1000;
    for (;; os::pause_briefly()) {
        const std::int64_t now = os::milliseconds();
        expiry_ = now + duration_ms;
        // When it expires, all waiters go ahead at once: the one that holds the loader's lock may be any of them.
        if (std::int64_t other = 0; lease_.expiry_.compare_exchange_strong(other, expiry_) || other <= now)
            return;
    }
}

Lease::Guard::~Guard() {
    lease_.expiry_.compare_exchange_strong(expiry_, 0);
}

} // namespace latecu::detail
