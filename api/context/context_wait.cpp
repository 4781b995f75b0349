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
    if (this_thread.capture != nullptr)
        return forbidden;
    const Marker marker;
    {
        const ContextClaim claim(context, ContextClaim::For::all_streams);
        if (!claim || has_captured_stream(context))
            return forbidden;
        const sys::Result marked = marker.mark(context);
        // The capture is of a stream that latecu never saw. It is spoilt now, but the memory is still in use.
        if (marked == sys::error_stream_capture_unsupported)
            return forbidden;
        // Before CUDA 12.5 there is only this way, which holds a new capture up until the wait is over.
        if (marked != sys::success)
            return attempt<&Driver::CtxSynchronize>();
    }
    return marker.wait();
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
