#include "emulator/driver/graph/graphs.hpp"
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/modules.hpp"

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <span>

namespace latecu::sim {

namespace {

struct Step {
    Id node;
    std::set<std::size_t> after; // The steps that its edges come from.
    Work work;
};

// A graph laid out in one order that respects its edges, with its child graphs written out in place.
struct Instance : Object {
    using Handle = sys::GraphExec;

    std::vector<Step> steps;
    Holds holds;
    unsigned long long flags = 0;
    Marks last_launch;
};

Node& node_with(Id id) {
    return static_cast<Node&>(*find_object(id));
}

std::shared_ptr<Node> get_node(sys::GraphNode node) {
    return get<Node>(node, sys::error_invalid_value);
}

std::shared_ptr<Instance> get_instance(sys::GraphExec instance) {
    return get<Instance>(instance, sys::error_invalid_value);
}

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

// Of the nodes that are ready it takes the newest, so that a missing edge gives wrong data.
void lay_out(const Graph& graph, Instance& instance) {
    instance.holds.insert(instance.holds.end(), graph.holds.begin(), graph.holds.end());
    std::map<Id, std::size_t> waiting, positions;
    std::map<Id, std::vector<Id>> followers;
    std::set<Id> ready;
    for (const Id id : graph.children) {
        waiting[id] = node_with(id).after.size();
        if (waiting[id] == 0)
            ready.insert(id);
        for (const Id before : node_with(id).after)
            followers[before].push_back(id);
    }
    while (!ready.empty()) {
        const Node& node = node_with(ready.extract(std::prev(ready.end())).value());
        waiting.erase(node.id);
        positions[node.id] = instance.steps.size();
        instance.steps.push_back({node.id, {}, node.work});
        for (const Id before : node.after)
            instance.steps.back().after.insert(positions.at(before));
        if (node.inner)
            lay_out(*node.inner, instance);
        for (const Id follower : followers[node.id])
            if (--waiting[follower] == 0)
                ready.insert(follower);
    }
    require(waiting.empty(), "the graph has a cycle");
}

void instantiate(sys::GraphExec* out, sys::Graph graph, unsigned long long flags) {
    auto& result = need(out);
    const auto instance = std::make_shared<Instance>();
    lay_out(*get_graph(graph), *instance);
    instance->flags = flags;
    enrol(instance, current_context().get(), Owner::program);
    result = handle(*instance);
}

// The instance takes the work of a graph of the same form, and goes on knowing its nodes by the original's handles.
void update(sys::GraphExec which, sys::Graph graph, sys::GraphNode* culprit, sys::GraphExecUpdateResult* result) {
    need(result) = sys::graph_exec_update_error;
    offer(culprit, nullptr);
    const auto instance = get_instance(which);
    Instance fresh;
    lay_out(*get_graph(graph), fresh);
    const auto agree = [&](sys::GraphExecUpdateResult otherwise, auto same) {
        *result = otherwise;
        require(
            std::equal(fresh.steps.begin(), fresh.steps.end(), instance->steps.begin(), instance->steps.end(), same),
            sys::error_graph_exec_update_failure, "the graph has other nodes or edges than the instance");
    };
    agree(sys::graph_exec_update_error_topology_changed,
          [](const Step& a, const Step& b) { return a.after == b.after; });
    agree(sys::graph_exec_update_error_node_type_changed,
          [](const Step& a, const Step& b) { return a.work.type == b.work.type; });
    for (std::size_t i = 0; i < fresh.steps.size(); ++i)
        instance->steps[i].work = std::move(fresh.steps[i].work);
    instance->holds = std::move(fresh.holds);
    *result = sys::graph_exec_update_success;
}

void launch(sys::GraphExec which, sys::Stream where) {
    const auto instance = get_instance(which);
    const auto stream = get_stream(where);
    if (stream->capture)
        spoil(*stream->capture, sys::error_stream_capture_unsupported, "launching a graph cannot be captured");
    enqueue(*stream, {}, instance->last_launch); // An instance never runs twice at once.
    for (const Step& step : instance->steps)
        enqueue(*stream, step.work);
    instance->last_launch = {enqueue(*stream, {.run = [holds = instance->holds] {}})};
}

Work work_of(const sys::KernelNodeParams_v1& p, const std::shared_ptr<Context>& context = nullptr) {
    return launch_work({p.func,
                        {p.gridDimX, p.gridDimY, p.gridDimZ},
                        {p.blockDimX, p.blockDimY, p.blockDimZ},
                        p.sharedMemBytes,
                        p.kernelParams,
                        p.extra},
                       context);
}

Work work_of(const sys::KernelNodeParams_v2& p) {
    return work_of({p.func ? p.func : reinterpret_cast<sys::Function>(p.kern), p.gridDimX, p.gridDimY, p.gridDimZ,
                    p.blockDimX, p.blockDimY, p.blockDimZ, p.sharedMemBytes, p.kernelParams, p.extra},
                   !p.func && p.ctx ? get_context(p.ctx) : nullptr);
}

Work work_of(const sys::HostNodeParams& p) {
    return host_work(p.fn, p.userData);
}

Work work_of(const sys::Memcpy3d& p) {
    return copy_work(p);
}

Work work_of(const sys::MemsetNodeParams& p) {
    return fill_work(p);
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
    add(out, graph, after, count, work_of(need(params)));
}

void replace(Work& work, Work other) {
    require(work.type == other.type, "the node is of another type");
    work = std::move(other);
}

template <class Params>
void set_in_graph(sys::GraphNode node, const Params* params) {
    replace(get_node(node)->work, work_of(need(params)));
}

template <class Params, class... MaybeContext>
void set_in_instance(sys::GraphExec which, sys::GraphNode node, const Params* params, MaybeContext...) {
    const Id id = get_node(node)->id;
    auto& steps = get_instance(which)->steps;
    const auto step = std::find_if(steps.begin(), steps.end(), [&](const Step& each) { return each.node == id; });
    require(step != steps.end(), "the node was not in the graph when that was instantiated");
    replace(step->work, work_of(need(params)));
}

const Launch& launch_of(sys::GraphNode node) {
    require(get_node(node)->work.launch != nullptr, "the node is not a kernel");
    return *get_node(node)->work.launch;
}

template <class Params>
void describe_kernel(sys::GraphNode node, Params* out) {
    const Launch& launch = launch_of(node);
    const Xyz grid = launch.grid, block = launch.block;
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
    cu.GraphExecKernelNodeSetParams = set_in_instance;
    cu.GraphExecKernelNodeSetParams_v2 = set_in_instance;
    cu.GraphExecHostNodeSetParams = set_in_instance;
    cu.GraphExecMemcpyNodeSetParams = set_in_instance;
    cu.GraphExecMemsetNodeSetParams = set_in_instance;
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
        const std::string_view name = &need(path);
        std::ofstream file(std::filesystem::path(std::u8string(name.begin(), name.end())));
        file.imbue(std::locale::classic());
        file << "digraph dot {\n";
        write_dot(file, *graph);
        require((file << "}\n").flush().good(), sys::error_operating_system, "the file could not be written");
    };
}

} // namespace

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

    cu.GraphInstantiateWithFlags = instantiate;
    cu.GraphInstantiate = cu.GraphInstantiate_v2 = [](sys::GraphExec* out, sys::Graph graph, sys::GraphNode*, char*,
                                                      std::size_t) { instantiate(out, graph, 0); };
    cu.GraphInstantiateWithParams = [](sys::GraphExec* out, sys::Graph graph, sys::GraphInstantiateParams* params) {
        need(params).result_out = sys::graph_instantiate_error;
        params->hErrNode_out = nullptr;
        instantiate(out, graph, params->flags);
        params->result_out = sys::graph_instantiate_success;
    };
    cu.GraphExecGetFlags = [](sys::GraphExec instance, std::uint64_t* flags) {
        need(flags) = get_instance(instance)->flags;
    };
    cu.GraphExecDestroy = [](sys::GraphExec instance) { destroy(*get_instance(instance)); };
    cu.GraphUpload = [](sys::GraphExec instance, sys::Stream stream) {
        get_instance(instance);
        get_stream(stream);
    };
    cu.GraphLaunch = launch;
    cu.GraphExecUpdate = update;
    cu.GraphExecUpdate_v2 = [](sys::GraphExec instance, sys::Graph graph, sys::GraphExecUpdateResultInfo* info) {
        need(info).errorFromNode = nullptr;
        update(instance, graph, &info->errorNode, &info->result);
    };
}

} // namespace latecu::sim
