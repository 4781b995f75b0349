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

std::shared_ptr<Graph> clone(const Graph& original, Object* parent, Owner owner) {
    const std::set<Id> nodes = original.children;
    auto copy = create<Graph>(parent, owner);
    copy->holds = original.holds;
    std::map<Id, std::shared_ptr<Node>> twins;
    for (const Id id : nodes)
        twins[id] = add_node(*copy, node_with(id).work, {});
    for (const auto& [id, twin] : twins) {
        for (const Id before : node_with(id).after)
            twin->after.insert(twins.at(before)->id);
        if (node_with(id).inner)
            twin->inner = clone(*node_with(id).inner, twin.get(), Owner::driver);
    }
    return copy;
}

Node& add(sys::GraphNode* out, sys::Graph which, const sys::GraphNode* after, std::size_t count, Work work) {
    auto& result = need(out);
    const auto graph = get_graph(which);
    const auto node = add_node(*graph, std::move(work), nodes_of(*graph, after, count));
    result = handle(*node);
    return *node;
}

// Copies and fills name a context as well, which changes nothing here.
template <class Params, class... MaybeContext>
void add_described(sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count,
                   const Params* params, MaybeContext... context) {
    (get_context(context), ...);
    add(out, graph, after, count, work_of(need(params), {}));
}

template <class Params>
void set_in_graph(sys::GraphNode node, const Params* params) {
    Work& work = get_node(node)->work;
    work = replacement_for(work, need(params));
}

const Launch& launch_of(sys::GraphNode node) {
    require(get_node(node)->work.launch != nullptr, "the node is not a kernel");
    return *get_node(node)->work.launch;
}

template <class Params>
void describe_kernel(sys::GraphNode node, Params* out) {
    const Launch& launch = launch_of(node);
    const ptx::Dimensions grid = launch.grid, block = launch.block;
    need(out) = {launch.function, grid.x,  grid.y,  grid.z,
                 block.x,         block.y, block.z, static_cast<unsigned>(launch.shared_bytes),
                 launch.arguments};
}

void add_edges(sys::Graph which, const sys::GraphNode* from, const sys::GraphNode* to, std::size_t count) {
    const auto graph = get_graph(which);
    for (std::size_t i = 0; i < count; ++i) {
        const sys::GraphNode ends[] = {(&need(from))[i], (&need(to))[i]};
        nodes_of(*graph, ends, 2);
        require(get_node(ends[1])->after.insert(get_node(ends[0])->id).second, "the edge is already there");
    }
}

// The driver's way of returning a list: with no room given it returns the count, and it nulls what is left over.
void give_nodes(const std::vector<Id>& ids, sys::GraphNode* out, std::size_t* count) {
    for (std::size_t i = 0; out && i < need(count); ++i)
        out[i] = i < ids.size() ? handle(node_with(ids[i])) : nullptr;
    need(count) = out ? std::min(need(count), ids.size()) : ids.size();
}

void give_edges(sys::Graph graph, sys::GraphNode* from, sys::GraphNode* to, std::size_t* count) {
    std::vector<Id> starts, ends;
    for (const Id id : get_graph(graph)->children) {
        starts.insert(starts.end(), node_with(id).after.begin(), node_with(id).after.end());
        ends.resize(starts.size(), id);
    }
    std::size_t room = need(count);
    give_nodes(starts, from, &room);
    give_nodes(ends, to, count);
}

void write_dot(std::ostream& out, const Graph& graph) {
    for (const Id id : graph.children) {
        const Node& node = node_with(id);
        out << "n" << id << " [label=" << std::quoted(node.work.label) << "];\n";
        for (const Id before : node.after)
            out << "n" << before << " -> n" << id << ";\n";
        if (node.inner) {
            out << "subgraph cluster_n" << id << " {\n";
            write_dot(out, *node.inner);
            out << "}\n";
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
    cu.GraphAddChildGraphNode = [](sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after,
                                   std::size_t count, sys::Graph which) {
        const auto child = get_graph(which);
        require(which != graph, "a graph cannot be its own child");
        Node& node = add(out, graph, after, count, {.type = sys::graph_node_type_graph, .label = "child graph"});
        node.inner = clone(*child, &node, Owner::driver);
    };
    cu.GraphChildGraphNodeGetGraph = [](sys::GraphNode node, sys::Graph* out) {
        require(get_node(node)->inner != nullptr, "the node is not a child graph");
        need(out) = handle(*get_node(node)->inner);
    };
    cu.GraphDestroyNode = [](sys::GraphNode which) {
        const auto node = get_node(which);
        for (const Id id : node->parent->children)
            node_with(id).after.erase(node->id);
        destroy(*node);
    };
    cu.GraphAddDependencies = add_edges;
    cu.GraphAddDependencies_v2 = [](sys::Graph graph, const sys::GraphNode* from, const sys::GraphNode* to,
                                    const sys::GraphEdgeData*,
                                    std::size_t count) { add_edges(graph, from, to, count); };

    cu.GraphKernelNodeGetParams = describe_kernel;
    cu.GraphKernelNodeGetParams_v2 = describe_kernel;
    cu.GraphKernelNodeSetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        const sys::LaunchAttributeValue* value) {
        require(id != sys::launch_attribute_programmatic_event && id != sys::launch_attribute_launch_completion_event,
                "a node cannot record an event");
        Launch changed = launch_of(node);
        apply_attribute(changed, id, need(value));
        get_node(node)->work = launch_work(changed, nullptr);
    };
    cu.GraphKernelNodeGetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        sys::LaunchAttributeValue* value) {
        const Launch& launch = launch_of(node);
        need(value) = launch.attributes.contains(id) ? launch.attributes.at(id) : sys::LaunchAttributeValue{};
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
    cu.GraphNodeGetType = [](sys::GraphNode node, sys::GraphNodeType* type) { need(type) = get_node(node)->work.type; };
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
    cu.GraphDebugDotPrint = [](sys::Graph which, const char* path, unsigned) {
        const auto graph = get_graph(which);
        std::ofstream file(detail::path_from_utf8(&need(path)));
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
    auto node = create<Node>(&graph, Owner::driver);
    node->work = std::move(work);
    node->after = std::move(after);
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
        auto& result = need(out);
        require(flags == 0, "the flags must be 0");
        result = handle(*create<Graph>(nullptr));
    };
    cu.GraphClone = [](sys::Graph* out, sys::Graph original) {
        auto& result = need(out);
        result = handle(*clone(*get_graph(original), nullptr, Owner::program));
    };
    cu.GraphDestroy = [](sys::Graph which) {
        const auto graph = get_graph(which);
        require(graph->creator != nullptr, "the graph belongs to a node or to a capture");
        destroy(*graph);
    };
}

} // namespace latecu::emulator
