// Events: points in a stream's work that the host or another stream can wait for.
#pragma once

#include <latecu/context.hpp>

namespace latecu {

class EventRef;
class StreamRef;

struct EventOptions {
    /// Whether the event notes the time. Those that only order work are cheaper without.
    bool timing = true;
    /// Whether synchronize() puts the thread to sleep rather than spinning.
    bool sleep = false;
    /// Whether another process may open the event. Such an event has no timing.
    bool interprocess = false;
};

/// What an Event and an EventRef can do.
class EventBase : public detail::ContextObject<sys::Event> {
public:
    /// Makes the event stand for all the work that is on `stream` now.
    void record(StreamRef stream) const;

    /// Whether that work is done. True for an event that was never recorded.
    bool query() const;

    /// Blocks until that work is done.
    void synchronize() const;

    /// The GPU's time from `start` to this event. Blocks until both are done; both need timing.
    float milliseconds_since(EventRef start) const;

protected:
    LATECU_DETAIL_BASE(EventBase, "event");
};

/// An event that someone else keeps alive.
class EventRef : public EventBase {
public:
    LATECU_DETAIL_REF(EventRef, EventBase);

    static EventRef from_native(ContextRef context, sys::Event event);
};

class Event : public detail::Owner<EventBase> {
public:
    Event() = default;
    explicit Event(ContextRef context, const EventOptions& options = {});
};

} // namespace latecu
