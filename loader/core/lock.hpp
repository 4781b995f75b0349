// A lock for the loader's few shared variables. Never call the system's loader or a user's code under it; such work
// takes a Lease.
#pragma once

#include "loader/core/os.hpp"

#include <atomic>

namespace latecu::detail {

/// Unlike a mutex it needs no runtime, and it survives a fork: it holds the id of the process that took it, so a child
/// takes over a lock whose holder stayed behind in the parent. Waiters poll, which suits only waits that are rare.
class ForkSafeLock {
public:
    class Guard {
    public:
        explicit Guard(ForkSafeLock& lock) noexcept : lock_(lock) {
            const long self = os::process_id();
            while (lock_.holder_.exchange(self, std::memory_order_acquire) == self)
                os::pause_briefly();
        }
        ~Guard() { lock_.holder_.store(0, std::memory_order_release); }
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;

    private:
        ForkSafeLock& lock_;
    };

private:
    std::atomic<long> holder_ = 0;
};

} // namespace latecu::detail
