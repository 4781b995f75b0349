// Event: recording one, waiting for it, and the time between two.
#include <latecu/event.hpp>

#include "api/core/owned.hpp"

#include <latecu/stream.hpp>

namespace latecu {

using namespace detail;

Event::Event(ContextRef context, const EventOptions& options) {
    const unsigned flags = (options.timing && !options.interprocess ? 0U : sys::event_disable_timing) |
                           (options.sleep ? sys::event_blocking_sync : 0U) |
                           (options.interprocess ? sys::event_interprocess : 0U);
    adopt(*this, create<&Driver::EventCreate, &Driver::EventDestroy_v2>(context, flags));
}

EventRef EventRef::from_native(ContextRef context, sys::Event event) {
    return borrow<EventRef>(event, context);
}

void EventBase::record(StreamRef stream) const {
    require_usable(*this);
    if (Access::anchor(stream).context != anchor_.context) [[unlikely]] {
        require_usable(stream);
        refuse("record", "the event and the stream belong to different contexts", sys::error_invalid_handle);
    }
    const sys::Result result =
        try_unguarded_first(stream, [&] { return try_call<&Driver::EventRecord>(native_, stream.native()); });
    if (result != sys::success) [[unlikely]]
        fail(result, name_of<&Driver::EventRecord>());
}

bool EventBase::query() const {
    const ContextGuard guard(*this);
    return is_ready<&Driver::EventQuery>(native_);
}

void EventBase::synchronize() const {
    wait_in<&Driver::EventSynchronize>(*this, native_);
}

float EventBase::milliseconds_since(EventRef start) const {
    const ContextGuard guard(*this);
    start.synchronize();
    synchronize();
    float elapsed = 0;
    const auto entry = has<&Driver::EventElapsedTime_v2>() ? &Driver::EventElapsedTime_v2 : &Driver::EventElapsedTime;
    if (const sys::Result result = (table.*entry)(&elapsed, start.native(), native_); result != sys::success)
        fail(result, entry_name(entry_index(entry)),
             result == sys::error_invalid_handle ? "Both events must have timing, and have been recorded." : "");
    return elapsed;
}

} // namespace latecu
