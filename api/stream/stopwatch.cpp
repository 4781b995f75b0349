// Stopwatch: times a stream's work with two events.
#include <latecu/stopwatch.hpp>

#include "api/core/owned.hpp"

namespace latecu {

using namespace detail;

namespace {

/// An event that keeps a stream alive, where others keep only their context.
Event event_on(StreamRef stream, const EventOptions& options) {
    if (!options.timing || options.interprocess)
        refuse("Stopwatch", "its events need timing, which rules out interprocess ones");
    Event event;
    adopt(event, create<&Driver::EventCreate, &Driver::EventDestroy_v2>(stream, options.sleep ? sys::event_blocking_sync
                                                                                              : sys::event_default));
    return event;
}

} // namespace

Stopwatch::Stopwatch(StreamRef stream, const EventOptions& options)
    : stream_(stream), start_(event_on(stream, options)), stop_(event_on(stream, options)) {
    start();
}

void Stopwatch::start() {
    start_.record(stream_);
    stopped_ = false;
}

void Stopwatch::stop() {
    stop_.record(stream_);
    stopped_ = true;
}

float Stopwatch::milliseconds() const {
    if (!stopped_)
        stop_.record(stream_);
    return stop_.milliseconds_since(start_);
}

} // namespace latecu
