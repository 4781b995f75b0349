// Kernel nodes, the functions that take a node of any type, and instantiation.
#include "runtime/copy/description.hpp"
#include "runtime/core/start.hpp"
#include "runtime/device/execution_contexts.hpp"
#include "runtime/kernel/symbols.hpp"

#include <bit>

namespace latecu::runtime {
namespace {

template <class Converted = sys::KernelNodeParams_v2, class Launch>
Converted launch_to_driver(const Launch& launch, sys::Context context) {
    const dim3 grid = launch.gridDim, block = launch.blockDim;
    return {nullptr,
            grid.x,
            grid.y,
            grid.z,
            block.x,
            block.y,
            block.z,
            launch.sharedMemBytes,
            launch.kernelParams,
            launch.extra,
            kernel_of(launch.func),
            context};
}

template <class Launch, class Found>
Launch launch_from_driver(const Found& found) {
    Launch launch{};
    launch.func = found.kern != nullptr ? twin<void*>(stub_of(found.kern)) : twin<void*>(found.func);
    launch.gridDim = {found.gridDimX, found.gridDimY, found.gridDimZ};
    launch.blockDim = {found.blockDimX, found.blockDimY, found.blockDimZ};
    launch.sharedMemBytes = found.sharedMemBytes;
    launch.kernelParams = found.kernelParams;
    launch.extra = found.extra;
    return launch;
}

/// But for the types below, the two are laid out alike.
sys::GraphNodeParams to_driver(const cudaGraphNodeParams& node) {
    auto converted = std::bit_cast<sys::GraphNodeParams>(node);
    if (node.type == cudaGraphNodeTypeKernel) {
        converted = {.type = converted.type};
        converted.kernel = launch_to_driver<sys::KernelNodeParams_v3>(node.kernel, context_of(node.kernel.ctx));
        if (node.kernel.functionType == cudaKernelFunctionTypeFunction)
            converted.kernel.func = node.kernel.cuFunc, converted.kernel.kern = nullptr;
    } else if (node.type == cudaGraphNodeTypeMemcpy) {
        converted.memcpy.copyCtx = context_of(node.memcpy.ctx);
        converted.memcpy.copyParams = describe_copy(node.memcpy.copyParams);
    } else if (node.type == cudaGraphNodeTypeMemset) {
        converted.memset.ctx = context_of(node.memset.ctx);
    } else if (node.type == cudaGraphNodeTypeConditional) {
        converted.conditional.ctx = context_of(node.conditional.ctx);
    }
    return converted;
}

cudaGraphNodeParams from_driver(const sys::GraphNodeParams& node) {
    auto converted = std::bit_cast<cudaGraphNodeParams>(node);
    if (converted.type == cudaGraphNodeTypeKernel) {
        converted.kernel = launch_from_driver<cudaKernelNodeParamsV2>(node.kernel);
        converted.kernel.ctx = execution_context_of(node.kernel.ctx);
    } else if (converted.type == cudaGraphNodeTypeMemcpy) {
        converted = {.type = converted.type};
        converted.memcpy = {.ctx = execution_context_of(node.memcpy.copyCtx),
                            .copyParams = parameters_of(node.memcpy.copyParams)};
    } else if (converted.type == cudaGraphNodeTypeMemset) {
        converted.memset.ctx = execution_context_of(node.memset.ctx);
    } else if (converted.type == cudaGraphNodeTypeConditional) {
        converted.conditional.ctx = execution_context_of(node.conditional.ctx);
    }
    return converted;
}

} // namespace

void cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                            const cudaKernelNodeParams* launch) {
    const auto converted = launch_to_driver(required(launch), current_context());
    call(&Driver::GraphAddKernelNode_v2, node, graph, after, count, &converted);
}

void cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
    const auto converted = launch_to_driver(required(launch), current_context());
    call(&Driver::GraphKernelNodeSetParams_v2, node, &converted);
}

void cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                      const cudaKernelNodeParams* launch) {
    const auto converted = launch_to_driver(required(launch), current_context());
    call(&Driver::GraphExecKernelNodeSetParams_v2, executable, node, &converted);
}

void cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* launch) {
    sys::KernelNodeParams_v2 found{};
    call(&Driver::GraphKernelNodeGetParams_v2, node, &found);
    required(launch) = launch_from_driver<cudaKernelNodeParams>(found);
}

void cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                      const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
    sys::GraphNodeParams converted = to_driver(required(parameters));
    call(&Driver::GraphAddNode_v2, node, graph, after, edges, count, &converted);
    if (parameters->type == cudaGraphNodeTypeMemAlloc)
        parameters->alloc.dptr = twin<void*>(converted.alloc.dptr);
    else if (parameters->type == cudaGraphNodeTypeConditional)
        parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
}

// CUDA 12 has it in two forms.

void cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                      cudaGraphNodeParams* parameters) {
    cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}

void cudaGraphAddNode_v2(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                         const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
    cudaGraphAddNode(node, graph, after, edges, count, parameters);
}

void cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
    sys::GraphNodeParams converted = to_driver(required(parameters));
    call(&Driver::GraphNodeSetParams, node, &converted);
}

void cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
    sys::GraphNodeParams converted = to_driver(required(parameters));
    call(&Driver::GraphExecNodeSetParams, executable, node, &converted);
}

void cudaGraphNodeGetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
    require(parameters != nullptr);
    sys::GraphNodeParams found{};
    call(&Driver::GraphNodeGetParams, node, &found);
    *parameters = from_driver(found);
}

void cudaGraphConditionalHandleCreate_v2(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                         cudaExecutionContext_t context, unsigned default_value, unsigned flags) {
    call(&Driver::GraphConditionalHandleCreate, handle, graph, context_of(context), default_value, flags);
}

void cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph, unsigned default_value,
                                      unsigned flags) {
    cudaGraphConditionalHandleCreate_v2(handle, graph, nullptr, default_value, flags);
}

void cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                    cudaGraphInstantiateParams* parameters, cudaStream_t default_stream) {
    call(default_stream != nullptr ? &Driver::GraphInstantiateWithParams_ptsz : &Driver::GraphInstantiateWithParams,
         executable, graph, parameters);
}

} // namespace latecu::runtime
