// Events: recording them, waiting for them and timing them.
#include "emulator/driver/stream/events.hpp"
#include "emulator/driver/core/model.hpp"

namespace latecu::emulator {
namespace {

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

// With the flag that says so, a capture gets a node for the record or the wait, which each launch then makes.
void capture_external(sys::GraphNodeType type, sys::Event which, Stream& stream, unsigned flags) {
    static_assert(unsigned{sys::event_record_external} == sys::event_wait_external);
    require(flags == sys::event_record_external, "unknown flags");
    require(stream.capture != nullptr, sys::error_illegal_state, "an external event needs a stream that is captured");
    get<Event>(which);
    capture_work(stream, event_work(type, which));
}

// Records the event in a stream of its own, which waits for all those of the context.
void record_context(sys::Context where, sys::Event which) {
    const auto context = where ? get_context(where) : current_context();
    const auto event = get<Event>(which);
    require(event->context == context, sys::error_invalid_handle, "the event belongs to another context");
    forbid_during_capture(*context);
    event->record(*make_internal_stream(context), tails(*context));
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

Mark Event::record(Stream& stream, Marks after) {
    const auto now = std::make_shared<Clock::time_point>();
    marks = {enqueue(stream, {.run = [now, &clock = stream.clock] { *now = clock; }}, std::move(after))};
    time = now;
    capture = nullptr;
    return marks.front();
}

Work event_work(sys::GraphNodeType type, sys::Event which) {
    return {.type = type,
            .label = type == sys::graph_node_type_event_record ? "event record" : "event wait",
            .params = std::make_shared<NodeParams>(get<Event>(which, sys::error_invalid_value))};
}

void record_event(sys::Event which, sys::Stream where) {
    const auto event = get<Event>(which);
    const auto stream = get_stream(where);
    require(event->context == stream->context, sys::error_invalid_handle,
            "the event and the stream belong to different contexts");
    require_valid_capture(*stream);
    if (!stream->capture)
        event->record(*stream);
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
        if (flags != 0)
            return capture_external(sys::graph_node_type_event_record, event, *get_stream(stream), flags);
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
        if (flags != 0)
            return capture_external(sys::graph_node_type_wait_event, which, *stream, flags);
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
