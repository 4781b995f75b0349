#include "api/context/context_wait.hpp"

#include "api/core/capture_lock.hpp"
#include "api/core/stream_resource.hpp"

namespace latecu::detail {
namespace {

constexpr Waited forbidden{sys::error_stream_capture_unsupported};

template <auto entry, class... Args>
Waited attempt(Args... arguments) noexcept {
    return {try_call<entry>(arguments...), name_of<entry>()};
}

Waited synchronize() noexcept {
    return attempt<&Driver::CtxSynchronize>();
}

/// Makes a call that concerns all of a context's streams. It can still meet, and spoil, the capture of a stream that
/// latecu never saw.
template <class Call>
Waited unless_captured(sys::Context context, Call call) noexcept {
    const ContextCaptureLock lock(context, ContextCaptureLock::For::all_streams);
    return !lock || has_captured_stream(context) ? forbidden : call();
}

/// An event for one wait. Captures need only be held off while it is recorded, and not while it is awaited.
class Marker {
public:
    explicit Marker(unsigned flags = 0) noexcept {
        if (try_call<&Driver::EventCreate>(&event_, sys::event_disable_timing | flags) != sys::success)
            event_ = nullptr;
    }
    Marker(const Marker&) = delete;
    Marker& operator=(const Marker&) = delete;
    ~Marker() {
        if (event_ != nullptr)
            call_or_report<&Driver::EventDestroy_v2>(event_);
    }

    bool mark(sys::Stream stream) const noexcept {
        return event_ != nullptr && try_call<&Driver::EventRecord>(event_, stream) == sys::success;
    }

    sys::Result mark(sys::Context context) const noexcept {
        return event_ != nullptr ? try_call<&Driver::CtxRecordEvent>(context, event_) : sys::error_not_supported;
    }

    Waited wait() const noexcept { return attempt<&Driver::EventSynchronize>(event_); }

private:
    sys::Event event_ = nullptr;
};

/// The flag that makes a wait for an event sleep, if that is how the current context's threads wait.
unsigned context_sleep_flag() noexcept {
    unsigned flags = 0;
    static_cast<void>(try_call<&Driver::CtxGetFlags>(&flags));
    return (flags & sys::ctx_sched_mask) == sys::ctx_sched_blocking_sync ? sys::event_blocking_sync : 0U;
}

} // namespace

bool Waited::allows_end() const noexcept {
    if (was_forbidden_by_capture())
        return false;
    if (result != sys::success)
        report(result, function);
    return true;
}

Waited synchronize_context(sys::Context context) noexcept {
    // The long part of the wait is on an event, where it holds no new capture up. That takes CUDA 12.5.
    if (has<&Driver::CtxRecordEvent>()) {
        const Marker marker(context_sleep_flag());
        const Waited marked = unless_captured(context, [&] { return Waited{marker.mark(context)}; });
        if (marked.was_forbidden_by_capture())
            return marked;
        if (marked.result == sys::success)
            static_cast<void>(marker.wait()); // The call below reports a fault.
    }
    return unless_captured(context, synchronize);
}

Waited wait_for_context(sys::Context context) noexcept {
    if (this_thread.capture != nullptr || has_captured_stream(context))
        return forbidden;
    // Freeing memory is the driver's only wait for a whole context that leaves other code's captures valid.
    const RelaxedCaptureMode relaxed;
    if (sys::Deviceptr scratch = 0; try_call<&Driver::MemAlloc_v2>(&scratch, std::size_t{1}) == sys::success)
        return attempt<&Driver::MemFree_v2>(scratch);
    return synchronize_context(context);
}

Waited wait_for_stream(sys::Stream stream) noexcept {
    if (this_thread.capture != nullptr)
        return forbidden;
    const Marker marker;
    bool marked = false;
    {
        const SharedCaptureLock lock;
        if (lock.is_in_capture(stream))
            return forbidden;
        marked = marker.mark(stream);
    }
    return marked ? marker.wait() : attempt<&Driver::StreamSynchronize>(stream);
}

} // namespace latecu::detail
