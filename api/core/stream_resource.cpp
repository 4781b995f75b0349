#include "api/core/stream_resource.hpp"

#include "api/core/capture_gate.hpp"

namespace latecu::detail {
namespace {

template <class Predicate>
bool any_stream(sys::Context context, Predicate wanted) noexcept {
    return StreamResource::List().find([&](StreamResource& stream) {
        return (context == nullptr || stream.context() == context) && !stream.is_stale() && wanted(stream);
    }) != nullptr;
}

/// A failure counts as idle: it will not pass, and nothing runs in a context that is lost.
bool is_busy(sys::Context context, sys::Stream stream) noexcept {
    const ContextSwitch current(context);
    const CapturesHeld held;
    return current.result() == sys::success &&
           (held.is_in_capture(stream) || try_call<&Driver::StreamQuery>(stream) == sys::error_not_ready);
}

} // namespace

StreamResource::~StreamResource() {
    unlist();
}

void StreamResource::open(sys::Stream stream) noexcept {
    handle = stream;
    List().add(*this);
}

void StreamResource::disown() noexcept {
    unlist();
    Owned::disown();
}

void StreamResource::destroy() noexcept {
    unlist();
    Owned::destroy();
}

void StreamResource::unlist() noexcept {
    // A forked child may have inherited the list locked.
    if (!forked())
        List().remove(*this);
}

bool is_idle(sys::Context context) noexcept {
    return !any_stream(context, [](StreamResource& stream) { return is_busy(stream.context(), stream.handle); }) &&
           (context == nullptr || !is_busy(context, sys::stream_legacy()));
}

bool has_captured_stream(sys::Context current) noexcept {
    return any_stream(current, [](StreamResource& stream) { return CapturesHeld().is_in_capture(stream.handle); });
}

} // namespace latecu::detail
