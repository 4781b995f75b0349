// The driver's functions that build a graph, change it and describe it.
#include "emulator/driver/graph/graphs.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/node_work.hpp"
#include "emulator/driver/kernel/launches.hpp"
#include "support/path.hpp"

#include <fstream>
#include <iomanip>
#include <span>

namespace latecu::emulator {

namespace {

bool add_edge(Node& from, Node& to) {
    from.dependents.insert(to.id);
    return to.after.insert(from.id).second;
}

// Child graphs nest to any depth, so this keeps its own stack.
std::shared_ptr<Graph> clone(const Graph& original, Owner owner) {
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
            for (const Id dependency : node.after)
                add_edge(node_with(to->cloned_nodes.at(dependency)), copy);
            if (node.child_graph) {
                copy.child_graph = create<Graph>(&copy, Owner::driver);
                stack.emplace_back(node.child_graph.get(), copy.child_graph.get());
            }
        }
    }
    return root;
}

void add(sys::GraphNode* out, sys::Graph which, const sys::GraphNode* after, std::size_t count, Work work) {
    auto& result = required(out);
    const auto graph = get_graph(which);
    result = handle(*add_node(*graph, std::move(work), nodes_of(*graph, after, count)));
}

void add_child_graph(sys::GraphNode* out, sys::Graph which, const sys::GraphNode* after, std::size_t count,
                     sys::Graph child) {
    auto& result = required(out);
    const auto graph = get_graph(which);
    require(child != which, "a graph cannot be its own child");
    std::set<Id> dependencies = nodes_of(*graph, after, count);
    // It is cloned before the node is added, since the child may be a graph that contains this one.
    const auto copy = clone(*get_graph(child), Owner::driver);
    const auto node =
        add_node(*graph, {.type = sys::graph_node_type_graph, .label = "child graph"}, std::move(dependencies));
    node->child_graph = copy;
    node->children.insert(copy->id);
    copy->parent = node.get();
    result = handle(*node);
}

void destroy_node(sys::GraphNode which) {
    const auto node = get_node(which);
    for (const Id id : node->after)
        node_with(id).dependents.erase(node->id);
    for (const Id id : node->dependents)
        node_with(id).after.erase(node->id);
    destroy(*node);
}

// Copies and fills name a context as well, which changes nothing here.
template <class Params, class... MaybeContext>
void add_described(sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count,
                   const Params* params, MaybeContext... context) {
    (get_context(context), ...);
    add(out, graph, after, count, work_of(required(params), {}));
}

template <class Params>
void set_in_graph(sys::GraphNode node, const Params* params) {
    Work& work = get_node(node)->work;
    work = replacement_for(work, required(params));
}

const Launch& launch_of(sys::GraphNode node) {
    require(get_node(node)->work.launch != nullptr, "the node is not a kernel");
    return *get_node(node)->work.launch;
}

template <class Params>
void describe_kernel(sys::GraphNode node, Params* out) {
    const Launch& launch = launch_of(node);
    const ptx::Dimensions grid = launch.grid, block = launch.block;
    required(out) = {launch.function, grid.x,  grid.y,  grid.z,
                     block.x,         block.y, block.z, static_cast<unsigned>(launch.shared_bytes),
                     launch.arguments};
}

template <class Params>
void describe_node(sys::GraphNode node, Params* out) {
    const Params* params = std::get_if<Params>(get_node(node)->work.params.get());
    if (!params)
        refuse(sys::error_invalid_value, "the node is of another type");
    required(out) = *params;
}

void copy_kernel_attributes(sys::GraphNode to, sys::GraphNode from) {
    Launch changed = launch_of(to);
    const Launch& source = launch_of(from);
    changed.attributes = source.attributes;
    changed.cooperative = source.cooperative;
    changed.cluster = source.cluster;
    get_node(to)->work = launch_work(changed, nullptr);
}

void remove_edge(Node& from, Node& to) {
    require(to.after.erase(from.id) != 0, "there is no such edge");
    from.dependents.erase(to.id);
}

void add_new_edge(Node& from, Node& to) {
    require(add_edge(from, to), "the edge is already there");
}

template <void (*Change)(Node&, Node&)>
void change_edges(sys::Graph which, const sys::GraphNode* from, const sys::GraphNode* to, std::size_t count) {
    const auto graph = get_graph(which);
    for (std::size_t i = 0; i < count; ++i) {
        const sys::GraphNode ends[] = {(&required(from))[i], (&required(to))[i]};
        nodes_of(*graph, ends, 2);
        Change(*get_node(ends[0]), *get_node(ends[1]));
    }
}

