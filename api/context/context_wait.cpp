#include "api/context/context_wait.hpp"

#include "api/core/capture_gate.hpp"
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
    if (this_thread.capture != nullptr)
        return forbidden;
    const ContextClaim claim(context, ContextClaim::For::all_streams);
    return !claim || has_captured_stream(context) ? forbidden : call();
}

/// An event for one wait. Captures need only be held off while it is recorded, and not while it is awaited.
class Marker {
public:
    Marker() noexcept {
        if (try_call<&Driver::EventCreate>(&event_, sys::event_disable_timing) != sys::success)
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

} // namespace

bool Waited::allows_end() const noexcept {
    if (was_forbidden_by_capture())
        return false;
    if (result != sys::success)
        report(result, function);
    return true;
}

Waited wait_for_context(sys::Context context) noexcept {
    const Marker marker;
    const Waited marked = unless_captured(context, [&] { return Waited{marker.mark(context)}; });
    if (marked.result == sys::success)
        return marker.wait();
    // Before CUDA 12.5 there is only the driver's own wait, which holds a new capture up until it is over.
    return marked.was_forbidden_by_capture() ? marked : unless_captured(context, synchronize);
}

Waited synchronize_context(sys::Context context) noexcept {
    // The long part comes first, where it holds no capture up.
    const Waited waited = wait_for_context(context);
    return waited.result != sys::success ? waited : unless_captured(context, synchronize);
}

Waited wait_for_stream(sys::Stream stream) noexcept {
    if (this_thread.capture != nullptr)
        return forbidden;
    const Marker marker;
    bool marked = false;
    {
        const CapturesHeld held;
        if (held.is_in_capture(stream))
            return forbidden;
        marked = marker.mark(stream);
    }
    return marked ? marker.wait() : attempt<&Driver::StreamSynchronize>(stream);
}

} // namespace latecu::detail
