#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

#include <algorithm>

namespace latecu::sim {
namespace {

constexpr int least_priority = 0, greatest_priority = -5;

struct Event : Resident {
    using Handle = sys::Event;

    unsigned flags = 0;
    Marks marks;                             // Empty until it is recorded.
    std::shared_ptr<Clock::time_point> time; // Of the latest record; an earlier one may still be queued.
    std::shared_ptr<Capture> capture;        // Set if the latest record was captured.
    std::set<Id> capture_tails;
};

void create_stream(sys::Stream* out, unsigned flags, int priority) {
    auto& result = need(out);
    require((flags & ~unsigned{sys::stream_non_blocking}) == 0, "unknown stream flags");
    const auto stream = create_in<Stream>(current_context());
    stream->flags = flags;
    stream->priority = std::clamp(priority, greatest_priority, least_priority);
    result = handle(*stream);
}

Marks marks_to_wait_for(sys::Stream which) {
    const auto stream = get_stream(which);
    forbid_during_capture(*stream);
    return tails(*stream);
}

Marks marks_to_wait_for(sys::Event which) {
    const auto event = get<Event>(which);
    if (event->capture)
        spoil(*event->capture, sys::error_captured_event, "the event was last recorded in a capture");
    return event->marks;
}

void model_events(Model& cu) {
    cu.EventCreate = [](sys::Event* out, unsigned flags) {
        auto& result = need(out);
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
    cu.EventQuery = [](sys::Event event) { poll(marks_to_wait_for(event)); };
    cu.EventSynchronize = [](sys::Event event) { wait_for(marks_to_wait_for(event)); };
    cu.EventElapsedTime = cu.EventElapsedTime_v2 = [](float* milliseconds, sys::Event first, sys::Event second) {
        const auto start = get<Event>(first), end = get<Event>(second);
        require(!((start->flags | end->flags) & sys::event_disable_timing), sys::error_invalid_handle,
                "an event was created without timing");
        const Marks started = marks_to_wait_for(first), ended = marks_to_wait_for(second);
        require(!started.empty() && !ended.empty(), sys::error_invalid_handle, "an event has not been recorded");
        poll({started.front(), ended.front()});
        need(milliseconds) = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    };
    cu.StreamWaitEvent = [](sys::Stream where, sys::Event which, unsigned flags) {
        const auto stream = get_stream(where);
        const auto event = get<Event>(which);
        require(flags == 0, sys::error_not_supported, "event nodes are not modelled");
        if (event->capture)
            join_capture(*stream, event->capture, event->capture_tails);
        else if (stream->capture && !event->marks.empty())
            spoil(*stream->capture, sys::error_stream_capture_isolation, "a capture cannot wait for work outside it");
        else if (!stream->capture)
            enqueue(*stream, {}, event->marks);
    };
}

void model_callbacks(Model& cu) {
    cu.LaunchHostFunc = [](sys::Stream stream, sys::HostFn function, void* data) {
        submit(*get_stream(stream), host_work(function, data));
    };
    cu.LaunchHostFunc_v2 = [](sys::Stream stream, sys::HostFn function, void* data, unsigned) {
        submit(*get_stream(stream), host_work(function, data));
    };
    cu.StreamAddCallback = [](sys::Stream where, sys::StreamCallback callback, void* data, unsigned flags) {
        const auto stream = get_stream(where);
        require(callback != nullptr && flags == 0, "the callback is null, or has flags");
        if (stream->capture)
            spoil(*stream->capture, sys::error_stream_capture_unsupported, "a status callback cannot be captured");
        const auto run = [=] {
            call_on_driver_thread([=, status = the<Process>().fault] { callback(where, status, data); });
        };
        enqueue(*stream, {.label = "callback", .run = run, .despite_fault = true});
    };
}

} // namespace

std::shared_ptr<Stream> get_stream(sys::Stream stream) {
    if (!stream)
        stream = this_call().per_thread_stream ? sys::stream_per_thread() : sys::stream_legacy();
    if (stream != sys::stream_legacy() && stream != sys::stream_per_thread())
        return get<Stream>(stream);
    const auto context = current_context();
    auto& implicit =
        stream == sys::stream_legacy() ? context->legacy_stream : context->thread_streams[this_thread_id()];
    if (!implicit)
        implicit = create_in<Stream>(context, Owner::driver);
    return implicit;
}

void record_event(sys::Event which, sys::Stream where) {
    const auto event = get<Event>(which);
    const auto stream = get_stream(where);
    require(event->context == stream->context, sys::error_invalid_handle,
            "the event and the stream belong to different contexts");
    if (!stream->capture) {
        const auto time = std::make_shared<Clock::time_point>();
        event->marks = {enqueue(*stream, {.run = [time, &clock = stream->clock] { *time = clock; }})};
        event->time = time;
    }
    event->capture = stream->capture;
    event->capture_tails = stream->capture_tails;
}

void model_streams(Model& cu) {
    model_events(cu);
    model_callbacks(cu);

    cu.StreamCreate = [](sys::Stream* out, unsigned flags) { create_stream(out, flags, least_priority); };
    cu.StreamCreateWithPriority = create_stream;
    cu.StreamDestroy = cu.StreamDestroy_v2 = [](sys::Stream stream) { destroy(*get<Stream>(stream)); };
    cu.StreamQuery = [](sys::Stream stream) { poll(marks_to_wait_for(stream)); };
    cu.StreamSynchronize = [](sys::Stream stream) { wait_for(marks_to_wait_for(stream)); };

    cu.CtxGetStreamPriorityRange = [](int* least, int* greatest) {
        current_context();
        offer(least, least_priority);
        offer(greatest, greatest_priority);
    };
    cu.StreamGetFlags = [](sys::Stream stream, unsigned* flags) { need(flags) = get_stream(stream)->flags; };
    cu.StreamGetPriority = [](sys::Stream stream, int* priority) { need(priority) = get_stream(stream)->priority; };
    cu.StreamGetId = [](sys::Stream stream, unsigned long long* id) { need(id) = get_stream(stream)->id; };
    cu.StreamGetCtx = [](sys::Stream stream, sys::Context* out) { need(out) = handle(*get_stream(stream)->context); };
    cu.StreamGetCtx_v2 = [](sys::Stream stream, sys::Context* out, sys::GreenCtx* green) {
        offer(out, handle(*get_stream(stream)->context));
        offer(green, nullptr);
    };
    cu.StreamGetDevice = [](sys::Stream stream, sys::Device* out) {
        need(out) = get_stream(stream)->context->device->ordinal;
    };
}

} // namespace latecu::sim
