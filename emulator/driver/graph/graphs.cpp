// Making, cloning, nesting and destroying graphs and their nodes.
#include "emulator/driver/graph/graphs.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/graph_memory.hpp"

namespace latecu::emulator {
namespace {

Graph* graph_around(const Graph& graph) {
    return graph.parent ? &static_cast<Node*>(graph.parent)->graph() : nullptr;
}

// Child graphs nest to any depth, so this keeps its own stack.
std::shared_ptr<Graph> clone(const Graph& original, Owner owner) {
    require(!original.is_unique() && original.role != Graph::Role::conditional_body, sys::error_not_supported,
            "a graph with memory nodes or conditions cannot be cloned, and nor can a conditional body");
    auto root = create<Graph>(nullptr, owner);
    for (std::vector<std::pair<const Graph*, Graph*>> stack{{&original, root.get()}}; !stack.empty();) {
        const auto [from, to] = stack.back();
        stack.pop_back();
        to->user_objects = from->user_objects;
        for (const Id id : from->children)
            to->cloned_nodes[id] = add_node(*to, node_with(id).work, {})->id;
        for (const auto& [id, copy_id] : to->cloned_nodes) {
            const Node& node = node_with(id);
            Node& copy = node_with(copy_id);
            for (const Edge& edge : node.dependencies.in_order())
                add_edge(node_with(to->cloned_nodes.at(edge.node)), copy, edge.data);
            for (const sys::Graph subgraph : node.subgraphs) {
                const auto child = create<Graph>(nullptr, Owner::driver);
                nest(*child, copy, Graph::Role::child);
                stack.emplace_back(get_graph(subgraph).get(), child.get());
            }
        }
    }
    return root;
}

void add_memory_node(Graph& graph, const Work& work) {
    require(graph.role != Graph::Role::child, sys::error_not_supported,
            "a memory node cannot be added to a child graph");
    GraphMemory& memory = *work.params_as<std::shared_ptr<GraphMemory>>();
    if (work.type == sys::graph_node_type_mem_alloc)
        memory.set_allocating_graph(graph.id);
    else
        memory.add_freeing_graph(graph.id);
    graph.set_outwards(&Graph::has_memory_nodes);
}

void destroy_node(sys::GraphNode which) {
    const auto node = get_node(which);
    require(node->graph().captures == 0, sys::error_illegal_state, "a stream is being captured into the node's graph");
    require(!node->graph().has_memory_nodes, sys::error_not_supported, "a graph with memory nodes cannot lose a node");
    for (const Edge& edge : node->dependencies.in_order())
        node_with(edge.node).dependents.remove(node->id);
    for (const Edge& edge : node->dependents.in_order())
        node_with(edge.node).dependencies.remove(node->id);
    destroy(*node);
}

} // namespace

void Graph::on_destroy() {
    user_objects.clear();
    conditions.clear();
}

void Graph::set_outwards(bool Graph::*flag) {
    for (Graph* graph = this; graph && !(graph->*flag); graph = graph_around(*graph))
        graph->*flag = true;
}

Node& node_with(Id id) {
    return static_cast<Node&>(*find_object(id));
}

std::shared_ptr<Node> get_node(sys::GraphNode node) {
    return get<Node>(node, sys::error_invalid_value);
}

std::shared_ptr<Graph> get_graph(sys::Graph graph) {
    return get<Graph>(graph, sys::error_invalid_value);
}

std::shared_ptr<Node> add_node(Graph& graph, Work work, const Edges& dependencies) {
    check_edges(dependencies, work.type);
    if (work.type == sys::graph_node_type_mem_alloc || work.type == sys::graph_node_type_mem_free)
        add_memory_node(graph, work);
    auto node = create<Node>(&graph, Owner::driver);
    node->local_id = graph.nodes_added++;
    node->work = std::move(work);
    for (const Edge& edge : dependencies.in_order())
        add_edge(node_with(edge.node), *node, edge.data);
    return node;
}

void nest(Graph& graph, Node& node, Graph::Role role) {
    graph.role = role;
    graph.created_by = nullptr;
    graph.parent = &node;
    node.children.insert(graph.id);
    node.subgraphs.push_back(handle(graph));
    if (graph.has_memory_nodes)
        node.graph().set_outwards(&Graph::has_memory_nodes);
}

std::shared_ptr<Graph> take_child(const sys::ChildGraphNodeParams& child, const Graph& parent) {
    auto graph = get_graph(child.graph);
    require(graph.get() != &parent, "a graph cannot be its own child");
    require(graph->role == Graph::Role::outermost, sys::error_not_supported, "the graph belongs to a node already");
    if (child.ownership != sys::graph_child_graph_ownership_move)
        return clone(*graph, Owner::driver);
    require(!graph->has_conditions, sys::error_not_supported, "a graph with conditions cannot become a child");
    require(graph->created_by && graph->captures == 0, "a stream is being captured into the graph");
    for (const Graph* outer = &parent; outer; outer = graph_around(*outer))
        require(outer != graph.get(), "a graph cannot be moved into a graph that it contains");
    return graph;
}

void model_graphs(Model& cu) {
    cu.GraphCreate = [](sys::Graph* out, unsigned flags) {
        auto& result = required(out);
        require(flags == 0, "the flags must be 0");
        result = handle(*create<Graph>(nullptr));
    };
    cu.GraphClone = [](sys::Graph* out, sys::Graph original) {
        auto& result = required(out);
        result = handle(*clone(*get_graph(original), Owner::program));
    };
    cu.GraphDestroy = [](sys::Graph which) {
        const auto graph = get_graph(which);
        require(graph->created_by != nullptr, "the graph belongs to a node or to a capture");
        destroy(*graph);
    };
    cu.GraphDestroyNode = destroy_node;

    cu.GraphGetId = [](sys::Graph graph, unsigned* id) { required(id) = static_cast<unsigned>(get_graph(graph)->id); };
    cu.GraphNodeGetToolsId = [](sys::GraphNode node, unsigned long long* id) { required(id) = get_node(node)->id; };
    cu.GraphNodeGetLocalId = [](sys::GraphNode node, unsigned* id) { required(id) = get_node(node)->local_id; };
    cu.GraphNodeGetContainingGraph = [](sys::GraphNode node, sys::Graph* out) {
        required(out) = handle(get_node(node)->graph());
    };
    cu.GraphNodeFindInClone = [](sys::GraphNode* out, sys::GraphNode original, sys::Graph graph) {
        const auto& cloned = get_graph(graph)->cloned_nodes;
        const auto found = cloned.find(get_node(original)->id);
        require(found != cloned.end() && find_object(found->second), "the graph has no clone of the node");
        required(out) = handle(node_with(found->second));
    };
}

} // namespace latecu::emulator
