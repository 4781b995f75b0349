// The driver's functions for executable graphs: instantiating, changing and launching them.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/launch.hpp"
#include "emulator/driver/graph/node_work.hpp"
#include "emulator/driver/graph/update.hpp"

namespace latecu::emulator {
namespace {

struct Instance : Object {
    using Handle = sys::GraphExec;

    // For a change, which the conditional nodes of queued launches must not see.
    Executable& own_executable() {
        if (executable.use_count() > 1)
            executable = std::make_shared<Executable>(*executable);
        return *executable;
    }

    Step& step_of(sys::GraphNode node) {
        const auto found = steps_by_node.find(get_node(node)->id);
        require(found != steps_by_node.end(), "the node was not in the graph when that was instantiated");
        return own_executable().schedules[found->second.first].steps[found->second.second];
    }

    std::shared_ptr<Executable> executable;
    // The schedule and the step for each node of the graph that it was instantiated from.
    std::map<Id, std::pair<std::size_t, std::size_t>> steps_by_node;
    Id graph = 0; // The one whose `instance` it is.
    unsigned long long flags = 0;
    std::deque<Mark> launches; // The ends of the latest.
};

std::shared_ptr<Instance> get_instance(sys::GraphExec instance) {
    return get<Instance>(instance, sys::error_invalid_value);
}

void require_no_other_instance(const Graph& graph, const Instance* instance) {
    const auto other = std::static_pointer_cast<Instance>(find_object(graph.instance));
    require(!graph.is_unique() || !other || other->graph != graph.id || other.get() == instance,
            sys::error_not_supported, "a graph with memory nodes or conditions can have one instance at a time");
}

void instantiate(sys::GraphExec* out, sys::Graph which, unsigned long long flags) {
    constexpr unsigned kept_flags =
        sys::graph_instantiate_flag_auto_free_on_launch | sys::graph_instantiate_flag_device_launch;
    auto& result = required(out);
    const auto graph = get_graph(which);
    require((flags & ~(kept_flags | 0ULL | sys::graph_instantiate_flag_use_node_priority)) == 0 &&
                (flags & kept_flags) != kept_flags,
            "the flags are unknown, or do not go together");
    require(graph->role == Graph::Role::outermost, sys::error_not_supported, "the graph belongs to a node");
    require_no_other_instance(*graph, nullptr);

    const auto instance = std::make_shared<Instance>();
    instance->executable =
        std::make_shared<Executable>(make_executable(*graph, (flags & sys::graph_instantiate_flag_device_launch) != 0));
    const std::vector<Schedule>& schedules = instance->executable->schedules;
    for (std::size_t schedule = 0; schedule < schedules.size(); ++schedule)
        for (std::size_t index = 0; const Step& step : schedules[schedule].steps)
            instance->steps_by_node.try_emplace(step.node, schedule, index++);
    instance->flags = flags & kept_flags;
    assign_handle(instance, current_context().get(), Owner::program);
    instance->graph = graph->id;
    graph->instance = instance->id;
    result = handle(*instance);
}

void instantiate_with_params(sys::GraphExec* out, sys::Graph graph, sys::GraphInstantiateParams* params) {
    required(params).result_out = sys::graph_instantiate_error;
    params->hErrNode_out = nullptr;
    try {
        instantiate(out, graph, params->flags & ~std::uint64_t{sys::graph_instantiate_flag_upload});
    } catch (const InstantiationRefusal& refusal) {
        params->result_out = refusal.result;
        params->hErrNode_out = refusal.node;
        throw;
    }
    params->result_out = sys::graph_instantiate_success;
}

void update_instance(sys::GraphExec which, sys::Graph source, sys::GraphExecUpdateResultInfo* info) {
    write_if_given(info, {});
    const auto instance = get_instance(which);
    const auto graph = get_graph(source);
    require(graph->role == Graph::Role::outermost, "the graph belongs to a node");
    if (graph->has_memory_nodes)
        require_no_other_instance(*graph, instance.get());
    try {
        Executable wanted = make_executable(*graph);
        update(instance->own_executable(), 0, wanted, Pairing::by_edges);
        instance->executable->user_objects = std::move(wanted.user_objects);
    } catch (const UpdateRefusal& refusal) {
        write_if_given(info, refusal.info);
        throw;
    } catch (const InstantiationRefusal& refusal) {
        write_if_given(info, {sys::graph_exec_update_error, refusal.node, nullptr});
        throw;
    }
    if (graph->has_memory_nodes) { // The instance now has that graph's allocations, and not its former graph's.
        instance->graph = graph->id;
        graph->instance = instance->id;
    }
}

// A launch queues all its steps, so the caller of a large graph waits sooner than the stream's own limit would have it.
void limit_queued_launches(Instance& instance) {
    const std::size_t most = std::max<std::size_t>(max_queued_tasks / (instance.steps_by_node.size() + 2), 8);
    while (instance.launches.size() > 1 && (instance.launches.size() > most || is_reached(instance.launches.front()))) {
        const Mark oldest = std::move(instance.launches.front());
        instance.launches.pop_front();
        reach(oldest);
    }
}

// It follows the instance's last launch, since none runs twice at once.
void launch_instance(sys::GraphExec which, sys::Stream where) {
    const auto instance = get_instance(which);
    const auto stream = get_stream(where);
    if (stream->capture)
        fail_capture(*stream->capture, sys::error_stream_capture_unsupported, "launching a graph cannot be captured");
    std::deque<Mark>& launches = instance->launches;
    launches.push_back(launch(instance->executable, *stream, launches.empty() ? Marks{} : Marks{launches.back()},
                              (instance->flags & sys::graph_instantiate_flag_auto_free_on_launch) != 0));
    limit_queued_launches(*instance);
    finish_launch(*stream);
}

template <class Params, class... MaybeContext>
void set_typed(sys::GraphExec instance, sys::GraphNode node, const Params* params, MaybeContext...) {
    Step& step = get_instance(instance)->step_of(node);
    Work work = replacement_for(step.work, required(params));
    require(work.fixed == step.work.fixed, why_update_fails(work));
    step.work = std::move(work);
}

void set(sys::GraphExec which, sys::GraphNode node, sys::GraphNodeParams* params) {
    set_typed(which, node, params);
    if (params->type != sys::graph_node_type_graph)
        return;
    const auto instance = get_instance(which);
    const auto child = get_graph(params->graph.graph);
    require(!child->is_unique(), sys::error_not_supported, "the graph has memory nodes or conditions");
    const Executable wanted = make_executable(*child);
    Executable& executable = instance->own_executable();
    update(executable, instance->step_of(node).subgraphs.front(), wanted, Pairing::by_position);
    for (const auto& reference : wanted.user_objects)
        if (std::ranges::count(executable.user_objects, reference) == 0)
            executable.user_objects.push_back(reference);
}

template <sys::GraphNodeType Type>
void set_event(sys::GraphExec instance, sys::GraphNode node, sys::Event event) {
    const sys::GraphNodeParams params = event_params(Type, event);
    set_typed(instance, node, &params);
}

Step& switchable_step(sys::GraphExec instance, sys::GraphNode node) {
    Step& step = get_instance(instance)->step_of(node);
    const sys::GraphNodeType type = step.work.type;
    require(type == sys::graph_node_type_kernel || type == sys::graph_node_type_memcpy ||
                type == sys::graph_node_type_memset,
            "only a kernel, a copy or a fill can be enabled and disabled");
    return step;
}

void model_changes(Model& cu) {
    cu.GraphExecUpdate_v2 = update_instance;
    cu.GraphExecUpdate = [](sys::GraphExec instance, sys::Graph graph, sys::GraphNode* culprit,
                            sys::GraphExecUpdateResult* result) {
        required(result) = sys::graph_exec_update_success;
        write_if_given(culprit, nullptr);
        sys::GraphExecUpdateResultInfo info{};
        try {
            update_instance(instance, graph, &info);
        } catch (const Refusal&) {
            *result = info.result;
            write_if_given(culprit, info.errorNode);
            throw;
        }
    };

    cu.GraphExecNodeSetParams = set;
    cu.GraphExecKernelNodeSetParams = set_typed;
    cu.GraphExecKernelNodeSetParams_v2 = set_typed;
    cu.GraphExecHostNodeSetParams = set_typed;
    cu.GraphExecMemcpyNodeSetParams = set_typed;
    cu.GraphExecMemsetNodeSetParams = set_typed;
    cu.GraphExecBatchMemOpNodeSetParams = set_typed;
    cu.GraphExecEventRecordNodeSetEvent = set_event<sys::graph_node_type_event_record>;
    cu.GraphExecEventWaitNodeSetEvent = set_event<sys::graph_node_type_wait_event>;
    cu.GraphExecChildGraphNodeSetParams = [](sys::GraphExec instance, sys::GraphNode node, sys::Graph child) {
        sys::GraphNodeParams params = child_params(child);
        set(instance, node, &params);
    };
    cu.GraphNodeSetEnabled = [](sys::GraphExec instance, sys::GraphNode node, unsigned is_enabled) {
        switchable_step(instance, node).is_enabled = is_enabled != 0;
    };
    cu.GraphNodeGetEnabled = [](sys::GraphExec instance, sys::GraphNode node, unsigned* is_enabled) {
        required(is_enabled) = switchable_step(instance, node).is_enabled;
    };
}

} // namespace

void model_instances(Model& cu) {
    model_changes(cu);

    cu.GraphInstantiateWithFlags = instantiate;
    cu.GraphInstantiate = cu.GraphInstantiate_v2 = [](sys::GraphExec* out, sys::Graph graph, sys::GraphNode*, char*,
                                                      std::size_t) { instantiate(out, graph, 0); };
    cu.GraphInstantiateWithParams = instantiate_with_params;
    cu.GraphExecGetFlags = [](sys::GraphExec instance, std::uint64_t* flags) {
        required(flags) = get_instance(instance)->flags;
    };
    cu.GraphExecGetId = [](sys::GraphExec instance, unsigned* id) {
        required(id) = static_cast<unsigned>(get_instance(instance)->id);
    };
    cu.GraphExecDestroy = [](sys::GraphExec instance) { destroy(*get_instance(instance)); };
    cu.GraphUpload = [](sys::GraphExec which, sys::Stream stream) {
        const auto instance = get_instance(which);
        forbid_on_captured(*get_stream(stream));
        upload(*instance->executable);
    };
    cu.GraphLaunch = launch_instance;
}

} // namespace latecu::emulator
