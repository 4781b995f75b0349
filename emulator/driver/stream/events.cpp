// Events: recording them, waiting for them and timing them.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {
namespace {

struct Event : ContextObject {
    using Handle = sys::Event;

    unsigned flags = 0;
    Marks marks;                             // Empty until it is recorded.
    std::shared_ptr<Clock::time_point> time; // Of the latest record; an earlier one may still be queued.
    std::shared_ptr<Capture> capture;        // Set if the latest record was captured.
    std::set<Id> capture_tails;
};

Marks marks_to_wait_for(sys::Event which) {
    const auto event = get<Event>(which);
    if (event->capture) {
        require_open(*event->capture);
        fail_capture(*event->capture, sys::error_captured_event, "the event was last recorded in a capture");
    }
    return event->marks;
}

Marks marks_to_query(sys::Event which) {
    Marks marks = marks_to_wait_for(which);
    forbid_during_capture();
    return marks;
}

void record(Event& event, Stream& stream, Marks after) {
    const auto time = std::make_shared<Clock::time_point>();
    event.marks = {enqueue(stream, {.run = [time, &clock = stream.clock] { *time = clock; }}, std::move(after))};
    event.time = time;
}

// Records the event in a stream of its own, which waits for all those of the context.
void record_context(sys::Context where, sys::Event which) {
    const auto context = where ? get_context(where) : current_context();
    const auto event = get<Event>(which);
    require(event->context == context, sys::error_invalid_handle, "the event belongs to another context");
    forbid_during_capture(*context);
    record(*event, *make_internal_stream(context), tails(*context));
    event->capture = nullptr;
}

// All later work of the context follows its barrier stream, which follows the event.
void make_context_wait(sys::Context where, sys::Event which) {
    const auto context = where ? get_context(where) : current_context();
    forbid_during_capture(*context);
    Marks marks = marks_to_wait_for(which);
    if (!context->barrier_stream) {
        context->barrier_stream = create_in<Stream>(context, Owner::driver);
        context->barrier_stream->flags = sys::stream_non_blocking;
    }
    enqueue(*context->barrier_stream, {}, std::move(marks));
}

} // namespace

void record_event(sys::Event which, sys::Stream where) {
    const auto event = get<Event>(which);
    const auto stream = get_stream(where);
    require(event->context == stream->context, sys::error_invalid_handle,
            "the event and the stream belong to different contexts");
    require_valid_capture(*stream);
    if (!stream->capture)
        record(*event, *stream, {});
    event->capture = stream->capture;
    event->capture_tails = stream->capture_tails;
}

void model_events(Model& cu) {
    cu.EventCreate = [](sys::Event* out, unsigned flags) {
        auto& result = required(out);
        constexpr unsigned known = sys::event_blocking_sync | sys::event_disable_timing | sys::event_interprocess;
        require((flags & ~known) == 0, "unknown event flags");
        require(!(flags & sys::event_interprocess) || (flags & sys::event_disable_timing),
                "an interprocess event cannot be timed");
        const auto event = create_in<Event>(current_context());
        event->flags = flags;
        result = handle(*event);
    };
    cu.EventDestroy = cu.EventDestroy_v2 = [](sys::Event event) { destroy(*get<Event>(event)); };
    cu.EventRecord = record_event;
    cu.EventRecordWithFlags = [](sys::Event event, sys::Stream stream, unsigned flags) {
        require(flags == 0, sys::error_not_supported, "event nodes are not modelled");
        record_event(event, stream);
    };
    cu.CtxRecordEvent = record_context;
    cu.CtxWaitEvent = make_context_wait;
    cu.EventQuery = [](sys::Event event) { poll(marks_to_query(event)); };
    cu.EventSynchronize = [](sys::Event event) { wait_for(marks_to_query(event)); };
    cu.EventElapsedTime = cu.EventElapsedTime_v2 = [](float* milliseconds, sys::Event first, sys::Event second) {
        const auto start = get<Event>(first), end = get<Event>(second);
        require(!((start->flags | end->flags) & sys::event_disable_timing), sys::error_invalid_handle,
                "an event was created without timing");
        const Marks started = marks_to_wait_for(first), ended = marks_to_wait_for(second);
        require(!started.empty() && !ended.empty(), sys::error_invalid_handle, "an event has not been recorded");
        poll({started.front(), ended.front()});
        required(milliseconds) = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    };
    cu.StreamWaitEvent = [](sys::Stream where, sys::Event which, unsigned flags) {
        const auto stream = get_stream(where);
        const auto event = get<Event>(which);
        require(flags == 0, sys::error_not_supported, "event nodes are not modelled");
        require_valid_capture(*stream);
        const InvalidateOnFailure guard(*stream);
        if (event->capture)
            join_capture(*stream, event->capture, event->capture_tails);
        else if (stream->capture && !event->marks.empty())
            fail_capture(*stream->capture, sys::error_stream_capture_isolation,
                         "a capture cannot wait for work outside it");
        else if (!stream->capture)
            enqueue(*stream, {}, event->marks);
    };
}

} // namespace latecu::emulator
