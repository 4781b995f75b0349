// Executable graphs.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"
#include "emulator/driver/graph/node_work.hpp"

#include <algorithm>

namespace latecu::emulator {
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

std::shared_ptr<Instance> get_instance(sys::GraphExec instance) {
    return get<Instance>(instance, sys::error_invalid_value);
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

const char* why_fixed(const Work& work) {
    return work.type == sys::graph_node_type_kernel ? "an update cannot change whether a kernel is cooperative"
           : work.type == sys::graph_node_type_memcpy
               ? "an update cannot change a copy's memory types, or a 2D or 3D copy at all"
               : "an update cannot change the height of a fill, or any size of a 2D one";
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
    for (std::size_t i = 0; i < fresh.steps.size(); ++i) {
        const Step& step = fresh.steps[i];
        if (step.work.fixed == instance->steps[i].work.fixed)
            continue;
        *result = step.work.launch ? sys::graph_exec_update_error_attributes_changed
                                   : sys::graph_exec_update_error_parameters_changed;
        offer(culprit, handle(node_with(step.node)));
        refuse(sys::error_graph_exec_update_failure, why_fixed(step.work));
    }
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
    finish_launch(*stream);
}

template <class Params, class... MaybeContext>
void set_in_instance(sys::GraphExec which, sys::GraphNode node, const Params* params, MaybeContext...) {
    const Id id = get_node(node)->id;
    auto& steps = get_instance(which)->steps;
    const auto step = std::find_if(steps.begin(), steps.end(), [&](const Step& each) { return each.node == id; });
    require(step != steps.end(), "the node was not in the graph when that was instantiated");
    Work work = replacement_for(step->work, need(params));
    require(work.fixed == step->work.fixed, why_fixed(work));
    step->work = std::move(work);
}

} // namespace

void model_instances(Model& cu) {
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

    cu.GraphExecKernelNodeSetParams = set_in_instance;
    cu.GraphExecKernelNodeSetParams_v2 = set_in_instance;
    cu.GraphExecHostNodeSetParams = set_in_instance;
    cu.GraphExecMemcpyNodeSetParams = set_in_instance;
    cu.GraphExecMemsetNodeSetParams = set_in_instance;
}

} // namespace latecu::emulator
