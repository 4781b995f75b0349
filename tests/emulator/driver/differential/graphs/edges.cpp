// Edges: their order, their data, and how an update pairs the nodes of two graphs by them.
#include "builder.hpp"

#include <random>

namespace differential {
namespace {

using namespace latecu::sys;

constexpr GraphEdgeData programmatic{graph_kernel_node_port_programmatic, 0, graph_dependency_type_programmatic, {}};

struct Edge {
    std::size_t from, to;
};

// The count for a query that fills a list.
std::size_t* room(std::size_t entries) {
    static std::size_t count = 0;
    count = entries;
    return &count;
}

// Kernel n appends the digit n + 1.
Builder kernels(Rig& rig, unsigned count, const std::vector<Edge>& edges = {}) {
    Builder builder(rig);
    for (unsigned digit = 1; digit <= count; ++digit)
        builder.add(builder.digit(digit));
    const Nodes nodes = builder.nodes();
    for (const Edge& edge : edges)
        MUST(GraphAddDependencies(builder.graph, &nodes[edge.from], &nodes[edge.to], 1));
    return builder;
}

std::string neighbours(const Builder& builder, Result (*list)(GraphNode, GraphNode*, std::size_t*), GraphNode node) {
    GraphNode found[8];
    std::size_t count = 8;
    must(list(node, found, &count), "listing");
    std::string digits;
    for (std::size_t i = 0; i < count; ++i)
        digits += std::to_string(builder.position(found[i]));
    return digits;
}

std::string order(Rig& rig) {
    Builder one = kernels(rig, 5, {{2, 4}, {0, 4}, {1, 4}, {0, 3}, {3, 4}, {0, 1}});
    const Nodes nodes = one.nodes();
    Answer answer;
    answer << neighbours(one, cu().GraphNodeGetDependencies, nodes[4])
           << neighbours(one, cu().GraphNodeGetDependentNodes, nodes[0]) << one.outline()
           << one.in(make(cu().GraphClone, one.graph)).outline();
    return answer << neighbours(one, cu().GraphNodeGetDependencies, one.add(one.digit(6), {nodes[3], nodes[1]}));
}

std::string valid_data(Rig& rig) {
    Answer answer;
    const auto add = [&](GraphNodeType first, GraphNodeType second, GraphEdgeData data) {
        Builder one(rig);
        const GraphNode from = one.add(one.params(first)), to = one.add(one.params(second));
        answer << cu().GraphAddDependencies_v2(one.graph, &from, &to, &data, 1);
    };
    for (unsigned char type = 0; type < 3; ++type) {
        for (unsigned char port = 0; port < 4; ++port)
            add(graph_node_type_kernel, graph_node_type_kernel, {port, 0, type, {}});
        answer << "|";
    }
    add(graph_node_type_kernel, graph_node_type_kernel, {0, 1, 0, {}});
    add(graph_node_type_kernel, graph_node_type_kernel, {0, 0, 0, {1}});
    for (const GraphEdgeData& data : {programmatic, GraphEdgeData{graph_kernel_node_port_launch_order, 0, 0, {}}}) {
        add(graph_node_type_kernel, graph_node_type_memset, data);
        add(graph_node_type_memset, graph_node_type_kernel, data);
    }
    return answer;
}

std::string lossy_queries(Rig& rig) {
    Builder one = kernels(rig, 1);
    GraphNode from = one.last, to = nullptr;
    GraphNodeParams second = one.digit(2);
    MUST(GraphAddNode_v2(&to, one.graph, &from, &programmatic, 1, &second));
    GraphEdgeData data{};
    return Answer() << one.outline() << one.in(make(cu().GraphClone, one.graph)).outline()
                    << cu().GraphGetEdges(one.graph, nullptr, nullptr, unread)
                    << cu().GraphNodeGetDependencies_v2(to, unread, &data, room(1)) << data.type
                    << cu().GraphGetEdges(one.graph, unread, unread, room(1))
                    << cu().GraphGetEdges_v2(one.graph, unread, unread, nullptr, room(1))
                    << cu().GraphGetEdges_v2(one.graph, nullptr, nullptr, &data, room(1))
                    << cu().GraphNodeGetDependencies(to, unread, room(1))
                    << cu().GraphNodeGetDependentNodes_v2(from, unread, nullptr, room(1))
                    << cu().GraphNodeGetDependentNodes_v2(from, nullptr, &data, room(1)) << "|"
                    << cu().GraphAddDependencies(one.graph, &from, &to, 1)
                    << cu().GraphRemoveDependencies(one.graph, &from, &to, 1) << one.outline()
                    << cu().GraphRemoveDependencies_v2(one.graph, &from, &to, &programmatic, 1) << one.outline();
}

std::string bad_edges(Rig& rig) {
    Builder one = kernels(rig, 3, {{0, 1}});
    const Nodes n = one.nodes();
    const GraphNode from[] = {n[1], n[0]}, to[] = {n[2], n[1]};
    Answer answer;
    answer << cu().GraphAddDependencies(one.graph, from, from, 1)
           << cu().GraphAddDependencies(one.graph, nullptr, nullptr, 0)
           << cu().GraphAddDependencies(one.graph, from, to, 2) << one.outline()
           << cu().GraphGetNodes(one.graph, unread, room(0)) << cu().GraphGetEdges(one.graph, unread, unread, room(0))
           << cu().GraphNodeGetDependencies(n[1], unread, room(0))
           << cu().GraphGetEdges(one.graph, unread, nullptr, room(1));
    Builder cycle = kernels(rig, 3, {{0, 1}, {1, 2}, {2, 1}});
    GraphInstantiateParams params{};
    return answer << cu().GraphInstantiateWithParams(unread, cycle.graph, &params) << params.result_out
                  << (cycle.position(params.hErrNode_out) > 0);
}

std::string captured_data(Rig& rig) {
    Builder one(rig);
    LaunchAttribute attribute{};
    attribute.id = launch_attribute_programmatic_stream_serialization;
    attribute.value.programmaticStreamSerializationAllowed = 1;
    const LaunchConfig config{1, 1, 1, 1, 1, 1, 0, rig.stream, &attribute, 1};
    Answer answer;
    answer << one.capture([&] {
        MUST(MemsetD32Async(rig.words, 0, 1, rig.stream));
        answer << cu().LaunchKernelEx(&config, rig.nothing, nullptr, nullptr)
               << cu().LaunchKernelEx(&config, rig.nothing, nullptr, nullptr);
        const GraphNode* tails = nullptr;
        const GraphEdgeData* data = nullptr;
        MUST(StreamGetCaptureInfo_v2(rig.stream, unread, nullptr, nullptr, &tails, unread));
        GraphNode tail = tails[0];
        answer << cu().StreamUpdateCaptureDependencies_v2(rig.stream, &tail, &programmatic, 1, 1)
               << cu().StreamGetCaptureInfo_v2(rig.stream, unread, nullptr, nullptr, &tails, unread)
               << cu().StreamGetCaptureInfo_v2(rig.stream, unread, nullptr, nullptr, nullptr, unread)
               << cu().StreamGetCaptureInfo_v3(rig.stream, unread, nullptr, nullptr, &tails, &data, unread)
               << (data ? data->type : -1) << rig.launch(rig.stream);
    });
    return answer << one.outline();
}

std::string capture_dependencies(Rig& rig) {
    Builder one = kernels(rig, 3), other = kernels(rig, 1);
    Nodes n = one.nodes();
    Answer answer;
    const auto update = [&](GraphNode* nodes, std::size_t count, unsigned flags) {
        answer << cu().StreamUpdateCaptureDependencies(rig.stream, nodes, count, flags);
    };
    update(n.data(), 1, 0);
    MUST(StreamBeginCaptureToGraph(rig.stream, one.graph, &n[2], nullptr, 1, stream_capture_mode_relaxed));
    update(n.data(), 1, 0);
    update(n.data(), 1, 0);
    update(n.data(), 1, 2);
    update(nullptr, 1, 0);
    update(&other.last, 1, 0);
    answer << rig.launch(rig.stream) << one.instantiate() << cu().GraphClone(unread, one.graph)
           << cu().GraphDestroyNode(n[1]) << cu().StreamEndCapture(rig.stream, nullptr);
    return answer << one.outline();
}

std::string loose_nodes(Rig& rig) {
    Builder one(rig);
    Answer answer;
    answer << one.capture([&] {
        answer << rig.launch(rig.stream)
               << cu().StreamUpdateCaptureDependencies(rig.stream, nullptr, 0, stream_set_capture_dependencies);
    });
    return answer << one.capture([&] {
        MUST(StreamGetCaptureInfo_v2(rig.stream, unread, nullptr, &one.graph, nullptr, nullptr));
        answer << rig.launch(rig.stream) << one.try_add(one.digit(1));
    });
}

// A second stream forks from the capture and launches a kernel, and then `finish` has its turn.
std::string forks(Rig& rig) {
    Answer answer;
    const auto fork = [&](const std::function<void(Stream, Event)>& finish) {
        const Stream other = Rig::new_stream();
        const Event event = Rig::new_event();
        answer << Builder(rig).capture([&] {
            must(rig.launch(rig.stream), "a launch");
            MUST(EventRecord(event, rig.stream));
            MUST(StreamWaitEvent(other, event, 0));
            must(rig.launch(other), "a launch");
            MUST(EventRecord(event, other));
            finish(other, event);
        });
    };
    const auto forget = [](Stream stream) {
        MUST(StreamUpdateCaptureDependencies(stream, nullptr, 0, stream_set_capture_dependencies));
    };
    fork([](Stream, Event) {});
    fork([](Stream other, Event) { MUST(StreamDestroy_v2(other)); });
    fork([&](Stream other, Event) { forget(other); });
    fork([&](Stream other, Event event) {
        MUST(StreamWaitEvent(rig.stream, event, 0));
        MUST(StreamDestroy_v2(other));
    });
    fork([&](Stream, Event event) {
        MUST(StreamWaitEvent(rig.stream, event, 0));
        forget(rig.stream);
    });
    fork([&](Stream, Event event) {
        MUST(StreamWaitEvent(rig.stream, event, 0));
        must(rig.launch(rig.stream), "a launch");
        forget(rig.stream);
    });
    return answer;
}

std::string pairing(Rig& rig) {
    Answer answer;
    const auto update = [&](unsigned count, const std::vector<Edge>& before, const std::vector<Edge>& after) {
        Builder one = kernels(rig, count, before);
        must(one.instantiate(), "instantiating");
        answer << one.update_from(kernels(rig, count, after));
    };
    update(3, {{0, 1}, {1, 2}}, {{2, 1}, {1, 0}});
    update(3, {{0, 2}, {1, 2}}, {{1, 2}, {0, 2}});
    update(3, {{0, 2}, {1, 2}}, {{0, 1}, {1, 2}});
    update(3, {{0, 1}, {1, 2}}, {{0, 1}});
    update(3, {{0, 1}}, {{0, 1}, {1, 2}});
    update(3, {{0, 1}}, {{0, 2}});
    update(3, {{0, 1}, {0, 2}, {1, 2}}, {{0, 1}, {1, 2}, {0, 2}});
    update(4, {{0, 1}, {0, 2}, {1, 3}, {2, 3}}, {{0, 2}, {0, 1}, {2, 3}, {1, 3}});
    update(4, {{0, 2}, {1, 2}, {0, 3}}, {{0, 2}, {1, 2}, {1, 3}});
    Builder chain = kernels(rig, 3, {{0, 1}, {1, 2}}), fill = kernels(rig, 2, {{0, 1}}),
            early = kernels(rig, 2, {{0, 1}});
    fill.append(fill.params(graph_node_type_memset));
    GraphNodeParams third = early.digit(3);
    MUST(GraphAddNode_v2(unread, early.graph, &early.last, &programmatic, 1, &third));
    return answer << chain.run() << chain.update_from(kernels(rig, 2)) << chain.update_from(fill)
                  << chain.update_from(kernels(rig, 3, {{2, 1}, {1, 0}})) << chain.run() << chain.update_from(early);
}

// Each graph is updated from one with the same edges, added in another order.
std::string seeded_pairing(Rig& rig) {
    std::mt19937 random(21);
    std::string reasons;
    for (int round = 0; round < 60; ++round) {
        std::vector<Edge> edges;
        for (std::size_t to = 1; to < 5; ++to)
            for (std::size_t from = 0; from < to; ++from)
                if (random() % 2 == 0 || edges.empty())
                    edges.push_back({from, to});
        Builder one = kernels(rig, 5, edges);
        must(one.instantiate(), "instantiating");
        const std::size_t first = random() % edges.size();
        std::swap(edges[first], edges[random() % edges.size()]);
        reasons += one.update_from(kernels(rig, 5, edges)).starts_with("0/") ? 'y' : 'n';
    }
    return reasons;
}

std::string child_updates(Rig& rig) {
    Builder one(rig), longer(rig);
    const GraphNode node = one.add(Builder::child(kernels(rig, 2, {{0, 1}}).graph));
    longer.add(Builder::child(kernels(rig, 3).graph));
    Graph embedded = nullptr;
    MUST(GraphChildGraphNodeGetGraph(node, &embedded));
    GraphNodeParams seven = one.digit(7), replacement = Builder::child(kernels(rig, 1).graph);
    const auto set = [&](const Builder& child) {
        return cu().GraphExecChildGraphNodeSetParams(one.exec, node, child.graph);
    };
    return Answer() << one.run() << cu().GraphExecNodeSetParams(one.exec, one.in(embedded).nodes()[0], &seven)
                    << one.run() << set(kernels(rig, 2, {{0, 1}})) << one.run() << set(kernels(rig, 2, {{1, 0}}))
                    << one.run() << set(kernels(rig, 2)) << set(kernels(rig, 3)) << one.update_from(longer)
                    << cu().GraphNodeSetParams(node, &replacement) << one.instantiate() << one.run();
}

} // namespace

Questions edge_questions() {
    return {{"the order of lists", order},
            {"which data is valid", valid_data},
            {"queries that would lose data", lossy_queries},
            {"bad arguments", bad_edges},
            {"data in a capture", captured_data},
            {"the dependencies of a capture", capture_dependencies},
            {"nodes that a capture leaves loose", loose_nodes},
            {"which forks of a capture count as joined", forks},
            {"how an update pairs nodes", pairing},
            {"updates of random graphs", seeded_pairing},
            {"updates of a child graph", child_updates}};
}

} // namespace differential
