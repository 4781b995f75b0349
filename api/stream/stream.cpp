// Stream: creating or borrowing one, waiting, and asking whether it is being captured.
#include <latecu/stream.hpp>

#include "api/core/capture.hpp"
#include "api/core/capture_lock.hpp"
#include "api/core/stream_resource.hpp"

namespace latecu {

using namespace detail;

Stream::Stream(ContextRef context, const StreamOptions& options) {
    const ContextGuard guard(context);
    const unsigned flags = options.blocking ? sys::stream_default : sys::stream_non_blocking;
    auto stream = make_resource<StreamResource>(Access::anchor(context));
    stream->open(options.priority == 0 ? ask<sys::Stream, &Driver::StreamCreate>(flags)
                                       : ask<sys::Stream, &Driver::StreamCreateWithPriority>(flags, options.priority));
    adopt(*this, std::move(stream));
}

StreamRef StreamRef::from_native(ContextRef context, sys::Stream stream) {
    // To the exports that latecu calls, the null stream is the legacy one.
    return borrow<StreamRef>(stream != nullptr ? stream : sys::stream_legacy(), context);
}

StreamRef StreamRef::from_native(sys::Stream stream) {
    require_cuda();
    sys::Context context = nullptr;
    // Asking about the legacy stream counts as using it, which would invalidate the capture of a blocking stream.
    if (stream == nullptr || stream == sys::stream_legacy())
        call<&Driver::CtxGetCurrent>(&context);
    if (context == nullptr)
        call<&Driver::StreamGetCtx>(stream, &context);
    return from_native(ContextRef::from_native(context), stream);
}

StreamRef StreamRef::legacy(ContextRef context) {
    return from_native(context, sys::stream_legacy());
}

StreamRef StreamRef::per_thread(ContextRef context) {
    return from_native(context, sys::stream_per_thread());
}

StreamOptions StreamBase::options() const {
    const ContextGuard guard(*this);
    if (is_capturing(*this))
        refuse("options", "the stream is being captured, and asking for its flags would invalidate the capture",
               sys::error_stream_capture_unsupported);
    unsigned flags = 0;
    int priority = 0;
    call<&Driver::StreamGetFlags>(native_, &flags);
    call<&Driver::StreamGetPriority>(native_, &priority);
    return {.priority = priority, .blocking = (flags & sys::stream_non_blocking) == 0};
}

bool StreamBase::query() const {
    require_usable(*this);
    const sys::Result result = try_unguarded_first(*this, [&] { return try_call<&Driver::StreamQuery>(native_); });
    if (result != sys::success && result != sys::error_not_ready) [[unlikely]]
        fail(result, name_of<&Driver::StreamQuery>());
    return result == sys::success;
}

void StreamBase::synchronize() const {
    wait_in<&Driver::StreamSynchronize>(*this, native_);
}

void StreamBase::wait(EventRef event) const {
    require_usable(event);
    const ContextGuard guard(*this);
    std::optional<ExclusiveCaptureLock> joining;
    if (this_thread.capture != nullptr) [[unlikely]]
        joining.emplace();
    call<&Driver::StreamWaitEvent>(native_, event.native(), 0U);
}

void StreamBase::wait(StreamRef other) const {
    wait(other.record({.timing = false}));
}

Event StreamBase::record(const EventOptions& options) const {
    const ContextGuard guard(*this);
    Event event(context(), options);
    event.record(*this);
    return event;
}

bool detail::is_capturing(const StreamBase& stream) {
    sys::StreamCaptureStatus status = sys::stream_capture_status_none;
    call<&Driver::StreamIsCapturing>(stream.native(), &status);
    return status != sys::stream_capture_status_none;
}

void detail::refuse_if_capturing(const StreamBase& stream, const char* operation, const char* what) {
    if (is_capturing(stream))
        refuse(operation, text("the stream is being captured, and a graph cannot hold {}", what),
               sys::error_stream_capture_unsupported);
}

void detail::refuse_if_legacy_stream_is_captured(const char* operation) {
    if (SharedCaptureLock().is_in_capture(sys::stream_legacy()))
        refuse(operation, "a blocking stream is being captured, and the legacy stream would join it; use a Stream",
               sys::error_stream_capture_implicit);
}

} // namespace latecu
