// Stream capture, and what it forbids while it lasts.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"
#include "emulator/driver/kernel/launches.hpp"

#include <algorithm>
#include <utility>

namespace latecu::emulator {

struct Capture {
    std::shared_ptr<Graph> graph;
    sys::StreamCaptureMode mode{};
    Id thread = 0;
    bool owns_graph = true;                       // False if the program gave it.
    std::vector<std::shared_ptr<Stream>> streams; // The first began it. Empty once it has ended.
    bool is_invalidated = false;
    std::set<Id> joined;                      // The nodes that the first stream has waited for.
    std::vector<sys::GraphNode> listed_tails; // These back what cuStreamGetCaptureInfo returns.
    std::vector<sys::GraphEdgeData> listed_edges;
};

namespace {

struct Captures : std::set<std::shared_ptr<Capture>> {};

thread_local sys::StreamCaptureMode thread_mode = sys::stream_capture_mode_global;

void require_mode(sys::StreamCaptureMode mode) {
    require(mode >= sys::stream_capture_mode_global && mode <= sys::stream_capture_mode_relaxed, "unknown mode");
}

constexpr const char* invalidated = "an earlier error has invalidated the capture";

bool is_valid(const Capture& capture) {
    return !capture.is_invalidated && capture.graph->alive;
}

bool blocks_legacy(const Capture& capture, const Stream& stream) {
    return stream.is_legacy() && std::any_of(capture.streams.begin(), capture.streams.end(), [&](const auto& other) {
               return other->context == stream.context && other->is_blocking();
           });
}

// Invalidates every capture that forbids the call.
template <class Forbids>
void forbid_where(Forbids forbids, sys::Result code, const char* why) {
    bool is_forbidden = false;
    for (const auto& capture : singleton<Captures>())
        if (forbids(*capture))
            is_forbidden = capture->is_invalidated = true;
    require(!is_forbidden, code, why);
}

// Makes the stream's next node depend on more nodes.
void add_tails(Stream& stream, const Edges& tails) {
    Capture& capture = *stream.capture;
    for (const Edge& edge : tails.in_order()) {
        stream.capture_tails.add(edge);
        if (capture.streams.front().get() == &stream)
            capture.joined.insert(edge.node);
    }
}

// The nodes go into `graph`, after `tails`, or into a new graph if it is null.
void begin(sys::Stream where, sys::StreamCaptureMode mode, const std::shared_ptr<Graph>& graph = nullptr,
           const Edges& tails = {}) {
    const auto stream = get_stream(where);
    require_mode(mode);
    require(!stream->is_legacy(), sys::error_stream_capture_unsupported, "the legacy stream cannot be captured");
    require(!stream->capture, sys::error_illegal_state, "the stream is already being captured");
    stream->capture = std::make_shared<Capture>(
        Capture{graph ? graph : create<Graph>(nullptr, Owner::driver), mode, this_thread_state().id, !graph, {stream}});
    ++stream->capture->graph->captures;
    add_tails(*stream, tails);
    singleton<Captures>().insert(stream->capture);
}

// Whether no stream that forked from the first has been left with a node that nothing waits for.
bool is_joined(const Capture& capture) {
    const auto is_waited_for = [&](const Edge& tail) {
        return capture.joined.contains(tail.node) || !node_with(tail.node).dependents.empty();
    };
    return std::ranges::all_of(capture.streams, [&](const auto& stream) {
        return std::ranges::all_of(stream->capture_tails.in_order(), is_waited_for);
    });
}

void close(const std::shared_ptr<Capture>& capture) {
    for (const auto& stream : std::exchange(capture->streams, {})) {
        stream->capture.reset();
        stream->capture_tails = {};
    }
    --capture->graph->captures;
    singleton<Captures>().erase(capture);
}

void end(sys::Stream where, sys::Graph* out) {
    const auto stream = get_stream(where);
    const auto capture = stream->capture;
    write_if_given(out, nullptr);
    require(capture != nullptr, sys::error_illegal_state, "the stream is not being captured");
    if (stream != capture->streams.front())
        fail_capture(*capture, sys::error_stream_capture_unmatched, "the capture began on another stream");

    const bool is_right_thread =
        capture->mode == sys::stream_capture_mode_relaxed || capture->thread == this_thread_state().id;
    const bool was_valid = is_valid(*capture), joined = was_valid && is_joined(*capture);
    close(capture);
    if (is_right_thread && joined && out && !this_call().will_fail) {
        if (capture->owns_graph) {
            capture->graph->created_by = this_call().function;
            capture->graph->created_at = current_host_stack();
        }
        *out = handle(*capture->graph);
        return;
    }
    if (capture->owns_graph)
        destroy(*capture->graph);
    require(is_right_thread, sys::error_stream_capture_wrong_thread, "the capture began on another thread");
    require(was_valid, sys::error_stream_capture_invalidated, invalidated);
    require(joined, sys::error_stream_capture_unjoined, "a stream that joined the capture has not been waited for");
}

void describe(sys::Stream where, sys::StreamCaptureStatus* status, std::uint64_t* id, sys::Graph* graph,
              const sys::GraphNode** tails, const sys::GraphEdgeData** edges, std::size_t* tail_count) {
    require(!edges || tails, "the data of edges comes only with their nodes");
    const auto stream = get_stream(where);
    const auto capture = stream->capture;
    for (const auto& other : singleton<Captures>())
        require(!blocks_legacy(*other, *stream), sys::error_stream_capture_implicit,
                "the legacy stream was asked about while a blocking stream is being captured");
    required(status) = !capture              ? sys::stream_capture_status_none
                       : !is_valid(*capture) ? sys::stream_capture_status_invalidated
                                             : sys::stream_capture_status_active;
    if (*status != sys::stream_capture_status_active)
        return;
    capture->listed_tails.clear();
    capture->listed_edges.clear();
    for (const Edge& tail : stream->capture_tails.in_order()) {
        require(!tails || edges || tail.is_plain(), sys::error_lossy_query,
                "a dependency has data, which the call has no place for");
        capture->listed_tails.push_back(handle(node_with(tail.node)));
        capture->listed_edges.push_back(tail.data);
    }
    write_if_given(id, capture->graph->id);
    write_if_given(graph, handle(*capture->graph));
    write_if_given(tails, capture->listed_tails.data());
    write_if_given(edges, capture->listed_edges.data());
    write_if_given(tail_count, capture->listed_tails.size());
}

void update_tails(sys::Stream where, sys::GraphNode* nodes, const sys::GraphEdgeData* data, std::size_t count,
                  unsigned flags) {
    const auto stream = get_stream(where);
    require(stream->capture != nullptr, sys::error_illegal_state, "the stream is not being captured");
    require(flags <= sys::stream_set_capture_dependencies, "unknown flags");
    require_valid_capture(*stream);
    const Edges tails = edges_from(*stream->capture->graph, nodes, data, count);
    if (flags == sys::stream_set_capture_dependencies)
        stream->capture_tails = {};
    add_tails(*stream, tails);
}

// A kernel that may overlap the one before it in its stream has a programmatic edge from that one.
Edges dependencies_of(const Work& work, const Edges& tails) {
    constexpr auto may_overlap = sys::launch_attribute_programmatic_stream_serialization;
    if (!work.launch || !work.launch->attributes.contains(may_overlap) ||
        work.launch->attributes.at(may_overlap).programmaticStreamSerializationAllowed == 0)
        return tails;
    Edges edges;
    for (Edge edge : tails.in_order()) {
        if (edge.is_plain() && node_with(edge.node).work.launch)
            edge.data = {sys::graph_kernel_node_port_programmatic, 0, sys::graph_dependency_type_programmatic};
        edges.add(edge);
    }
    return edges;
}

} // namespace

void Stream::on_destroy() {
    if (const auto open = capture; open && open->streams.front().get() == this) {
        close(open);
        if (open->owns_graph)
            destroy(*open->graph);
    }
}

void fail_capture(Capture& capture, sys::Result code, const char* why) {
    capture.is_invalidated = true;
    refuse(code, why);
}

void require_valid_capture(const Stream& stream) {
    require(!stream.capture || is_valid(*stream.capture), sys::error_stream_capture_invalidated, invalidated);
}

void require_open(const Capture& capture) {
    require(!capture.streams.empty() && is_valid(capture),
            "the event was recorded in a capture that has ended or been invalidated");
}

InvalidateOnFailure::~InvalidateOnFailure() {
    if (stream_.capture && std::uncaught_exceptions() > exceptions_before_)
        stream_.capture->is_invalidated = true;
}

void capture_work(Stream& stream, Work work) {
    require_valid_capture(stream);
    const Edges dependencies = dependencies_of(work, stream.capture_tails);
    Edges tails;
    tails.add({add_node(*stream.capture->graph, std::move(work), dependencies)->id});
    stream.capture_tails = {};
    add_tails(stream, tails);
}

void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const Edges& nodes) {
    require_open(*capture);
    if (stream.is_legacy())
        fail_capture(*capture, sys::error_stream_capture_implicit, "the legacy stream cannot join a capture");
    if (stream.capture && stream.capture != capture)
        forbid_where([&](const Capture& each) { return &each == capture.get() || &each == stream.capture.get(); },
                     sys::error_stream_capture_merge, "two captures cannot be merged");
    if (!std::exchange(stream.capture, capture))
        capture->streams.push_back(share(stream));
    add_tails(stream, nodes);
}

