// What can be read back from a capture and from the nodes of a graph.
#include "../question.hpp"

namespace differential {
namespace {

std::string edge_data(Rig& rig) {
    sys::StreamCaptureStatus status{};
    const sys::GraphNode* nodes = nullptr;
    const sys::GraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    const auto ask = [&](const sys::GraphNode** list) {
        return cu().StreamGetCaptureInfo_v3(rig.stream, &status, nullptr, nullptr, list, &edges, &count);
    };
    Answer answer;
    answer << ask(&nodes);
    MUST(StreamBeginCapture_v2(rig.stream, sys::stream_capture_mode_relaxed));
    must(rig.launch(rig.stream), "a launch");
    answer << ask(&nodes) << static_cast<long long>(count) << (edges ? edges->type : -1) << ask(nullptr);
    return answer << cu().StreamEndCapture(rig.stream, unread);
}

std::string capture_to_graph(Rig& rig) {
    const sys::Graph graph = rig.new_graph();
    sys::GraphNode first = nullptr;
    std::size_t nodes = 1, edges = 0;
    MUST(GraphGetNodes(graph, &first, &nodes));
    MUST(StreamBeginCaptureToGraph(rig.stream, graph, &first, nullptr, 1, sys::stream_capture_mode_relaxed));
    sys::Graph ended = nullptr;
    Answer answer;
    answer << rig.launch(rig.stream) << cu().StreamEndCapture(rig.stream, &ended) << (ended == graph);
    MUST(GraphGetNodes(graph, nullptr, &nodes));
    MUST(GraphGetEdges(graph, nullptr, nullptr, &edges));
    MUST(StreamBeginCaptureToGraph(rig.stream, graph, nullptr, nullptr, 0, sys::stream_capture_mode_relaxed));
    return answer << static_cast<long long>(nodes) << static_cast<long long>(edges) << rig.launch(rig.stream)
                  << cu().StreamEndCapture(rig.stream, nullptr) << cu().GraphDestroy(graph);
}

void do_nothing(void*) {}

sys::GraphNode only_node(sys::Graph graph) {
    sys::GraphNode node = nullptr;
    std::size_t count = 1;
    MUST(GraphGetNodes(graph, &node, &count));
    return node;
}

sys::GraphNode captured_node(const Rig& rig, const std::function<sys::Result()>& call) {
    sys::Graph graph = nullptr;
    MUST(StreamBeginCapture_v2(rig.stream, sys::stream_capture_mode_relaxed));
    must(call(), "the captured call");
    MUST(StreamEndCapture(rig.stream, &graph));
    return only_node(graph);
}

std::string copy_node(Rig& rig) {
    void* const pinned = pointer(rig.allocate(Kind::pinned));
    const sys::GraphNode node =
        captured_node(rig, [&] { return cu().MemcpyHtoDAsync_v2(rig.words, pinned, 24, rig.stream); });
    sys::Memcpy3d copy{};
    MUST(GraphMemcpyNodeGetParams(node, &copy));
    return Answer() << copy.srcMemoryType << (copy.srcHost == pinned) << copy.dstMemoryType
                    << (copy.dstDevice == rig.words) << std::to_string(copy.WidthInBytes) << std::to_string(copy.Height)
                    << std::to_string(copy.Depth) << cu().GraphMemcpyNodeSetParams(node, &copy)
                    << cu().GraphMemsetNodeGetParams(node, unread) << cu().GraphHostNodeGetParams(node, unread);
}

std::string fill_node(Rig& rig) {
    const sys::GraphNode node =
        captured_node(rig, [&] { return cu().MemsetD2D16Async(rig.words, 64, 7, 5, 3, rig.stream); });
    sys::MemsetNodeParams fill{};
    MUST(GraphMemsetNodeGetParams(node, &fill));
    return Answer() << (fill.dst == rig.words) << std::to_string(fill.pitch) << fill.value << fill.elementSize
                    << std::to_string(fill.width) << std::to_string(fill.height)
                    << cu().GraphMemcpyNodeGetParams(node, unread);
}

std::string host_node(Rig& rig) {
    sys::HostNodeParams host{};
    MUST(GraphHostNodeGetParams(captured_node(rig, [&] { return cu().LaunchHostFunc(rig.stream, do_nothing, &rig); }),
                                &host));
    return Answer() << (host.fn == do_nothing) << (host.userData == &rig);
}

std::string copy_kernel_attributes(Rig& rig) {
    const sys::GraphNode first = only_node(rig.new_graph()), second = only_node(rig.new_graph());
    const auto priority = [](sys::GraphNode node) {
        sys::LaunchAttributeValue value{};
        MUST(GraphKernelNodeGetAttribute(node, sys::launch_attribute_priority, &value));
        return value.priority;
    };
    sys::LaunchAttributeValue high{};
    high.priority = -2;
    MUST(GraphKernelNodeSetAttribute(second, sys::launch_attribute_priority, &high));
    return Answer() << cu().GraphKernelNodeCopyAttributes(first, second) << priority(first) << priority(second);
}

// Branches that start late must not wait for an event that comes after their graph.
std::string context_waits_after_graph(Rig& rig) {
    const sys::Graph graph = make(cu().GraphCreate, 0);
    for (unsigned word = 0; word < 2; ++word) {
        const sys::MemsetNodeParams fill{rig.words + 4 * word, 0, word + 5, 4, 1, 1};
        make(cu().GraphAddMemsetNode, graph, nullptr, 0, &fill, rig.context);
    }
    const sys::Event event = Rig::new_event();
    MUST(GraphLaunch(make(cu().GraphInstantiateWithFlags, graph, 0), rig.stream));
    MUST(EventRecord(event, rig.stream));
    return Answer() << cu().CtxWaitEvent(rig.context, event) << Rig::read_word(rig.words)
                    << Rig::read_word(rig.words + 4);
}

} // namespace

Questions graph_questions() {
    return {{"capture information with edge data", edge_data},
            {"capture into a graph", capture_to_graph},
            {"the parameters of a captured copy", copy_node},
            {"the parameters of a captured fill", fill_node},
            {"the parameters of a captured host function", host_node},
            {"copy a kernel node's attributes", copy_kernel_attributes},
            {"cuCtxWaitEvent after a graph with branches", context_waits_after_graph}};
}

} // namespace differential
