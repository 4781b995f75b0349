// A plugin with a runtime of its own: a second copy of latecu's, or NVIDIA's.
namespace {

__device__ int calls;

__global__ void count_call(int* word) {
    *word += ++calls;
}

} // namespace

/// Adds to a word, on the caller's stream, how often it has been called since it was loaded.
extern "C" [[gnu::visibility("default")]] cudaError_t add_calls(int* word, cudaStream_t stream) {
    count_call<<<1, 1, 0, stream>>>(word);
    return cudaGetLastError();
}
