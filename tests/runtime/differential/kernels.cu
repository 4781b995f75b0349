#include "kernels.hpp"

__device__ int device_words[16];
__constant__ int constant_words[16];
__managed__ int managed_word;

extern "C" __global__ void store_sum(int* where, int value) {
    *where = value + device_words[0] + constant_words[0] + managed_word;
}

namespace differential {

const void* const store = reinterpret_cast<const void*>(store_sum);
const void* const device_variable = device_words;
const void* const constant_variable = constant_words;

void launch_store(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream, void* where, int value) {
    store_sum<<<grid, block, shared_bytes, stream>>>(static_cast<int*>(where), value);
}

int& managed_variable() {
    return managed_word;
}

} // namespace differential
