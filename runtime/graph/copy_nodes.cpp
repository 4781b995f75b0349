// The nodes of graphs that copy and fill. The driver must be told their context, which is the current one.
#include "runtime/copy/description.hpp"
#include "runtime/core/start.hpp"

namespace latecu::runtime {
namespace {

void add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
         const sys::Memcpy3d& copy) {
    call(&Driver::GraphAddMemcpyNode, node, graph, after, count, &copy, current_context());
}

void set(cudaGraphNode_t node, const sys::Memcpy3d& copy) {
    call(&Driver::GraphMemcpyNodeSetParams, node, &copy);
}

void update(cudaGraphExec_t executable, cudaGraphNode_t node, const sys::Memcpy3d& copy) {
    call(&Driver::GraphExecMemcpyNodeSetParams, executable, node, &copy, current_context());
}

} // namespace

void cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                            const cudaMemcpy3DParms* copy) {
    add(node, graph, after, count, describe_copy(required(copy)));
}

void cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                              void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    add(node, graph, after, count, describe_copy(LinearCopy{to, from, bytes, kind}));
}

void cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind) {
    add(node, graph, after, count, describe_copy(LinearCopy::to_symbol(symbol, from, bytes, offset, kind)));
}

void cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind) {
    add(node, graph, after, count, describe_copy(LinearCopy::from_symbol(to, symbol, bytes, offset, kind)));
}

void cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
    set(node, describe_copy(required(copy)));
}

void cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                    cudaMemcpyKind kind) {
    set(node, describe_copy(LinearCopy{to, from, bytes, kind}));
}

void cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* from, size_t bytes,
                                          size_t offset, cudaMemcpyKind kind) {
    set(node, describe_copy(LinearCopy::to_symbol(symbol, from, bytes, offset, kind)));
}

void cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol, size_t bytes,
                                            size_t offset, cudaMemcpyKind kind) {
    set(node, describe_copy(LinearCopy::from_symbol(to, symbol, bytes, offset, kind)));
}

void cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, const cudaMemcpy3DParms* copy) {
    update(executable, node, describe_copy(required(copy)));
}

void cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to, const void* from,
                                        size_t bytes, cudaMemcpyKind kind) {
    update(executable, node, describe_copy(LinearCopy{to, from, bytes, kind}));
}

void cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, const void* symbol,
                                              const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    update(executable, node, describe_copy(LinearCopy::to_symbol(symbol, from, bytes, offset, kind)));
}

void cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                                const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    update(executable, node, describe_copy(LinearCopy::from_symbol(to, symbol, bytes, offset, kind)));
}

void cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
    sys::Memcpy3d found{};
    call(&Driver::GraphMemcpyNodeGetParams, node, &found);
    required(copy) = parameters_of(found);
}

void cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                            const cudaMemsetParams* fill) {
    call(&Driver::GraphAddMemsetNode, node, graph, after, count, fill, current_context());
}

void cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, const cudaMemsetParams* fill) {
    call(&Driver::GraphExecMemsetNodeSetParams, executable, node, fill, current_context());
}

} // namespace latecu::runtime
