// The driver's functions for streams: making them, the default ones, waits, callbacks and queries.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

void create_stream(sys::Stream* out, unsigned flags, int priority) {
    auto& result = required(out);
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

// A GPU refuses even some queries of a stream that is being captured.
std::shared_ptr<Stream> uncaptured(sys::Stream which) {
    auto stream = get_stream(which);
    forbid_on_captured(*stream);
    forbid_implicit_capture(*stream);
    return stream;
}

sys::Context context_of(sys::Stream which) {
    const auto stream = get_stream(which);
    forbid_implicit_capture(*stream);
    return handle(*stream->context);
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
            fail_capture(*stream->capture, sys::error_stream_capture_unsupported,
                         "a status callback cannot be captured");
        const auto run = [=] {
            call_on_driver_thread([=, status = this_process().fault] { callback(where, status, data); });
        };
        enqueue(*stream, {.type = sys::graph_node_type_host, .label = "callback", .run = run, .despite_fault = true});
    };
}

} // namespace

std::shared_ptr<Stream> get_stream(sys::Stream stream) {
    if (!stream)
        stream = this_call().per_thread_stream ? sys::stream_per_thread() : sys::stream_legacy();
    if (stream != sys::stream_legacy() && stream != sys::stream_per_thread())
        return get<Stream>(stream);
    const auto context = current_context();
    if (stream == sys::stream_legacy()) {
        if (!context->legacy_stream)
            context->legacy_stream = create_in<Stream>(context, Owner::driver);
        return context->legacy_stream;
    }
    auto& own = this_thread_state().streams;
    std::erase_if(own, [](const auto& entry) { return !entry.second->alive; });
    if (!own.contains(context->id))
        own.emplace(context->id, create_in<Stream>(context, Owner::driver));
    return std::static_pointer_cast<Stream>(own.at(context->id));
}

void model_streams(Model& cu) {
    model_callbacks(cu);

    cu.StreamCreate = [](sys::Stream* out, unsigned flags) { create_stream(out, flags, least_priority); };
    cu.StreamCreateWithPriority = create_stream;
    cu.StreamDestroy = cu.StreamDestroy_v2 = [](sys::Stream stream) { destroy(*get<Stream>(stream)); };
    cu.StreamQuery = [](sys::Stream stream) { poll(marks_to_wait_for(stream)); };
    cu.StreamSynchronize = [](sys::Stream stream) { wait_for(marks_to_wait_for(stream)); };

    cu.CtxGetStreamPriorityRange = [](int* least, int* greatest) {
        current_context();
        write_if_given(least, least_priority);
        write_if_given(greatest, greatest_priority);
    };
    cu.StreamGetFlags = [](sys::Stream stream, unsigned* flags) { required(flags) = uncaptured(stream)->flags; };
    cu.StreamGetPriority = [](sys::Stream stream, int* priority) { required(priority) = get_stream(stream)->priority; };
    cu.StreamGetId = [](sys::Stream stream, unsigned long long* id) { required(id) = uncaptured(stream)->id; };
    cu.StreamGetCtx = [](sys::Stream stream, sys::Context* out) { required(out) = context_of(stream); };
    cu.StreamGetCtx_v2 = [](sys::Stream stream, sys::Context* out, sys::GreenCtx* green) {
        write_if_given(out, context_of(stream));
        write_if_given(green, nullptr);
    };
    cu.StreamGetDevice = [](sys::Stream stream, sys::Device* out) {
        required(out) = uncaptured(stream)->context->device->ordinal;
    };
}

} // namespace latecu::emulator
