// The mutex behind the driver's one lock.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

namespace latecu::emulator {

/// A waiter spins briefly before it sleeps, since the mutex is mostly held for less time than a wake-up takes.
class AdaptiveMutex {
public:
    void lock() {
        if (try_lock())
            return;
        using Clock = std::chrono::steady_clock;
        for (const auto end = Clock::now() + std::chrono::microseconds(20); Clock::now() < end;)
            if (!is_held_.load(std::memory_order_relaxed) && try_lock())
                return;
        mutex_.lock();
        is_held_.store(true, std::memory_order_relaxed);
    }

    bool try_lock() {
        if (!mutex_.try_lock())
            return false;
        is_held_.store(true, std::memory_order_relaxed);
        return true;
    }

    void unlock() {
        is_held_.store(false, std::memory_order_relaxed);
        mutex_.unlock();
    }

private:
    std::mutex mutex_;
    std::atomic<bool> is_held_ = false; ///< A hint, so that spinning only reads the cache line.
};

} // namespace latecu::emulator
