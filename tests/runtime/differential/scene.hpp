// The objects that questions use. Those with plain names are made once a process, and `new_` ones at each call.
// Nothing is freed: the process ends soon.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>

struct CUctx_st;

namespace differential {

struct SceneFailed {
    cudaError_t code;
};

/// For a call that only sets the scene, and so has to succeed.
void must(cudaError_t code);

/// Makes a call whose first parameter is its output, and returns that.
template <class T, class... Parameters, class... Arguments>
T make(cudaError_t (*function)(T*, Parameters...), Arguments... arguments) {
    T made{};
    must(function(&made, static_cast<Parameters>(arguments)...));
    return made;
}

/// Fresh zeros, as an output of any type that nobody reads.
struct Unread {
    template <class T>
    operator T*() const {
        return static_cast<T*>(std::calloc(1, 2048));
    }
};
inline constexpr Unread unread;

/// A copy that outlives the expression, for an argument that is a pointer.
template <class T>
T* kept(const T& value) {
    return new T(value);
}

/// Undoes what a question may have left for the next. Returns false if the device has faulted.
bool clear_scene();

/// The driver's current context. Asking changes nothing.
CUctx_st* current_context();

// Each kind of memory is `memory_bytes` long. Copies in two dimensions take it as rows of `pitch`.
inline constexpr std::size_t memory_bytes = 64 << 10, pitch = 512;
char* device_memory();
char* other_device_memory();
char* pageable_memory();
char* pinned_memory();
char* managed_memory();
char* new_device_memory(std::size_t bytes = 256);
/// Whole pages that are not registered.
char* new_pages();
/// Waits for the device first.
int read_word(const void* address);

inline constexpr cudaMemLocation device_0{cudaMemLocationTypeDevice, 0};
inline constexpr cudaMemPoolProps pool_properties{cudaMemAllocationTypePinned, {}, device_0};
cudaMemPool_t pool();

cudaStream_t stream();
cudaStream_t new_stream();
/// The same stream as `stream()`, once its capture has begun.
cudaStream_t capturing_stream();
cudaEvent_t new_event(unsigned flags = cudaEventDefault);
/// It has been recorded, and is complete.
cudaEvent_t event();

inline constexpr cudaChannelFormatDesc word_texel{32, 0, 0, 0, cudaChannelFormatKindUnsigned};
/// Of 32 by 8 words, which it may be written through as a surface.
cudaArray_t array();
cudaArray_t other_array();
cudaArray_t new_array(cudaChannelFormatDesc texel = word_texel, cudaExtent extent = {32, 8, 0}, unsigned flags = 0);

/// The arguments with which `store` puts `value` at the start of device_memory().
void** store_arguments(int value = 7);
void do_nothing(void*);

std::size_t node_count(cudaGraph_t graph);

/// The question's own graph, which is empty at first.
cudaGraph_t graph();
/// Its node of a type, added at the first call.
cudaGraphNode_t node(cudaGraphNodeType type);
/// It is instantiated once it has that node.
cudaGraphExec_t executable(cudaGraphNodeType type = cudaGraphNodeTypeKernel);
cudaGraph_t new_graph();

cudaKernelNodeParams kernel_node(int value = 7);
cudaMemcpy3DParms copy_3d();
cudaMemsetParams fill_node();

} // namespace differential
