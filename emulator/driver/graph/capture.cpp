// Stream capture, and what it forbids while it lasts.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"

#include <algorithm>
#include <utility>

namespace latecu::emulator {

struct Capture {
    std::shared_ptr<Graph> graph;
    sys::StreamCaptureMode mode{};
    Id thread = 0;
    std::vector<std::shared_ptr<Stream>> streams; // The first began it. Empty once it has ended.
    bool is_spoilt = false;
    std::vector<sys::GraphNode> listed_tails; // Backs what cuStreamGetCaptureInfo returns.
};

namespace {

struct Captures : std::set<std::shared_ptr<Capture>> {};

thread_local sys::StreamCaptureMode thread_mode = sys::stream_capture_mode_global;

void require_mode(sys::StreamCaptureMode mode) {
    require(mode >= sys::stream_capture_mode_global && mode <= sys::stream_capture_mode_relaxed, "unknown mode");
}

void require_unspoilt(const Capture& capture) {
    require(!capture.is_spoilt, sys::error_stream_capture_invalidated, "an earlier error has spoilt the capture");
}

bool blocks_legacy(const Capture& capture, const Stream& stream) {
    return stream.is_legacy() && std::any_of(capture.streams.begin(), capture.streams.end(), [&](const auto& other) {
               return other->context == stream.context && other->is_blocking();
           });
}

void begin(sys::Stream where, sys::StreamCaptureMode mode) {
    const auto stream = get_stream(where);
    require_mode(mode);
    require(!stream->is_legacy(), sys::error_stream_capture_unsupported, "the legacy stream cannot be captured");
    require(!stream->capture, sys::error_illegal_state, "the stream is already being captured");
    stream->capture = std::make_shared<Capture>(
        Capture{create<Graph>(nullptr, Owner::driver), mode, this_thread_state().id, {stream}});
    the<Captures>().insert(stream->capture);
}

// Whether every node leads to the tail of the stream that began the capture.
bool is_joined(const Capture& capture) {
    std::set<Id> loose = capture.graph->children;
    for (const Id id : capture.graph->children)
        for (const Id before : static_cast<const Node&>(*find_object(id)).after)
            loose.erase(before);
    const auto& tails = capture.streams.front()->capture_tails;
    return std::includes(tails.begin(), tails.end(), loose.begin(), loose.end());
}

void close(const std::shared_ptr<Capture>& capture) {
    for (const auto& stream : std::exchange(capture->streams, {})) {
        stream->capture.reset();
        stream->capture_tails.clear();
    }
    the<Captures>().erase(capture);
}

void end(sys::Stream where, sys::Graph* out) {
    const auto stream = get_stream(where);
    const auto capture = stream->capture;
    offer(out, nullptr);
    require(capture != nullptr, sys::error_illegal_state, "the stream is not being captured");
    if (stream != capture->streams.front())
        spoil(*capture, sys::error_stream_capture_unmatched, "the capture began on another stream");
    if (capture->mode != sys::stream_capture_mode_relaxed && capture->thread != this_thread_state().id)
        spoil(*capture, sys::error_stream_capture_wrong_thread, "the capture began on another thread");

    const bool joined = !capture->is_spoilt && is_joined(*capture);
    close(capture);
    if (joined && out && !this_call().is_doomed) {
        capture->graph->creator = this_call().function;
        *out = handle(*capture->graph);
        return;
    }
    destroy(*capture->graph);
    require_unspoilt(*capture);
    require(joined, sys::error_stream_capture_unjoined, "a stream that joined the capture has not been waited for");
}

void describe(sys::Stream where, sys::StreamCaptureStatus* status, std::uint64_t* id, sys::Graph* graph,
              const sys::GraphNode** tails, std::size_t* tail_count) {
    const auto stream = get_stream(where);
    const auto capture = stream->capture;
    for (const auto& other : the<Captures>())
        require(!blocks_legacy(*other, *stream), sys::error_stream_capture_implicit,
                "the legacy stream was asked about while a blocking stream is being captured");
    need(status) = !capture             ? sys::stream_capture_status_none
                   : capture->is_spoilt ? sys::stream_capture_status_invalidated
                                        : sys::stream_capture_status_active;
    if (*status != sys::stream_capture_status_active)
        return;
    capture->listed_tails.clear();
    for (const Id tail : stream->capture_tails)
        capture->listed_tails.push_back(handle(static_cast<const Node&>(*find_object(tail))));
    offer(id, capture->graph->id);
    offer(graph, handle(*capture->graph));
    offer(tails, capture->listed_tails.data());
    offer(tail_count, capture->listed_tails.size());
}

void update_tails(sys::Stream where, sys::GraphNode* nodes, std::size_t count, unsigned flags) {
    const auto stream = get_stream(where);
    require(stream->capture != nullptr, sys::error_illegal_state, "the stream is not being captured");
    std::set<Id> tails = nodes_of(*stream->capture->graph, nodes, count);
    if (flags == sys::stream_add_capture_dependencies)
        tails.merge(stream->capture_tails);
    stream->capture_tails = std::move(tails);
}

} // namespace

void Stream::retire() {
    if (const auto open = capture) {
        open->is_spoilt = true;
        if (open->streams.front().get() == this) {
            close(open);
            destroy(*open->graph);
        }
    }
}

void spoil(Capture& capture, sys::Result code, const char* why) {
    capture.is_spoilt = true;
    refuse(code, why);
}

void capture_work(Stream& stream, Work work) {
    require_unspoilt(*stream.capture);
    stream.capture_tails = {add_node(*stream.capture->graph, std::move(work), stream.capture_tails)->id};
}

void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const std::set<Id>& nodes) {
    require(!capture->streams.empty(), "the event was recorded in a capture that has ended");
    require_unspoilt(*capture);
    if (stream.is_legacy())
        spoil(*capture, sys::error_stream_capture_implicit, "the legacy stream cannot join a capture");
    if (stream.capture && stream.capture != capture)
        spoil(*stream.capture, sys::error_stream_capture_merge, "two captures cannot be merged");
    if (!std::exchange(stream.capture, capture))
        capture->streams.push_back(share(stream));
    stream.capture_tails.insert(nodes.begin(), nodes.end());
}

