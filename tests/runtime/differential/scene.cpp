#include "scene.hpp"

#include "kernels.hpp"

#include <latecu/driver.hpp>

#include <map>

namespace differential {
namespace {

struct QuestionsGraph {
    cudaGraph_t graph = nullptr;
    std::map<cudaGraphNodeType, cudaGraphNode_t> nodes;
    cudaGraphExec_t executable = nullptr;
} current;

void* allocated_by(cudaGraphNode_t allocation) {
    cudaMemAllocNodeParams parameters{};
    must(cudaGraphMemAllocNodeGetParams(allocation, &parameters));
    return parameters.dptr;
}

cudaGraph_t graph_with_empty_node() {
    const cudaGraph_t child = new_graph();
    make(cudaGraphAddEmptyNode, child, nullptr, 0);
    return child;
}

cudaGraphNode_t add_node(cudaGraphNodeType type) {
    const auto add = [](auto function, auto argument) { return make(function, graph(), nullptr, 0, argument); };
    switch (type) {
    case cudaGraphNodeTypeKernel:
        return add(cudaGraphAddKernelNode, kept(kernel_node()));
    case cudaGraphNodeTypeMemcpy:
        return make(cudaGraphAddMemcpyNode1D, graph(), nullptr, 0, device_memory(), other_device_memory(), 4,
                    cudaMemcpyDeviceToDevice);
    case cudaGraphNodeTypeMemset:
        return add(cudaGraphAddMemsetNode, kept(fill_node()));
    case cudaGraphNodeTypeHost:
        return add(cudaGraphAddHostNode, kept<cudaHostNodeParams>({do_nothing}));
    case cudaGraphNodeTypeGraph:
        return add(cudaGraphAddChildGraphNode, graph_with_empty_node());
    case cudaGraphNodeTypeWaitEvent:
        return add(cudaGraphAddEventWaitNode, event());
    case cudaGraphNodeTypeEventRecord:
        return add(cudaGraphAddEventRecordNode, new_event());
    case cudaGraphNodeTypeMemAlloc:
        return add(cudaGraphAddMemAllocNode, kept<cudaMemAllocNodeParams>({pool_properties, nullptr, 0, 256}));
    case cudaGraphNodeTypeMemFree: {
        const cudaGraphNode_t allocation = node(cudaGraphNodeTypeMemAlloc);
        return make(cudaGraphAddMemFreeNode, graph(), &allocation, 1, allocated_by(allocation));
    }
    default:
        return make(cudaGraphAddEmptyNode, graph(), nullptr, 0);
    }
}

char* zeroed(char* memory) {
    must(cudaMemset(memory, 0, memory_bytes));
    must(cudaDeviceSynchronize());
    return memory;
}

} // namespace

void must(cudaError_t code) {
    if (code != cudaSuccess)
        throw SceneFailed{code};
}

bool clear_scene() try {
    current = {};
    for (const cudaStream_t each : {stream(), cudaStreamPerThread})
        if (auto status = cudaStreamCaptureStatusNone; cudaStreamIsCapturing(each, &status), status != 0)
            cudaStreamEndCapture(each, unread);
    cudaThreadExchangeStreamCaptureMode(kept(cudaStreamCaptureModeGlobal));
    must(cudaDeviceSynchronize());
    cudaGetLastError();
    return true;
} catch (const SceneFailed&) {
    return false;
}

CUctx_st* current_context() {
    CUctx_st* context = nullptr;
    latecu::driver().CtxGetCurrent(&context);
    return context;
}

char* device_memory() {
    static char* const memory = zeroed(new_device_memory(memory_bytes));
    return memory;
}

char* other_device_memory() {
    static char* const memory = zeroed(new_device_memory(memory_bytes));
    return memory;
}

char* pageable_memory() {
    static char* const memory = new_pages();
    return memory;
}

char* pinned_memory() {
    static void* const memory = std::memset(make(cudaMallocHost, memory_bytes), 0, memory_bytes);
    return static_cast<char*>(memory);
}

char* managed_memory() {
    static void* const memory = make(cudaMallocManaged, memory_bytes, cudaMemAttachGlobal);
    return static_cast<char*>(memory);
}

char* new_device_memory(std::size_t bytes) {
    return static_cast<char*>(make(cudaMalloc, bytes));
}

char* new_pages() {
    return static_cast<char*>(std::memset(std::aligned_alloc(memory_bytes, memory_bytes), 0, memory_bytes));
}

int read_word(const void* address) {
    int word = 0;
    must(cudaDeviceSynchronize());
    must(cudaMemcpy(&word, address, sizeof word, cudaMemcpyDefault));
    return word;
}

cudaMemPool_t pool() {
    static const cudaMemPool_t made = make(cudaMemPoolCreate, &pool_properties);
    return made;
}

cudaStream_t stream() {
    static const cudaStream_t made = new_stream();
    return made;
}

cudaStream_t new_stream() {
    return make(cudaStreamCreateWithFlags, cudaStreamNonBlocking);
}

cudaStream_t capturing_stream() {
    must(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed));
    return stream();
}

cudaEvent_t new_event(unsigned flags) {
    return make(cudaEventCreateWithFlags, flags);
}

cudaEvent_t event() {
    static const cudaEvent_t made = [] {
        const cudaEvent_t recorded = new_event();
        must(cudaEventRecord(recorded, new_stream()));
        must(cudaEventSynchronize(recorded));
        return recorded;
    }();
    return made;
}

cudaArray_t array() {
    static const cudaArray_t made = new_array(word_texel, {32, 8, 0}, cudaArraySurfaceLoadStore);
    return made;
}

cudaArray_t other_array() {
    static const cudaArray_t made = new_array();
    return made;
}

cudaArray_t new_array(cudaChannelFormatDesc texel, cudaExtent extent, unsigned flags) {
    return make(cudaMalloc3DArray, &texel, extent, flags);
}

void** store_arguments(int value) {
    return new void* [2] { kept(device_memory()), kept(value) };
}

void do_nothing(void*) {}

std::size_t node_count(cudaGraph_t graph) {
    std::size_t count = 0;
    must(cudaGraphGetNodes(graph, nullptr, &count));
    return count;
}

cudaGraph_t graph() {
    return current.graph != nullptr ? current.graph : current.graph = new_graph();
}

cudaGraphNode_t node(cudaGraphNodeType type) {
    cudaGraphNode_t& found = current.nodes[type];
    return found != nullptr ? found : found = add_node(type);
}

cudaGraphExec_t executable(cudaGraphNodeType type) {
    node(type);
    if (current.executable == nullptr)
        current.executable = make(cudaGraphInstantiate, graph(), 0);
    return current.executable;
}

cudaGraph_t new_graph() {
    return make(cudaGraphCreate, 0);
}

cudaKernelNodeParams kernel_node(int value) {
    return {const_cast<void*>(store), 1, 1, 0, store_arguments(value), nullptr};
}

cudaMemcpy3DParms copy_3d() {
    return {.srcPtr = {other_device_memory(), pitch, 64, 4},
            .dstPtr = {device_memory(), pitch, 64, 4},
            .extent = {64, 4, 2},
            .kind = cudaMemcpyDeviceToDevice};
}

cudaMemsetParams fill_node() {
    return {device_memory(), pitch, 5, 4, 8, 1};
}

} // namespace differential
