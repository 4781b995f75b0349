// Adding and removing a graph's edges, and listing its nodes and edges.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"

namespace latecu::emulator {
namespace {

void check_edge_data(const sys::GraphEdgeData& data, sys::GraphNodeType from, sys::GraphNodeType to) {
    require(data.to_port == 0 && std::ranges::count(data.reserved, 0) == std::ssize(data.reserved),
            "an edge's to_port and reserved bytes must be 0");
    const bool is_early = data.from_port != sys::graph_kernel_node_port_default;
    require(!is_early ||
                (from == sys::graph_node_type_kernel && data.from_port <= sys::graph_kernel_node_port_launch_order),
            "the node has no such port");
    if (data.type == sys::graph_dependency_type_default)
        require(data.from_port != sys::graph_kernel_node_port_programmatic, "that port needs a programmatic edge");
    else
        require(data.type == sys::graph_dependency_type_programmatic && is_early && to == sys::graph_node_type_kernel,
                "the type of edge is unknown, or does not lead from a kernel's port to a kernel");
}

void add_new_edge(Node& from, Node& to, const sys::GraphEdgeData& data) {
    check_edge_data(data, from.work.type, to.work.type);
    require(!to.dependencies.contains(from.id), "the edge is already there");
    add_edge(from, to, data);
}

void remove_edge(Node& from, Node& to, const sys::GraphEdgeData&) {
    require(!to.graph().has_memory_nodes, sys::error_not_supported, "a graph with memory nodes cannot lose an edge");
    require(to.dependencies.contains(from.id), "there is no such edge");
    to.dependencies.remove(from.id);
    from.dependents.remove(to.id);
}

using EdgeChange = void (*)(Node&, Node&, const sys::GraphEdgeData&);

// As on a GPU, the changes before one that is refused stand.
template <EdgeChange Change>
void change_edges_v2(sys::Graph which, const sys::GraphNode* from, const sys::GraphNode* to,
                     const sys::GraphEdgeData* data, std::size_t count) {
    const auto graph = get_graph(which);
    for (std::size_t i = 0; i < count; ++i) {
        const sys::GraphNode ends[] = {(&required(from))[i], (&required(to))[i]};
        edges_from(*graph, ends, nullptr, 2);
        Change(*get_node(ends[0]), *get_node(ends[1]), data ? data[i] : sys::GraphEdgeData{});
    }
}

template <EdgeChange Change>
void change_edges(sys::Graph graph, const sys::GraphNode* from, const sys::GraphNode* to, std::size_t count) {
    change_edges_v2<Change>(graph, from, to, nullptr, count);
}

// The driver's way of returning a list: with no room given it returns the count, and it nulls what is left over.
void give(const std::vector<Edge>& edges, sys::GraphNode* nodes, sys::GraphEdgeData* data, std::size_t* count) {
    const std::size_t room = required(count);
    require(nodes ? room > 0 : !data, "there is no room for the nodes");
    for (std::size_t i = 0; nodes && i < room; ++i) {
        const bool exists = i < edges.size();
        require(!exists || data || edges[i].is_plain(), sys::error_lossy_query,
                "an edge has data, which the call has no place for");
        nodes[i] = exists ? handle(node_with(edges[i].node)) : nullptr;
        if (data)
            data[i] = exists ? edges[i].data : sys::GraphEdgeData{};
    }
    *count = nodes ? std::min(room, edges.size()) : edges.size();
}

template <bool OnlyRoots>
void give_nodes(sys::Graph graph, sys::GraphNode* out, std::size_t* count) {
    std::vector<Edge> nodes;
    for (const Id id : get_graph(graph)->children)
        if (!OnlyRoots || node_with(id).dependencies.empty())
            nodes.push_back({id});
    give(nodes, out, nullptr, count);
}

void give_edges(sys::Graph graph, sys::GraphNode* from, sys::GraphNode* to, sys::GraphEdgeData* data,
                std::size_t* count) {
    require(!from == !to, "there is room for only one end of each edge");
    std::vector<Edge> starts, ends;
    for (const Id id : get_graph(graph)->children) {
        std::ranges::copy(node_with(id).dependents.in_order(), std::back_inserter(ends));
        starts.resize(ends.size(), {id});
    }
    std::size_t room = required(count);
    give(starts, from, nullptr, &room);
    give(ends, to, data, count);
}

template <Edges Node::*Neighbours>
void give_neighbours_v2(sys::GraphNode node, sys::GraphNode* out, sys::GraphEdgeData* data, std::size_t* count) {
    give(((*get_node(node)).*Neighbours).in_order(), out, data, count);
}

template <Edges Node::*Neighbours>
void give_neighbours(sys::GraphNode node, sys::GraphNode* out, std::size_t* count) {
    give_neighbours_v2<Neighbours>(node, out, nullptr, count);
}

} // namespace

void add_edge(Node& from, Node& to, const sys::GraphEdgeData& data) {
    from.dependents.add({to.id, data});
    to.dependencies.add({from.id, data});
}

Edges edges_from(const Graph& graph, const sys::GraphNode* nodes, const sys::GraphEdgeData* data, std::size_t count) {
    require(nodes || count == 0, "the list of nodes is null");
    Edges edges;
    for (std::size_t i = 0; i < count; ++i) {
        const auto node = get_node(nodes[i]);
        require(node->parent == &graph && edges.add({node->id, data ? data[i] : sys::GraphEdgeData{}}),
                "a node is in another graph, or is listed twice");
    }
    return edges;
}

void check_edges(const Edges& dependencies, sys::GraphNodeType type) {
    for (const Edge& edge : dependencies.in_order())
        check_edge_data(edge.data, node_with(edge.node).work.type, type);
}

void model_topology(Model& cu) {
    cu.GraphAddDependencies = change_edges<add_new_edge>;
    cu.GraphAddDependencies_v2 = change_edges_v2<add_new_edge>;
    cu.GraphRemoveDependencies = change_edges<remove_edge>;
    cu.GraphRemoveDependencies_v2 = change_edges_v2<remove_edge>;

    cu.GraphGetNodes = give_nodes<false>;
    cu.GraphGetRootNodes = give_nodes<true>;
    cu.GraphGetEdges = [](sys::Graph graph, sys::GraphNode* from, sys::GraphNode* to, std::size_t* count) {
        give_edges(graph, from, to, nullptr, count);
    };
    cu.GraphGetEdges_v2 = give_edges;
    cu.GraphNodeGetDependencies = give_neighbours<&Node::dependencies>;
    cu.GraphNodeGetDependencies_v2 = give_neighbours_v2<&Node::dependencies>;
    cu.GraphNodeGetDependentNodes = give_neighbours<&Node::dependents>;
    cu.GraphNodeGetDependentNodes_v2 = give_neighbours_v2<&Node::dependents>;
}

} // namespace latecu::emulator