void forbid_during_capture() {
    if (thread_mode == sys::stream_capture_mode_relaxed)
        return;
    for (const auto& capture : the<Captures>()) {
        const bool applies =
            capture->thread == this_thread_state().id
                ? capture->mode != sys::stream_capture_mode_relaxed
                : capture->mode == sys::stream_capture_mode_global && thread_mode == sys::stream_capture_mode_global;
        if (applies)
            spoil(*capture, sys::error_stream_capture_unsupported, "this call is not allowed during a capture");
    }
}

void forbid_during_capture(const Stream& stream) {
    if (stream.capture)
        spoil(*stream.capture, sys::error_stream_capture_unsupported, "this call cannot be captured");
    forbid_implicit_capture(stream);
    forbid_during_capture();
}

void forbid_during_capture(const Context& context) {
    for (const auto& capture : the<Captures>())
        if (capture->streams.front()->context.get() == &context)
            spoil(*capture, sys::error_stream_capture_unsupported, "a stream of the context is being captured");
}

void forbid_implicit_capture(const Stream& stream) {
    for (const auto& capture : the<Captures>())
        if (blocks_legacy(*capture, stream))
            spoil(*capture, sys::error_stream_capture_implicit,
                  "the legacy stream was used while a blocking stream is being captured");
}

void model_capture(Model& cu) {
    using sys::StreamCaptureStatus;
    cu.StreamBeginCapture = [](sys::Stream stream) { begin(stream, sys::stream_capture_mode_global); };
    cu.StreamBeginCapture_v2 = begin;
    cu.StreamEndCapture = end;
    cu.ThreadExchangeStreamCaptureMode = [](sys::StreamCaptureMode* mode) {
        require_mode(need(mode));
        std::swap(*mode, thread_mode);
    };
    cu.StreamIsCapturing = [](sys::Stream stream, StreamCaptureStatus* status) {
        describe(stream, status, nullptr, nullptr, nullptr, nullptr);
    };
    cu.StreamGetCaptureInfo = [](sys::Stream stream, StreamCaptureStatus* status, std::uint64_t* id) {
        describe(stream, status, id, nullptr, nullptr, nullptr);
    };
    cu.StreamGetCaptureInfo_v2 = describe;
    cu.StreamGetCaptureInfo_v3 = [](sys::Stream stream, StreamCaptureStatus* status, std::uint64_t* id,
                                    sys::Graph* graph, const sys::GraphNode** tails, const sys::GraphEdgeData** edges,
                                    std::size_t* count) {
        require(!edges, sys::error_not_supported, "the data of edges is not modelled");
        describe(stream, status, id, graph, tails, count);
    };
    cu.StreamUpdateCaptureDependencies = update_tails;
    cu.StreamUpdateCaptureDependencies_v2 = [](sys::Stream stream, sys::GraphNode* nodes, const sys::GraphEdgeData*,
                                               std::size_t count,
                                               unsigned flags) { update_tails(stream, nodes, count, flags); };
}

} // namespace latecu::emulator
