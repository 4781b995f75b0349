// Adds the values to *total. A block has 256 threads, and halves its part in shared memory until one sum is left.
extern "C" __global__ void sum(const int* values, size_t count, int* total) {
    __shared__ int part[256];
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    part[threadIdx.x] = i < count ? values[i] : 0;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, part[0]);
}
