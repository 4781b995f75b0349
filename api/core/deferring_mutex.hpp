// The mutex for code that makes or drops resources.
#pragma once

#include "api/core/thread_state.hpp"

#include <mutex>

namespace latecu::detail {

/// Resources that die while a thread holds one are queued, because destroying one can take any time, need the same
/// lock, or run the user's code.
class DeferringMutex {
public:
    void lock() {
        mutex_.lock();
        ++this_thread.locks;
    }

    bool try_lock() noexcept {
        const bool locked = mutex_.try_lock();
        this_thread.locks += locked ? 1 : 0;
        return locked;
    }

    void unlock() noexcept {
        --this_thread.locks;
        mutex_.unlock();
    }

private:
    std::mutex mutex_;
};

} // namespace latecu::detail
