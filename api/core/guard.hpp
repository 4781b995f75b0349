// The context guard: what lets an object work from any thread, whatever is current there.
#pragma once

#include "api/core/call.hpp"
#include "api/core/deferred_destruction.hpp"

#include <latecu/detail/region.hpp>
#include <latecu/probe.hpp>

namespace latecu::detail {

class Capture;

/// What the calling thread is in the middle of.
struct ThreadState {
    /// Running one of our stream callbacks, where the driver must not be called.
    bool in_callback = false;
    /// Capturing a graph, which freeing anything would spoil.
    Capture* capture = nullptr;
    /// Set by a DestructionLimit.
    std::optional<Cost> destruction_limit;
    /// Set whenever it queues a resource, so that it can tell whether destroying some has queued more.
    bool has_deferred = false;
    /// Holding so many of our locks.
    unsigned locks = 0;
};

extern constinit thread_local ThreadState this_thread;

/// Makes a context current until the end of the scope, unless it already is. For destructors: it never throws.
class ContextSwitch {
public:
    explicit ContextSwitch(sys::Context context) noexcept {
        sys::Context current = nullptr;
        if (try_call<&Driver::CtxGetCurrent>(&current) == sys::success && current == context) [[likely]]
            return;
        result_ = try_call<&Driver::CtxPushCurrent_v2>(context);
        pushed_ = result_ == sys::success;
    }

    ContextSwitch(const ContextSwitch&) = delete;
    ContextSwitch& operator=(const ContextSwitch&) = delete;

    ~ContextSwitch() {
        if (pushed_)
            pop();
    }

    sys::Result result() const noexcept { return result_; }

    static void pop() noexcept;

private:
    sys::Result result_ = sys::success;
    bool pushed_ = false;
};

[[noreturn]] void refuse_in_callback();
[[noreturn]] void refuse_in_forked_child();

/// Opens an operation that starts from no object. Throws the probe's explanation unless CUDA works here.
const Report& require_cuda();

/// Throws unless `object` holds something and this thread may call the driver.
template <class T>
void require_usable(const T& object) {
    if (!object) [[unlikely]]
        refuse_empty(Access::noun<T>);
    if (this_thread.in_callback) [[unlikely]]
        refuse_in_callback();
    // There, the driver answers "done" for work that it never does.
    if (forked()) [[unlikely]]
        refuse_in_forked_child();
}

/// Opens every operation: checks that the object can be used, and makes its context current meanwhile.
class ContextGuard : ContextSwitch {
public:
    template <class T>
    explicit ContextGuard(const T& object) : ContextSwitch((require_usable(object), Access::anchor(object).context)) {
        if (result() != sys::success) [[unlikely]]
            fail(result(), name_of<&Driver::CtxPushCurrent_v2>());
    }
};

/// Makes a call on a stream, for the few that are so frequent that even reading the current context counts. A stream
/// that was created names its own, so the guard comes in only if the driver asks for it. The stream must be usable.
template <class Stream, class Call>
[[nodiscard]] inline sys::Result try_unguarded_first(const Stream& stream, Call call) {
    if (stream.native() != sys::stream_legacy() && stream.native() != sys::stream_per_thread()) [[likely]] {
        const sys::Result result = call();
        if (result != sys::error_invalid_context && result != sys::error_context_is_destroyed &&
            result != sys::error_invalid_handle) [[likely]]
            return result;
    }
    const ContextGuard guard(stream);
    return call();
}

} // namespace latecu::detail
