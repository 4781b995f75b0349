// A plain CUDA program that ignores errors. With an argument, its kernel leaves out a barrier.
#include <cstdio>

#ifdef SEPARABLE
__device__ int mirror(int index);
#else
#include "mirror.cu"
#endif

__global__ void reverse(int* values, bool has_barrier) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    if (has_barrier)
        __syncthreads();
    values[threadIdx.x] = tile[mirror(threadIdx.x)];
}

int main(int argc, char**) {
    int* values = nullptr;
    int first = -1;
    const cudaError_t result = cudaMalloc(&values, 64 * sizeof(int));
    reverse<<<1, 64>>>(values, argc == 1);
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
    std::printf("result %d, first %d\n", result, first);
}