void forbid_during_capture() {
    const auto forbids = [](const Capture& capture) {
        return capture.thread == this_thread_state().id
                   ? capture.mode != sys::stream_capture_mode_relaxed
                   : capture.mode == sys::stream_capture_mode_global && thread_mode == sys::stream_capture_mode_global;
    };
    if (thread_mode != sys::stream_capture_mode_relaxed)
        forbid_where(forbids, sys::error_stream_capture_unsupported, "this call is not allowed during a capture");
}

void forbid_on_captured(const Stream& stream) {
    if (stream.capture)
        fail_capture(*stream.capture, sys::error_stream_capture_unsupported, "this call cannot be captured");
}

void forbid_during_capture(const Stream& stream) {
    forbid_on_captured(stream);
    forbid_implicit_capture(stream);
    forbid_during_capture();
}

void forbid_during_capture(const Context& context) {
    forbid_where([&](const Capture& capture) { return capture.streams.front()->context.get() == &context; },
                 sys::error_stream_capture_unsupported, "a stream of the context is being captured");
}

void forbid_implicit_capture(const Stream& stream) {
    forbid_where([&](const Capture& capture) { return blocks_legacy(capture, stream); },
                 sys::error_stream_capture_implicit,
                 "the legacy stream was used while a blocking stream is being captured");
}