// An edge's data can only let a kernel start early, which it need not do.
template <void (*Change)(Node&, Node&)>
void change_edges_v2(sys::Graph graph, const sys::GraphNode* from, const sys::GraphNode* to, const sys::GraphEdgeData*,
                     std::size_t count) {
    change_edges<Change>(graph, from, to, count);
}

// The driver's way of returning a list: with no room given it returns the count, and it nulls what is left over.
void give_nodes(const std::vector<Id>& ids, sys::GraphNode* out, std::size_t* count) {
    for (std::size_t i = 0; out && i < required(count); ++i)
        out[i] = i < ids.size() ? handle(node_with(ids[i])) : nullptr;
    required(count) = out ? std::min(required(count), ids.size()) : ids.size();
}

void give_edges(sys::Graph graph, sys::GraphNode* from, sys::GraphNode* to, std::size_t* count) {
    std::vector<Id> starts, ends;
    for (const Id id : get_graph(graph)->children) {
        starts.insert(starts.end(), node_with(id).after.begin(), node_with(id).after.end());
        ends.resize(starts.size(), id);
    }
    std::size_t room = required(count);
    give_nodes(starts, from, &room);
    give_nodes(ends, to, count);
}

template <std::set<Id> Node::*Neighbours>
void give_neighbours(sys::GraphNode node, sys::GraphNode* out, std::size_t* count) {
    const std::set<Id>& ids = (*get_node(node)).*Neighbours;
    give_nodes({ids.begin(), ids.end()}, out, count);
}

template <std::set<Id> Node::*Neighbours>
void give_neighbours_v2(sys::GraphNode node, sys::GraphNode* out, sys::GraphEdgeData* data, std::size_t* count) {
    give_neighbours<Neighbours>(node, out, count);
    std::fill_n(data, data && out ? *count : 0, sys::GraphEdgeData{});
}

void write_dot(std::ostream& out, const Graph& graph) {
    constexpr Id end_of_subgraph = 0;
    std::vector<Id> stack(graph.children.rbegin(), graph.children.rend());
    while (!stack.empty()) {
        const Id id = stack.back();
        stack.pop_back();
        if (id == end_of_subgraph) {
            out << "}\n";
            continue;
        }
        const Node& node = node_with(id);
        out << "n" << id << " [label=" << std::quoted(node.work.label) << "];\n";
        for (const Id dependency : node.after)
            out << "n" << dependency << " -> n" << id << ";\n";
        if (node.child_graph) {
            out << "subgraph cluster_n" << id << " {\n";
            stack.push_back(end_of_subgraph);
            stack.insert(stack.end(), node.child_graph->children.rbegin(), node.child_graph->children.rend());
        }
    }
}

void model_nodes(Model& cu) {
    cu.GraphAddKernelNode = add_described;
    cu.GraphAddKernelNode_v2 = add_described;
    cu.GraphAddHostNode = add_described;
    cu.GraphAddMemcpyNode = add_described;
    cu.GraphAddMemsetNode = add_described;
    cu.GraphAddEmptyNode = [](sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count) {
        add(out, graph, after, count, {.label = "empty"});
    };
    cu.GraphAddChildGraphNode = add_child_graph;
    cu.GraphChildGraphNodeGetGraph = [](sys::GraphNode node, sys::Graph* out) {
        require(get_node(node)->child_graph != nullptr, "the node is not a child graph");
        required(out) = handle(*get_node(node)->child_graph);
    };
    cu.GraphDestroyNode = destroy_node;
    cu.GraphAddDependencies = change_edges<add_new_edge>;
    cu.GraphAddDependencies_v2 = change_edges_v2<add_new_edge>;
    cu.GraphRemoveDependencies = change_edges<remove_edge>;
    cu.GraphRemoveDependencies_v2 = change_edges_v2<remove_edge>;

    cu.GraphKernelNodeGetParams = describe_kernel;
    cu.GraphKernelNodeGetParams_v2 = describe_kernel;
    cu.GraphMemcpyNodeGetParams = describe_node;
    cu.GraphMemsetNodeGetParams = describe_node;
    cu.GraphHostNodeGetParams = describe_node;
    cu.GraphKernelNodeCopyAttributes = copy_kernel_attributes;
    cu.GraphKernelNodeSetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        const sys::LaunchAttributeValue* value) {
        require(id != sys::launch_attribute_programmatic_event && id != sys::launch_attribute_launch_completion_event,
                "a node cannot record an event");
        Launch changed = launch_of(node);
        apply_attribute(changed, id, required(value));
        get_node(node)->work = launch_work(changed, nullptr);
    };
    cu.GraphKernelNodeGetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        sys::LaunchAttributeValue* value) {
        const Launch& launch = launch_of(node);
        required(value) = launch.attributes.contains(id) ? launch.attributes.at(id) : sys::LaunchAttributeValue{};
        if (id == sys::launch_attribute_cooperative)
            value->cooperative = launch.cooperative;
    };
    cu.GraphKernelNodeSetParams = set_in_graph;
    cu.GraphKernelNodeSetParams_v2 = set_in_graph;
    cu.GraphHostNodeSetParams = set_in_graph;
    cu.GraphMemcpyNodeSetParams = set_in_graph;
    cu.GraphMemsetNodeSetParams = set_in_graph;
}

