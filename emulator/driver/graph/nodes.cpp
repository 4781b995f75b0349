// The driver's functions that add a node of each type to a graph, and get and set its parameters.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/conditions.hpp"
#include "emulator/driver/graph/node_work.hpp"
#include "emulator/driver/kernel/launches.hpp"

namespace latecu::emulator {
namespace {

void add_bodies(Node& node) {
    const Conditional& conditional = node.work.params_as<Conditional>();
    conditional.condition->node = node.id;
    node.graph().set_outwards(&Graph::has_conditions);
    for (unsigned body = 0; body < conditional.given.size; ++body)
        nest(*create<Graph>(nullptr, Owner::driver), node, Graph::Role::conditional_body);
}

void add_v2(sys::GraphNode* out, sys::Graph which, const sys::GraphNode* after, const sys::GraphEdgeData* data,
            std::size_t count, sys::GraphNodeParams* params) {
    auto& result = required(out);
    const auto graph = get_graph(which);
    const Edges dependencies = edges_from(*graph, after, data, count);
    Work work = work_of(required(params), {});
    check_edges(dependencies, work.type); // Nothing may be refused once a child has been cloned.
    // It is cloned before the node is added, since the child may be a graph that contains this one.
    const auto child = work.type == sys::graph_node_type_graph ? take_child(params->graph, *graph) : nullptr;
    const auto node = add_node(*graph, std::move(work), dependencies);
    if (child) {
        nest(*child, *node, Graph::Role::child);
    } else if (params->type == sys::graph_node_type_conditional) {
        add_bodies(*node);
        params->conditional.phGraph_out = node->subgraphs.data();
    } else if (params->type == sys::graph_node_type_mem_alloc) {
        params->alloc.dptr = params_of(*node).alloc.dptr;
    }
    result = handle(*node);
}

void add(sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count,
         sys::GraphNodeParams params) {
    add_v2(out, graph, after, nullptr, count, &params);
}

// Copies and fills may name a context as well, which changes nothing here.
template <class Params, class... MaybeContext>
void add_typed(sys::GraphNode* out, sys::Graph which, const sys::GraphNode* after, std::size_t count,
               const Params* params, MaybeContext... context) {
    auto& result = required(out);
    ((context ? get_context(context) : current_context()), ...);
    const auto graph = get_graph(which);
    result = handle(*add_node(*graph, work_of(required(params), {}), edges_from(*graph, after, nullptr, count)));
}

template <sys::GraphNodeType Type>
void add_event_node(sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count,
                    sys::Event event) {
    add(out, graph, after, count, event_params(Type, event));
}

void add_allocation_node(sys::GraphNode* out, sys::Graph graph, const sys::GraphNode* after, std::size_t count,
                         sys::MemAllocNodeParams* given) {
    sys::GraphNodeParams params = blank_params(sys::graph_node_type_mem_alloc);
    params.alloc = {required(given).poolProps, given->accessDescs, given->accessDescCount, given->bytesize};
    add_v2(out, graph, after, nullptr, count, &params);
    given->dptr = params.alloc.dptr;
}

template <class Params>
void set_typed(sys::GraphNode node, const Params* params) {
    Work& work = get_node(node)->work;
    work = replacement_for(work, required(params));
}

void set(sys::GraphNode which, sys::GraphNodeParams* params) {
    set_typed(which, params);
    if (params->type != sys::graph_node_type_graph)
        return;
    const auto node = get_node(which);
    const auto former = get_graph(node->subgraphs.front()), child = take_child(params->graph, node->graph());
    node->subgraphs.clear();
    destroy(*former);
    nest(*child, *node, Graph::Role::child);
}

template <sys::GraphNodeType Type>
void set_event(sys::GraphNode node, sys::Event event) {
    const sys::GraphNodeParams params = event_params(Type, event);
    set_typed(node, &params);
}

sys::GraphNodeParams params_if(sys::GraphNodeType type, sys::GraphNode which) {
    const auto node = get_node(which);
    require(node->work.type == type, "the node is of another type");
    return params_of(*node);
}

template <class Params>
void get_typed(sys::GraphNode node, Params* out) {
    required(out) = get_node(node)->work.params_as<Params>();
}

template <class Params>
void get_kernel(sys::GraphNode node, Params* out) {
    const sys::KernelNodeParams_v3 k = params_if(sys::graph_node_type_kernel, node).kernel;
    required(out) = {k.func,      k.gridDimX,  k.gridDimY,       k.gridDimZ,    k.blockDimX,
                     k.blockDimY, k.blockDimZ, k.sharedMemBytes, k.kernelParams};
    if constexpr (std::is_same_v<Params, sys::KernelNodeParams_v2>)
        out->kern = k.kern, out->ctx = k.ctx;
}

const Launch& launch_of(sys::GraphNode node) {
    require(get_node(node)->work.launch != nullptr, "the node is not a kernel");
    return *get_node(node)->work.launch;
}

// Refuses the attributes that only a launch on a stream has.
sys::LaunchAttributeValue default_attribute(const Launch& launch, sys::LaunchAttributeID id) {
    sys::LaunchAttributeValue value{};
    switch (id) {
    case sys::launch_attribute_cooperative:
        value.cooperative = launch.cooperative;
        return value;
    case sys::launch_attribute_mem_sync_domain_map:
        value.memSyncDomainMap = {0, 1};
        return value;
    case sys::launch_attribute_access_policy_window:
    case sys::launch_attribute_cluster_dimension:
    case sys::launch_attribute_cluster_scheduling_policy_preference:
    case sys::launch_attribute_priority:
    case sys::launch_attribute_mem_sync_domain:
    case sys::launch_attribute_device_updatable_kernel_node:
    case sys::launch_attribute_preferred_shared_memory_carveout:
        return value;
    default:
        refuse(sys::error_invalid_value, "a kernel's node has no such attribute");
    }
}

void model_kernel_attributes(Model& cu) {
    cu.GraphKernelNodeGetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        sys::LaunchAttributeValue* value) {
        const Launch& launch = launch_of(node);
        required(value) = default_attribute(launch, id);
        if (const auto found = launch.attributes.find(id); found != launch.attributes.end())
            *value = found->second;
    };
    cu.GraphKernelNodeSetAttribute = [](sys::GraphNode node, sys::LaunchAttributeID id,
                                        const sys::LaunchAttributeValue* value) {
        Launch changed = launch_of(node);
        if (id != sys::launch_attribute_nvlink_util_centric_scheduling) // A GPU takes that one, but does not give it.
            default_attribute(changed, id);
        apply_attribute(changed, id, required(value));
        get_node(node)->work = launch_work(changed, nullptr);
    };
    cu.GraphKernelNodeCopyAttributes = [](sys::GraphNode to, sys::GraphNode from) {
        Launch changed = launch_of(to);
        const Launch& source = launch_of(from);
        changed.attributes = source.attributes;
        changed.cooperative = source.cooperative;
        changed.cluster = source.cluster;
        get_node(to)->work = launch_work(changed, nullptr);
    };
}

void model_additions(Model& cu) {
    using sys::Graph, sys::GraphNode, std::size_t;
    cu.GraphAddNode_v2 = add_v2;
    cu.GraphAddNode = [](GraphNode* out, Graph graph, const GraphNode* after, size_t count,
                         sys::GraphNodeParams* params) { add_v2(out, graph, after, nullptr, count, params); };
    cu.GraphAddKernelNode = add_typed;
    cu.GraphAddKernelNode_v2 = add_typed;
    cu.GraphAddHostNode = add_typed;
    cu.GraphAddMemcpyNode = add_typed;
    cu.GraphAddMemsetNode = add_typed;
    cu.GraphAddBatchMemOpNode = add_typed;
    cu.GraphAddEventRecordNode = add_event_node<sys::graph_node_type_event_record>;
    cu.GraphAddEventWaitNode = add_event_node<sys::graph_node_type_wait_event>;
    cu.GraphAddMemAllocNode = add_allocation_node;
    cu.GraphAddMemFreeNode = [](GraphNode* out, Graph graph, const GraphNode* after, size_t count,
                                sys::Deviceptr address) {
        sys::GraphNodeParams params = blank_params(sys::graph_node_type_mem_free);
        params.free.dptr = address;
        add(out, graph, after, count, params);
    };
    cu.GraphAddEmptyNode = [](GraphNode* out, Graph graph, const GraphNode* after, size_t count) {
        add(out, graph, after, count, blank_params(sys::graph_node_type_empty));
    };
    cu.GraphAddChildGraphNode = [](GraphNode* out, Graph graph, const GraphNode* after, size_t count, Graph child) {
        add(out, graph, after, count, child_params(child));
    };
}

void model_getters(Model& cu) {
    using sys::GraphNode;
    cu.GraphNodeGetType = [](GraphNode node, sys::GraphNodeType* type) { required(type) = get_node(node)->work.type; };
    cu.GraphNodeGetParams = [](GraphNode node, sys::GraphNodeParams* out) {
        required(out) = params_of(*get_node(node));
    };
    cu.GraphKernelNodeGetParams = get_kernel;
    cu.GraphKernelNodeGetParams_v2 = get_kernel;
    cu.GraphMemcpyNodeGetParams = get_typed;
    cu.GraphMemsetNodeGetParams = get_typed;
    cu.GraphHostNodeGetParams = get_typed;
    cu.GraphChildGraphNodeGetGraph = [](GraphNode node, sys::Graph* out) {
        required(out) = params_if(sys::graph_node_type_graph, node).graph.graph;
    };
    cu.GraphEventRecordNodeGetEvent = [](GraphNode node, sys::Event* out) {
        required(out) = params_if(sys::graph_node_type_event_record, node).eventRecord.event;
    };
    cu.GraphEventWaitNodeGetEvent = [](GraphNode node, sys::Event* out) {
        required(out) = params_if(sys::graph_node_type_wait_event, node).eventWait.event;
    };
    cu.GraphMemAllocNodeGetParams = [](GraphNode node, sys::MemAllocNodeParams* out) {
        const sys::MemAllocNodeParams_v2 memory = params_if(sys::graph_node_type_mem_alloc, node).alloc;
        required(out) = {memory.poolProps, memory.accessDescs, memory.accessDescCount, memory.bytesize, memory.dptr};
    };
    cu.GraphMemFreeNodeGetParams = [](GraphNode node, sys::Deviceptr* out) {
        required(out) = params_if(sys::graph_node_type_mem_free, node).free.dptr;
    };
    cu.GraphBatchMemOpNodeGetParams = [](GraphNode node, sys::BatchMemOpNodeParams* out) {
        const sys::BatchMemOpNodeParams_v2 batch = params_if(sys::graph_node_type_batch_mem_op, node).memOp;
        required(out) = {batch.ctx, batch.count, batch.paramArray, batch.flags};
    };
}

} // namespace

void model_nodes(Model& cu) {
    model_additions(cu);
    model_getters(cu);
    model_kernel_attributes(cu);

    cu.GraphNodeSetParams = set;
    cu.GraphKernelNodeSetParams = set_typed;
    cu.GraphKernelNodeSetParams_v2 = set_typed;
    cu.GraphHostNodeSetParams = set_typed;
    cu.GraphMemcpyNodeSetParams = set_typed;
    cu.GraphMemsetNodeSetParams = set_typed;
    cu.GraphBatchMemOpNodeSetParams = set_typed;
    cu.GraphEventRecordNodeSetEvent = set_event<sys::graph_node_type_event_record>;
    cu.GraphEventWaitNodeSetEvent = set_event<sys::graph_node_type_wait_event>;
}

} // namespace latecu::emulator
