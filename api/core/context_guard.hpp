// Makes an object's context current for the length of a call, so that the object works from any thread.
#pragma once

#include "api/core/call.hpp"
#include "api/core/thread_state.hpp"

namespace latecu::detail {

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

    static void pop() noexcept {
        sys::Context popped = nullptr;
        call_or_report<&Driver::CtxPopCurrent_v2>(&popped);
    }

private:
    sys::Result result_ = sys::success;
    bool pushed_ = false;
};

/// The first step of nearly every operation: checks that the object can be used, and makes its context current until
/// the end of the scope.
class ContextGuard : ContextSwitch {
public:
    template <class T>
    explicit ContextGuard(const T& object) : ContextSwitch((require_usable(object), Access::anchor(object).context)) {
        if (result() != sys::success) [[unlikely]]
            fail(result(), name_of<&Driver::CtxPushCurrent_v2>());
    }
};

/// For the few calls on a stream that are so frequent that even reading the current context counts. A created stream
/// knows its context, so this makes the call as it is, and repeats it under a guard only if the driver complains. The
/// stream must be usable.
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
