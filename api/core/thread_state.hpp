// What the calling thread is in the middle of, and the checks that it may use the driver at all.
#pragma once

#include "api/core/deferred_destruction.hpp"
#include "loader/core/table.hpp"

#include <latecu/detail/region.hpp>
#include <latecu/probe.hpp>

#include <optional>

namespace latecu::detail {

class Capture;

struct ThreadState {
    /// Running one of our stream callbacks, where the driver must not be called.
    bool in_callback = false;
    /// The innermost Graph::capture() that it is running.
    Capture* capture = nullptr;
    /// How many DeferringMutexes it holds.
    unsigned locks = 0;
    /// Set by a DestructionLimit.
    std::optional<Cost> destruction_limit;
    /// Set whenever it queues a resource, so that it can tell whether destroying some has queued more.
    bool has_deferred = false;
};

extern constinit thread_local ThreadState this_thread;

[[noreturn]] void refuse_in_callback();
[[noreturn]] void refuse_in_forked_child();

/// The first step of an operation that has no object to start from. Throws the probe's explanation unless CUDA works.
const Report& require_cuda();

/// Throws unless `object` holds something and this thread may call the driver.
template <class T>
void require_usable(const T& object) {
    if (!object) [[unlikely]]
        refuse_empty(Access::noun<T>);
    if (this_thread.in_callback) [[unlikely]]
        refuse_in_callback();
    // In a forked child, the driver reports success for work that it never does.
    if (forked()) [[unlikely]]
        refuse_in_forked_child();
}

} // namespace latecu::detail