void model_capture(Model& cu) {
    using sys::StreamCaptureStatus;
    cu.StreamBeginCapture = [](sys::Stream stream) { begin(stream, sys::stream_capture_mode_global); };
    cu.StreamBeginCapture_v2 = [](sys::Stream stream, sys::StreamCaptureMode mode) { begin(stream, mode); };
    cu.StreamBeginCaptureToGraph = [](sys::Stream stream, sys::Graph which, const sys::GraphNode* after,
                                      const sys::GraphEdgeData* data, std::size_t count, sys::StreamCaptureMode mode) {
        const auto graph = get_graph(which);
        begin(stream, mode, graph, edges_from(*graph, after, data, count));
    };
    cu.StreamEndCapture = end;
    cu.ThreadExchangeStreamCaptureMode = [](sys::StreamCaptureMode* mode) {
        require_mode(required(mode));
        std::swap(*mode, thread_mode);
    };
    cu.StreamIsCapturing = [](sys::Stream stream, StreamCaptureStatus* status) {
        describe(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
    };
    cu.StreamGetCaptureInfo = [](sys::Stream stream, StreamCaptureStatus* status, std::uint64_t* id) {
        describe(stream, status, id, nullptr, nullptr, nullptr, nullptr);
    };
    cu.StreamGetCaptureInfo_v2 = [](sys::Stream stream, StreamCaptureStatus* status, std::uint64_t* id,
                                    sys::Graph* graph, const sys::GraphNode** tails,
                                    std::size_t* count) { describe(stream, status, id, graph, tails, nullptr, count); };
    cu.StreamGetCaptureInfo_v3 = describe;
    cu.StreamUpdateCaptureDependencies = [](sys::Stream stream, sys::GraphNode* nodes, std::size_t count,
                                            unsigned flags) { update_tails(stream, nodes, nullptr, count, flags); };
    cu.StreamUpdateCaptureDependencies_v2 = update_tails;
}

} // namespace latecu::emulator
