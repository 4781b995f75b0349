// Planted mistakes. A comment names each line that a finding has to point to.
#include "common.cuh"

#include <assert.h>
#include <stdlib.h>

KERNEL(overrun) {
    if (thread_in_grid() <= n)
        out[thread_in_grid()] = 1; // overrun
}

KERNEL(overrun_by_a_byte) {
    *out = reinterpret_cast<const char*>(in)[4 * n]; // overrun_by_a_byte
}

KERNEL(underrun) {
    out[threadIdx.x] = in[static_cast<int>(threadIdx.x) - 1]; // underrun
}

KERNEL(shared_overrun) {
    __shared__ int tile[64];
    tile[threadIdx.x + 1] = 1; // shared_overrun
    __syncthreads();
    out[threadIdx.x] = tile[n % 64];
}

KERNEL(local_overrun) {
    volatile int table[8];
    for (int i = 0; i < n; ++i)
        table[i] = i; // local_overrun
    *out = table[*zeros];
}

KERNEL(wild_pointer) {
    *out = *in; // wild_pointer
}

KERNEL(use_after_free) {
    volatile int* block = static_cast<int*>(malloc(8));
    free(const_cast<int*>(block));
    block[1] = 1; // use_after_free
}

KERNEL(misaligned) {
    *reinterpret_cast<long long*>(out + 1) = n; // misaligned
}

__device__ __noinline__ int descend(volatile int* above, int depth) {
    volatile int here[4] = {*above, depth};
    return depth == 0 ? 0 : descend(here, depth - 1) + here[1]; // deep_recursion
}

KERNEL(deep_recursion) {
    *out = descend(zeros, 100 * n);
}

KERNEL(stuck_barrier) {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // stuck_barrier
    __syncthreads();
}

KERNEL(failed_assertion) {
    assert(threadIdx.x != 5); // failed_assertion
}

KERNEL(endless) {
    for (volatile int* flag = zeros; *flag == 0;) { // endless
    }
}

KERNEL(missing_barrier) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[threadIdx.x];       // missing_barrier_other
    out[threadIdx.x] = tile[63 - threadIdx.x]; // missing_barrier
}

KERNEL(missing_second_barrier) {
    __shared__ int tile[64];
    int sum = 0;
    for (int start = 0; start + 64 <= n; start += 64) {
        tile[threadIdx.x] = in[start + threadIdx.x]; // missing_second_barrier
        __syncthreads();
        sum += tile[63 - threadIdx.x]; // missing_second_barrier_other
    }
    out[threadIdx.x] = sum;
}

KERNEL(missing_syncwarp) {
    __shared__ int tile[64];
    tile[threadIdx.x] = in[threadIdx.x];      // missing_syncwarp_other
    out[threadIdx.x] = tile[threadIdx.x ^ 1]; // missing_syncwarp
}

KERNEL(missing_atomic) {
    if (threadIdx.x == 0)
        *zeros += in[blockIdx.x]; // missing_atomic
}

KERNEL(missing_fence) {
    if (threadIdx.x != 0)
        return;
    zeros[1 + blockIdx.x] = in[blockIdx.x]; // missing_fence_other
    if (atomicAdd(zeros, 1) == gridDim.x - 1)
        *out = zeros[2 - blockIdx.x]; // missing_fence
}

KERNEL(unwritten_global) {
    zeros[threadIdx.x] = out[threadIdx.x]; // unwritten_global
}

KERNEL(unwritten_shared) {
    __shared__ int tile[64];
    if (threadIdx.x < 63)
        tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    int sum = 0;
    for (int i = 0; i < 64; ++i)
        sum += tile[i]; // unwritten_shared
    out[threadIdx.x] = sum;
}

KERNEL(unwritten_heap) {
    volatile int* block = static_cast<int*>(malloc(8));
    block[0] = 1;
    if (block[1] > n) // unwritten_heap
        *out = 1;
}
