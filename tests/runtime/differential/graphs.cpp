// Graphs: every type of node, their edges, instantiation and updates.
#include "kernels.hpp"
#include "trials.hpp"

namespace differential {
namespace {

constexpr cudaGraphNodeType kernel = cudaGraphNodeTypeKernel, copy = cudaGraphNodeTypeMemcpy,
                            fill = cudaGraphNodeTypeMemset, host = cudaGraphNodeTypeHost,
                            child = cudaGraphNodeTypeGraph, empty = cudaGraphNodeTypeEmpty,
                            wait = cudaGraphNodeTypeWaitEvent, record = cudaGraphNodeTypeEventRecord,
                            allocation = cudaGraphNodeTypeMemAlloc;
constexpr cudaMemcpyKind across = cudaMemcpyDeviceToDevice;

#if CUDART_VERSION < 13000
constexpr auto add_any_node = cudaGraphAddNode_v2;
constexpr auto add_edges = cudaGraphAddDependencies_v2;
#else
constexpr auto add_any_node = cudaGraphAddNode;
constexpr auto add_edges = cudaGraphAddDependencies;
#endif

cudaGraphNode_t* list(cudaGraphNodeType type = empty) {
    return kept(node(type));
}

std::size_t* one() {
    return kept<std::size_t>(1);
}

/// The question's graph, with an edge from its empty node to its host node.
cudaGraph_t joined_graph() {
    must(add_edges(graph(), list(empty), list(host), nullptr, 1));
    return graph();
}

cudaGraph_t graph_with(cudaGraphNodeType type) {
    node(type);
    return graph();
}

cudaGraph_t child_graph() {
    cudaGraph_t inner = nullptr;
    must(cudaGraphChildGraphNodeGetGraph(node(child), &inner));
    return make(cudaGraphClone, inner);
}

void* graph_memory() {
    cudaMemAllocNodeParams parameters{};
    must(cudaGraphMemAllocNodeGetParams(node(allocation), &parameters));
    return parameters.dptr;
}

cudaUserObject_t new_user_object() {
    return make(cudaUserObjectCreate, pageable_memory(), do_nothing, 2, cudaUserObjectNoDestructorSync);
}

cudaUserObject_t retained_user_object() {
    const cudaUserObject_t object = new_user_object();
    must(cudaGraphRetainUserObject(graph(), object, 1, 0));
    return object;
}

cudaGraphNodeParams* any_node(cudaGraphNodeType type, int value = 7) {
    cudaGraphNodeParams* const parameters = unread;
    parameters->type = type;
    if (type == kernel) {
        parameters->kernel.func = const_cast<void*>(store);
        parameters->kernel.gridDim = parameters->kernel.blockDim = 1;
        parameters->kernel.kernelParams = store_arguments(value);
    } else if (type == copy) {
        parameters->memcpy.copyParams = copy_3d();
    } else if (type == fill) {
        parameters->memset = {device_memory(), pitch, static_cast<unsigned>(value), 4, 8, 1};
    } else if (type == host) {
        parameters->host.fn = do_nothing;
    } else if (type == allocation) {
        parameters->alloc = {pool_properties, nullptr, 0, 256};
    }
    return parameters;
}

int run_and_read(cudaGraphExec_t runnable) {
    must(cudaGraphLaunch(runnable, stream()));
    return read_word(device_memory());
}

void describe(Answer& answer, const cudaKernelNodeParams& launch) {
    answer << (launch.func == store                        ? "the stub"
               : launch.func == make(cudaGetKernel, store) ? "the kernel"
                                                           : "other")
           << launch.gridDim.x << launch.blockDim.z << *static_cast<int*>(launch.kernelParams[1]);
}

void ask_for_kernel_nodes(Answer& answer) {
    cudaKernelNodeParams found{};
    answer << cudaGraphKernelNodeGetParams(node(kernel), &found);
    describe(answer, found);
    answer << run_and_read(executable())
           << cudaGraphExecKernelNodeSetParams(executable(), node(kernel), kept(kernel_node(8)))
           << run_and_read(executable()) << cudaGraphExecNodeSetParams(executable(), node(kernel), any_node(kernel, 9))
           << run_and_read(executable());
}

/// What programs do to change a captured launch: read its node, edit it, and write it back.
void ask_for_captured_kernel(Answer& answer) {
    char* const where = device_memory();
    launch_store(2, 1, 0, capturing_stream(), where, 11);
    cudaGraph_t captured = nullptr;
    cudaGraphNode_t launch = nullptr;
    cudaKernelNodeParams found{};
    answer << cudaStreamEndCapture(stream(), &captured) << cudaGraphGetNodes(captured, &launch, one())
           << cudaGraphKernelNodeGetParams(launch, &found);
    describe(answer, found);
    found.kernelParams = store_arguments(12);
    answer << cudaGraphKernelNodeSetParams(launch, &found) << run_and_read(make(cudaGraphInstantiate, captured, 0));
}

void describe_copy_node(Answer& answer, cudaGraphNode_t which) {
    cudaMemcpy3DParms found;
    std::memset(&found, 1, sizeof found);
    must(cudaGraphMemcpyNodeGetParams(which, &found));
    answer << found.kind << found.extent.width << found.extent.height << found.extent.depth << found.srcPos.x
           << found.dstPos.x << (found.dstArray != nullptr);
    for (const cudaPitchedPtr& side : {found.srcPtr, found.dstPtr})
        answer << (side.ptr != nullptr) << side.pitch << side.xsize << side.ysize;
}

void ask_for_conditional_node(Answer& answer) {
    for (const unsigned condition : {0U, 1U}) {
        const cudaGraph_t outer = new_graph();
        cudaGraphNodeParams* const parameters = any_node(cudaGraphNodeTypeConditional);
        parameters->conditional.handle =
            make(cudaGraphConditionalHandleCreate, outer, condition, cudaGraphCondAssignDefault);
        parameters->conditional.size = 1;
        make(add_any_node, outer, nullptr, nullptr, 0, parameters);
        make(add_any_node, parameters->conditional.phGraph_out[0], nullptr, nullptr, 0, any_node(kernel, 21));
        must(cudaMemsetAsync(device_memory(), 0, 4, stream()));
        answer << run_and_read(make(cudaGraphInstantiate, outer, 0));
    }
}

} // namespace

void add_node_questions(Questions& questions) {
    ASK(cudaGraphAddEmptyNode, unread, graph(), list(), Count{1});
    ASK(cudaGraphAddKernelNode, unread, graph(), list(), Count{1}, kept(kernel_node()));
    ASK(cudaGraphKernelNodeGetParams, node(kernel), unread);
    ASK(cudaGraphKernelNodeSetParams, node(kernel), kept(kernel_node()));
    ASK(cudaGraphExecKernelNodeSetParams, executable(), node(kernel), kept(kernel_node()));
    ASK(cudaGraphKernelNodeGetAttribute, node(kernel), cudaLaunchAttributePriority, unread);
    ASK(cudaGraphKernelNodeSetAttribute, node(kernel), cudaLaunchAttributePriority, unread);
    ASK(cudaGraphKernelNodeCopyAttributes, node(kernel),
        make(cudaGraphAddKernelNode, graph(), nullptr, 0, kept(kernel_node())));

    ASK(cudaGraphAddMemcpyNode, unread, graph(), list(), Count{1}, kept(copy_3d()));
    ASK(cudaGraphAddMemcpyNode1D, unread, graph(), list(), Count{1}, device_memory(), other_device_memory(), 4, across);
    ASK(cudaGraphAddMemcpyNodeToSymbol, unread, graph(), list(), Count{1}, device_variable, device_memory(), 4, 4,
        across);
    ASK(cudaGraphAddMemcpyNodeFromSymbol, unread, graph(), list(), Count{1}, device_memory(), device_variable, 4, 4,
        across);
    ASK(cudaGraphMemcpyNodeGetParams, node(copy), unread);
    ASK(cudaGraphMemcpyNodeSetParams, node(copy), kept(copy_3d()));
    ASK(cudaGraphMemcpyNodeSetParams1D, node(copy), device_memory(), other_device_memory(), 4, across);
    ASK(cudaGraphMemcpyNodeSetParamsToSymbol, node(copy), device_variable, device_memory(), 4, 4, across);
    ASK(cudaGraphMemcpyNodeSetParamsFromSymbol, node(copy), device_memory(), device_variable, 4, 4, across);
    ASK(cudaGraphExecMemcpyNodeSetParams, executable(copy), node(copy), [] {
        cudaMemcpy3DParms* const row = kept(copy_3d());
        row->extent = {64, 1, 1};
        return row;
    }());
    ASK(cudaGraphExecMemcpyNodeSetParams1D, executable(copy), node(copy), device_memory(), other_device_memory(), 4,
        across);
    ASK(cudaGraphExecMemcpyNodeSetParamsToSymbol, executable(copy), node(copy), device_variable, device_memory(), 4, 4,
        across);
    ASK(cudaGraphExecMemcpyNodeSetParamsFromSymbol, executable(copy), node(copy), device_memory(), device_variable, 4,
        4, across);

    ASK(cudaGraphAddMemsetNode, unread, graph(), list(), Count{1}, kept(fill_node()));
    ASK(cudaGraphMemsetNodeGetParams, node(fill), unread);
    ASK(cudaGraphMemsetNodeSetParams, node(fill), kept(fill_node()));
    ASK(cudaGraphExecMemsetNodeSetParams, executable(fill), node(fill), kept(fill_node()));

    static constexpr cudaHostNodeParams host_call{do_nothing};
    ASK(cudaGraphAddHostNode, unread, graph(), list(), Count{1}, &host_call);
    ASK(cudaGraphHostNodeGetParams, node(host), unread);
    ASK(cudaGraphHostNodeSetParams, node(host), &host_call);
    ASK(cudaGraphExecHostNodeSetParams, executable(host), node(host), &host_call);

    ASK(cudaGraphAddChildGraphNode, unread, graph(), list(), Count{1}, child_graph());
    ASK(cudaGraphChildGraphNodeGetGraph, node(child), unread);
    ASK(cudaGraphExecChildGraphNodeSetParams, executable(child), node(child), child_graph());

    ASK(cudaGraphAddEventRecordNode, unread, graph(), list(), Count{1}, new_event());
    ASK(cudaGraphEventRecordNodeGetEvent, node(record), unread);
    ASK(cudaGraphEventRecordNodeSetEvent, node(record), new_event());
    ASK(cudaGraphExecEventRecordNodeSetEvent, executable(record), node(record), new_event());
    ASK(cudaGraphAddEventWaitNode, unread, graph(), list(), Count{1}, event());
    ASK(cudaGraphEventWaitNodeGetEvent, node(wait), unread);
    ASK(cudaGraphEventWaitNodeSetEvent, node(wait), event());
    ASK(cudaGraphExecEventWaitNodeSetEvent, executable(wait), node(wait), event());

    ASK(cudaGraphAddMemAllocNode, unread, graph(), list(), Count{1},
        kept<cudaMemAllocNodeParams>({pool_properties, nullptr, 0, 256}));
    ASK(cudaGraphMemAllocNodeGetParams, node(allocation), unread);
    ASK(cudaGraphAddMemFreeNode, unread, graph(), list(allocation), Count{1}, graph_memory());
    ASK(cudaGraphMemFreeNodeGetParams, node(cudaGraphNodeTypeMemFree), unread);
    ASK(cudaDeviceGetGraphMemAttribute, 0, cudaGraphMemAttrUsedMemCurrent, unread);
    ASK(cudaDeviceSetGraphMemAttribute, 0, cudaGraphMemAttrUsedMemHigh, unread);
    ASK(cudaDeviceGraphMemTrim, 0);

    ASK(cudaGraphConditionalHandleCreate, unread, graph(), 1, cudaGraphCondAssignDefault);
    ASK(cudaGraphNodeSetParams, node(kernel), any_node(kernel));
    ASK(cudaGraphExecNodeSetParams, executable(fill), node(fill), any_node(fill));
#if CUDART_VERSION < 13000
    ASK_ABOUT("with no edges", cudaGraphAddNode, unread, graph(), list(), Count{1}, any_node(kernel));
    ASK(cudaGraphAddNode_v2, unread, graph(), list(), unread, Count{1}, any_node(kernel));
#else
    ASK(cudaGraphAddNode, unread, graph(), list(), unread, Count{1}, any_node(kernel));
#endif
#if CUDART_VERSION >= 13020
    ASK(cudaGraphConditionalHandleCreate_v2, unread, graph(), make(cudaDeviceGetExecutionCtx, 0), 1, 1);
    ASK(cudaGraphNodeGetParams, node(kernel), unread);
    questions.add("nodes of any type, read back", [](Answer& answer) {
        const cudaExecutionContext_t primary = make(cudaDeviceGetExecutionCtx, 0);
        cudaGraphNodeParams* const found = unread;
        answer << cudaGraphNodeGetParams(node(kernel), found) << (found->kernel.func == store)
               << found->kernel.functionType << (found->kernel.ctx == primary)
               << cudaGraphNodeSetParams(node(kernel), found);
        answer << cudaGraphNodeGetParams(node(copy), found) << found->memcpy.copyParams.extent.width
               << found->memcpy.copyParams.kind << (found->memcpy.ctx == primary);
        answer << cudaGraphNodeGetParams(node(fill), found) << found->memset.value << (found->memset.ctx == primary);
    });
#endif

    questions.add("a kernel's node", ask_for_kernel_nodes);
    questions.add("a captured kernel's node", ask_for_captured_kernel);
    questions.add("a conditional node", ask_for_conditional_node);
    questions.add("a linear copy's node", [](Answer& answer) { describe_copy_node(answer, node(copy)); });
    questions.add("the node of a copy to an array", [](Answer& answer) {
        const cudaMemcpy3DParms to_array{.srcPos = {8},
                                         .srcPtr = {pinned_memory(), pitch, 64, 4},
                                         .dstArray = array(),
                                         .dstPos = {3},
                                         .extent = {5, 4, 1},
                                         .kind = cudaMemcpyHostToDevice};
        describe_copy_node(answer, make(cudaGraphAddMemcpyNode, graph(), nullptr, 0, &to_array));
    });
    questions.add("nodes of any type", [](Answer& answer) {
        for (const cudaGraphNodeType type : {copy, fill, host, empty, allocation, cudaGraphNodeTypeCount})
            answer << add_any_node(unread, graph(), nullptr, nullptr, 0, any_node(type));
        cudaGraphNodeParams* const parameters = any_node(allocation);
        answer << add_any_node(unread, graph(), nullptr, nullptr, 0, parameters) << (parameters->alloc.dptr != nullptr);
    });
}

void add_graph_questions(Questions& questions) {
    add_node_questions(questions);
    ASK(cudaGraphCreate, unread, 0);
    ASK(cudaGraphDestroy, graph());
    ASK(cudaGraphClone, unread, graph());
    ASK(cudaGraphNodeFindInClone, unread, node(empty), make(cudaGraphClone, graph_with(empty)));
    ASK(cudaGraphDestroyNode, node(empty));
    ASK(cudaGraphNodeGetType, node(empty), unread);
    ASK(cudaGraphGetNodes, graph_with(empty), unread, one());
    ASK(cudaGraphGetRootNodes, graph_with(empty), unread, one());
    ASK(cudaGraphDebugDotPrint, graph_with(empty), "/dev/null", 0);
#if CUDART_VERSION < 13000
    ASK_ABOUT("with no edges", cudaGraphAddDependencies, graph(), list(), list(host), Count{1});
    ASK_ABOUT("with no edges", cudaGraphRemoveDependencies, joined_graph(), list(), list(host), Count{1});
    ASK_ABOUT("with no edges", cudaGraphGetEdges, joined_graph(), unread, unread, one());
    ASK_ABOUT("with no edges", cudaGraphNodeGetDependencies, node(empty), unread, one());
    ASK_ABOUT("with no edges", cudaGraphNodeGetDependentNodes, node(empty), unread, one());
    ASK(cudaGraphAddDependencies_v2, graph(), list(), list(host), unread, Count{1});
    ASK(cudaGraphRemoveDependencies_v2, joined_graph(), list(), list(host), unread, Count{1});
    ASK(cudaGraphGetEdges_v2, joined_graph(), unread, unread, unread, one());
    ASK(cudaGraphNodeGetDependencies_v2, node(empty), unread, unread, one());
    ASK(cudaGraphNodeGetDependentNodes_v2, node(empty), unread, unread, one());
#else
    ASK(cudaGraphAddDependencies, graph(), list(), list(host), unread, Count{1});
    ASK(cudaGraphRemoveDependencies, joined_graph(), list(), list(host), unread, Count{1});
    ASK(cudaGraphGetEdges, joined_graph(), unread, unread, unread, one());
    ASK(cudaGraphNodeGetDependencies, node(empty), unread, unread, one());
    ASK(cudaGraphNodeGetDependentNodes, node(empty), unread, unread, one());
#endif

    ASK(cudaGraphInstantiate, unread, graph_with(kernel), 0);
    ASK(cudaGraphInstantiateWithFlags, unread, graph_with(kernel), 0);
    ASK(cudaGraphInstantiateWithParams, unread, graph_with(kernel), unread);
    ASK(cudaGraphExecDestroy, executable());
    ASK(cudaGraphExecGetFlags, executable(), unread);
    ASK(cudaGraphExecUpdate, executable(), graph(), unread);
    ASK(cudaGraphNodeGetEnabled, executable(), node(kernel), unread);
    ASK(cudaGraphNodeSetEnabled, executable(), node(kernel), 1);
    ASK(cudaGraphUpload, executable(), stream());
    ASK(cudaGraphLaunch, executable(), stream());

    ASK(cudaUserObjectCreate, unread, pageable_memory(), do_nothing, 1, cudaUserObjectNoDestructorSync);
    ASK(cudaUserObjectRetain, new_user_object(), 1);
    ASK(cudaUserObjectRelease, new_user_object(), Count{1});
    ASK(cudaGraphRetainUserObject, graph(), new_user_object(), Count{1}, 0);
    ASK(cudaGraphReleaseUserObject, graph(), retained_user_object(), Count{1});
#if CUDART_VERSION >= 13010
    ASK(cudaGraphGetId, graph(), unread);
    ASK(cudaGraphExecGetId, executable(), unread);
    ASK(cudaGraphNodeGetLocalId, node(empty), unread);
    ASK(cudaGraphNodeGetToolsId, node(empty), unread);
    ASK(cudaGraphNodeGetContainingGraph, node(empty), unread);
#endif

    questions.add("an update that cannot be made", [](Answer& answer) {
        const cudaGraphExec_t runnable = executable();
        cudaGraphExecUpdateResultInfo outcome{};
        answer << cudaGraphExecUpdate(runnable, graph_with(fill), &outcome) << outcome.result;
    });
}

} // namespace differential
