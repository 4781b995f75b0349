// The waits for a context or a stream that keep out of captures.
#include "api/context/context_wait.hpp"

#include "api/core/capture_lock.hpp"
#include "api/core/stream_resource.hpp"

namespace latecu::detail {
namespace {

constexpr WaitResult forbidden{sys::error_stream_capture_unsupported};

template <auto entry, class... Args>
WaitResult attempt(Args... arguments) noexcept {
    return {try_call<entry>(arguments...), name_of<entry>()};
}

WaitResult synchronize() noexcept {
    return attempt<&Driver::CtxSynchronize>();
}

/// Makes a call that concerns all of a context's streams. It refuses if latecu can see that one of them is being
/// captured.
template <class Call>
WaitResult unless_captured(sys::Context context, Call call) noexcept {
    const ContextCaptureLock lock(context, ContextCaptureLock::For::all_streams);
    return !lock || has_captured_stream(context) ? forbidden : call();
}

/// An event for one wait. Captures need only be held off while it is recorded, and not while it is awaited.
class TemporaryEvent {
public:
    explicit TemporaryEvent(unsigned flags = 0) noexcept {
        if (try_call<&Driver::EventCreate>(&event_, sys::event_disable_timing | flags) != sys::success)
            event_ = nullptr;
    }
    TemporaryEvent(const TemporaryEvent&) = delete;
    TemporaryEvent& operator=(const TemporaryEvent&) = delete;
    ~TemporaryEvent() {
        if (event_ != nullptr)
            call_or_report<&Driver::EventDestroy_v2>(event_);
    }

    bool record(sys::Stream stream) const noexcept {
        return event_ != nullptr && try_call<&Driver::EventRecord>(event_, stream) == sys::success;
    }

    sys::Result record(sys::Context context) const noexcept {
        return event_ != nullptr ? try_call<&Driver::CtxRecordEvent>(context, event_) : sys::error_not_supported;
    }

    WaitResult wait() const noexcept { return attempt<&Driver::EventSynchronize>(event_); }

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

bool WaitResult::allows_destruction() const noexcept {
    if (was_forbidden_by_capture())
        return false;
    if (result != sys::success)
        report(result, function);
    return true;
}

WaitResult synchronize_context(sys::Context context) noexcept {
    // The long part of the wait is on an event, where it holds no new capture up. That takes CUDA 12.5.
    if (has<&Driver::CtxRecordEvent>()) {
        const TemporaryEvent event(context_sleep_flag());
        const WaitResult recorded = unless_captured(context, [&] { return WaitResult{event.record(context)}; });
        if (recorded.was_forbidden_by_capture())
            return recorded;
        if (recorded.result == sys::success)
            static_cast<void>(event.wait()); // The call below reports a fault.
    }
    return unless_captured(context, synchronize);
}

WaitResult wait_for_context(sys::Context context) noexcept {
    if (this_thread.capture != nullptr || has_captured_stream(context))
        return forbidden;
    // Freeing memory is the driver's only wait for a whole context that leaves other code's captures valid.
    const RelaxedCaptureMode relaxed;
    if (sys::Deviceptr scratch = 0; try_call<&Driver::MemAlloc_v2>(&scratch, std::size_t{1}) == sys::success)
        return attempt<&Driver::MemFree_v2>(scratch);
    return synchronize_context(context);
}

WaitResult wait_for_stream(sys::Stream stream) noexcept {
    if (this_thread.capture != nullptr)
        return forbidden;
    const TemporaryEvent event;
    bool recorded = false;
    {
        const SharedCaptureLock lock;
        if (lock.is_in_capture(stream))
            return forbidden;
        recorded = event.record(stream);
    }
    return recorded ? event.wait() : attempt<&Driver::StreamSynchronize>(stream);
}

} // namespace latecu::detail