void model_queries(Model& cu) {
    cu.GraphNodeGetType = [](sys::GraphNode node, sys::GraphNodeType* type) {
        required(type) = get_node(node)->work.type;
    };
    cu.GraphGetId = [](sys::Graph graph, unsigned* id) { required(id) = static_cast<unsigned>(get_graph(graph)->id); };
    cu.GraphNodeGetToolsId = [](sys::GraphNode node, unsigned long long* id) { required(id) = get_node(node)->id; };
    cu.GraphNodeGetContainingGraph = [](sys::GraphNode node, sys::Graph* out) {
        required(out) = handle(static_cast<const Graph&>(*get_node(node)->parent));
    };
    cu.GraphGetNodes = [](sys::Graph graph, sys::GraphNode* out, std::size_t* count) {
        const auto& nodes = get_graph(graph)->children;
        give_nodes({nodes.begin(), nodes.end()}, out, count);
    };
    cu.GraphGetRootNodes = [](sys::Graph graph, sys::GraphNode* out, std::size_t* count) {
        const auto& nodes = get_graph(graph)->children;
        std::vector<Id> roots(nodes.begin(), nodes.end());
        std::erase_if(roots, [](Id id) { return !node_with(id).after.empty(); });
        give_nodes(roots, out, count);
    };
    cu.GraphGetEdges = give_edges;
    cu.GraphGetEdges_v2 = [](sys::Graph graph, sys::GraphNode* from, sys::GraphNode* to, sys::GraphEdgeData* data,
                             std::size_t* count) {
        give_edges(graph, from, to, count);
        std::fill_n(data, data && from ? *count : 0, sys::GraphEdgeData{});
    };
    cu.GraphNodeGetDependencies = give_neighbours<&Node::after>;
    cu.GraphNodeGetDependencies_v2 = give_neighbours_v2<&Node::after>;
    cu.GraphNodeGetDependentNodes = give_neighbours<&Node::dependents>;
    cu.GraphNodeGetDependentNodes_v2 = give_neighbours_v2<&Node::dependents>;
    cu.GraphNodeFindInClone = [](sys::GraphNode* out, sys::GraphNode original, sys::Graph graph) {
        const auto& cloned = get_graph(graph)->cloned_nodes;
        const auto found = cloned.find(get_node(original)->id);
        require(found != cloned.end() && find_object(found->second), "the graph has no clone of the node");
        required(out) = handle(node_with(found->second));
    };
    cu.GraphDebugDotPrint = [](sys::Graph which, const char* path, unsigned) {
        const auto graph = get_graph(which);
        std::ofstream file(detail::path_from_utf8(&required(path)));
        file.imbue(std::locale::classic());
        file << "digraph dot {\n";
        write_dot(file, *graph);
        require((file << "}\n").flush().good(), sys::error_operating_system, "the file could not be written");
    };
}

} // namespace

Node& node_with(Id id) {
    return static_cast<Node&>(*find_object(id));
}

std::shared_ptr<Node> get_node(sys::GraphNode node) {
    return get<Node>(node, sys::error_invalid_value);
}

std::shared_ptr<Graph> get_graph(sys::Graph graph) {
    return get<Graph>(graph, sys::error_invalid_value);
}

std::shared_ptr<Node> add_node(Graph& graph, Work work, std::set<Id> after) {
    // A capture may still list a node that the program has destroyed.
    std::erase_if(after, [](Id id) { return !find_object(id); });
    auto node = create<Node>(&graph, Owner::driver);
    node->work = std::move(work);
    node->after = std::move(after);
    for (const Id dependency : node->after)
        node_with(dependency).dependents.insert(node->id);
    return node;
}

std::set<Id> nodes_of(const Graph& graph, const sys::GraphNode* handles, std::size_t count) {
    require(handles || count == 0, "the list of nodes is null");
    std::set<Id> ids;
    for (const sys::GraphNode which : std::span(handles, count)) {
        const auto node = get_node(which);
        require(node->parent == &graph && ids.insert(node->id).second,
                "a node is in another graph, or is listed twice");
    }
    return ids;
}

void model_graphs(Model& cu) {
    model_nodes(cu);
    model_queries(cu);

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
}

} // namespace latecu::emulator
