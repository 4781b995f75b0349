// Executable graphs: instantiating, updating and launching them.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/node_work.hpp"
#include "emulator/driver/graph/schedule.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

struct Instance : Object {
    using Handle = sys::GraphExec;

    // For a change, which the launches that are already queued must not see.
    Schedule& own_schedule() {
        if (schedule.use_count() > 1)
            schedule = std::make_shared<Schedule>(*schedule);
        return *schedule;
    }

    std::size_t step_of(sys::GraphNode node) const {
        const auto found = steps_by_node.find(get_node(node)->id);
        require(found != steps_by_node.end(), "the node was not in the graph when that was instantiated");
        return found->second;
    }

    std::shared_ptr<Schedule> schedule;
    std::map<Id, std::size_t> steps_by_node; // The nodes are those of the graph that it was instantiated from.
    unsigned long long flags = 0;
    Marks last_launch;
};

std::shared_ptr<Instance> get_instance(sys::GraphExec instance) {
    return get<Instance>(instance, sys::error_invalid_value);
}

void instantiate(sys::GraphExec* out, sys::Graph graph, unsigned long long flags) {
    auto& result = required(out);
    const auto instance = std::make_shared<Instance>();
    instance->schedule = std::make_shared<Schedule>(make_schedule(*get_graph(graph)));
    for (std::size_t index = 0; const Step& step : instance->schedule->steps)
        instance->steps_by_node.emplace(step.node, index++);
    instance->flags = flags;
    assign_handle(instance, current_context().get(), Owner::program);
    result = handle(*instance);
}

const char* why_update_fails(const Work& work) {
    return work.type == sys::graph_node_type_kernel ? "an update cannot change whether a kernel is cooperative"
           : work.type == sys::graph_node_type_memcpy
               ? "an update cannot change a copy's memory types, or a 2D or 3D copy at all"
               : "an update cannot change the height of a fill, or any size of a 2D one";
}

// The instance takes the work of a graph of the same form, and goes on knowing its nodes by the original's handles.
void update(sys::GraphExec which, sys::Graph graph, sys::GraphNode* culprit, sys::GraphExecUpdateResult* result) {
    required(result) = sys::graph_exec_update_error;
    write_if_given(culprit, nullptr);
    const auto instance = get_instance(which);
    const std::vector<Step>& steps = instance->schedule->steps;
    Schedule updated = make_schedule(*get_graph(graph));
    const auto require_same = [&](sys::GraphExecUpdateResult otherwise, auto same) {
        *result = otherwise;
        require(std::ranges::equal(updated.steps, steps, same), sys::error_graph_exec_update_failure,
                "the graph has other nodes or edges than the instance");
    };
    require_same(sys::graph_exec_update_error_topology_changed,
                 [](const Step& a, const Step& b) { return a.after == b.after; });
    require_same(sys::graph_exec_update_error_node_type_changed,
                 [](const Step& a, const Step& b) { return a.work.type == b.work.type; });
    for (std::size_t i = 0; i < steps.size(); ++i) {
        Step& step = updated.steps[i];
        step.is_enabled = steps[i].is_enabled;
        if (step.work.fixed == steps[i].work.fixed)
            continue;
        *result = step.work.launch ? sys::graph_exec_update_error_attributes_changed
                                   : sys::graph_exec_update_error_parameters_changed;
        write_if_given(culprit, handle(node_with(step.node)));
        refuse(sys::error_graph_exec_update_failure, why_update_fails(step.work));
    }
    instance->schedule = std::make_shared<Schedule>(std::move(updated));
    *result = sys::graph_exec_update_success;
}

// The whole graph is one task of the stream. It follows the instance's last launch, since none runs twice at once.
void launch(sys::GraphExec which, sys::Stream where) {
    const auto instance = get_instance(which);
    const auto stream = get_stream(where);
    if (stream->capture)
        fail_capture(*stream->capture, sys::error_stream_capture_unsupported, "launching a graph cannot be captured");
    const auto run = [schedule = instance->schedule, context = stream->context] { run_schedule(*schedule, context); };
    instance->last_launch = {enqueue(*stream, {.label = "graph", .run = run}, instance->last_launch)};
    finish_launch(*stream);
}

template <class Params, class... MaybeContext>
void set_in_instance(sys::GraphExec which, sys::GraphNode node, const Params* params, MaybeContext...) {
    const auto instance = get_instance(which);
    const std::size_t index = instance->step_of(node);
    const Work& former = instance->schedule->steps[index].work;
    Work work = replacement_for(former, required(params));
    require(work.fixed == former.fixed, why_update_fails(work));
    instance->own_schedule().steps[index].work = std::move(work);
}

std::size_t switchable_step(const Instance& instance, sys::GraphNode node) {
    const std::size_t index = instance.step_of(node);
    const sys::GraphNodeType type = instance.schedule->steps[index].work.type;
    require(type == sys::graph_node_type_kernel || type == sys::graph_node_type_memcpy ||
                type == sys::graph_node_type_memset,
            "only a kernel, a copy or a fill can be enabled and disabled");
    return index;
}

} // namespace

void model_instances(Model& cu) {
    cu.GraphInstantiateWithFlags = instantiate;
    cu.GraphInstantiate = cu.GraphInstantiate_v2 = [](sys::GraphExec* out, sys::Graph graph, sys::GraphNode*, char*,
                                                      std::size_t) { instantiate(out, graph, 0); };
    cu.GraphInstantiateWithParams = [](sys::GraphExec* out, sys::Graph graph, sys::GraphInstantiateParams* params) {
        required(params).result_out = sys::graph_instantiate_error;
        params->hErrNode_out = nullptr;
        instantiate(out, graph, params->flags);
        params->result_out = sys::graph_instantiate_success;
    };
    cu.GraphExecGetFlags = [](sys::GraphExec instance, std::uint64_t* flags) {
        required(flags) = get_instance(instance)->flags;
    };
    cu.GraphExecGetId = [](sys::GraphExec instance, unsigned* id) {
        required(id) = static_cast<unsigned>(get_instance(instance)->id);
    };
    cu.GraphExecDestroy = [](sys::GraphExec instance) { destroy(*get_instance(instance)); };
    cu.GraphUpload = [](sys::GraphExec instance, sys::Stream stream) {
        get_instance(instance);
        forbid_on_captured(*get_stream(stream));
    };
    cu.GraphLaunch = launch;
    cu.GraphExecUpdate = update;
    cu.GraphExecUpdate_v2 = [](sys::GraphExec instance, sys::Graph graph, sys::GraphExecUpdateResultInfo* info) {
        required(info).errorFromNode = nullptr;
        update(instance, graph, &info->errorNode, &info->result);
    };

    cu.GraphExecKernelNodeSetParams = set_in_instance;
    cu.GraphExecKernelNodeSetParams_v2 = set_in_instance;
    cu.GraphExecHostNodeSetParams = set_in_instance;
    cu.GraphExecMemcpyNodeSetParams = set_in_instance;
    cu.GraphExecMemsetNodeSetParams = set_in_instance;
    cu.GraphNodeSetEnabled = [](sys::GraphExec which, sys::GraphNode node, unsigned is_enabled) {
        const auto instance = get_instance(which);
        const std::size_t index = switchable_step(*instance, node);
        instance->own_schedule().steps[index].is_enabled = is_enabled != 0;
    };
    cu.GraphNodeGetEnabled = [](sys::GraphExec which, sys::GraphNode node, unsigned* is_enabled) {
        const auto instance = get_instance(which);
        required(is_enabled) = instance->schedule->steps[switchable_step(*instance, node)].is_enabled;
    };
}

} // namespace latecu::emulator
