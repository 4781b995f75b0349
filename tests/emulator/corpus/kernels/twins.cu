// Mistakes that only the checks find. Each kernel is mended if `*in` is other than 0. A comment names each line that a
// finding has to point to.
#include "common.cuh"

#include <cuda/atomic>
#include <cuda_pipeline.h>

KERNEL(unzeroed_sum) {
    if (*in && threadIdx.x == 0)
        *out = 0;
    __syncthreads();
    atomicAdd(out, n); // unzeroed_sum
}

KERNEL(unzeroed_maximum) {
    __shared__ int most;
    if (*in && threadIdx.x == 0)
        most = 0;
    __syncthreads();
    atomicMax(&most, static_cast<int>(threadIdx.x)); // unzeroed_maximum
    __syncthreads();
    out[threadIdx.x] = most;
}

KERNEL(into_next_shared) {
    __shared__ int first[64], second[64];
    first[(threadIdx.x + 1) % (*in ? 64 : 65)] = 1; // into_next_shared
    second[(threadIdx.x + 1) % 64] = 2;
    __syncthreads();
    out[threadIdx.x] = first[n] + second[n];
}

// Whichever array the compiler puts first is overrun.
__device__ __noinline__ void fill(int* table, int count, int value) {
    for (int i = 0; i < count; ++i)
        table[i] = value; // into_next_local
}

KERNEL(into_next_local) {
    int a[8], b[8];
    const bool is_a_first = reinterpret_cast<size_t>(a) < reinterpret_cast<size_t>(b);
    fill(is_a_first ? b : a, 8, 1);
    fill(is_a_first ? a : b, *in ? 8 : 9, 2);
    out[threadIdx.x] = a[n] + b[n];
}

KERNEL(unawaited_copy) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(&tile[threadIdx.x], &zeros[threadIdx.x], sizeof(int));
    __pipeline_commit();
    if (*in)
        __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x]; // unawaited_copy
}

KERNEL(split_barrier) {
    if (threadIdx.x < (*in ? 32 : 1)) {
        out[threadIdx.x] = 1;
        asm volatile("bar.sync 0; // The first copy."); // split_barrier
        out[threadIdx.x] += n;
    } else {
        asm volatile("bar.sync 0; // The second copy.");
        zeros[threadIdx.x] = 2;
    }
}

KERNEL(caller_left_out) {
    const unsigned half = *in && threadIdx.x % 32 >= 16 ? 0xFFFF0000 : 0xFFFF;
    out[threadIdx.x] = __ballot_sync(half, threadIdx.x % 2); // caller_left_out
}

KERNEL(absent_lane) {
    const bool has_work = threadIdx.x < 20;
    if (!has_work && !*in)
        return;
    int sum = has_work ? n : 0;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(all_lanes, sum, distance); // absent_lane
    if (threadIdx.x == 0)
        *out = sum;
}

// Correct, though each store loads the unwritten word around its byte or short.
KERNEL(narrow_atomic_stores) {
    __shared__ char flags[64];
    cuda::atomic_ref<char, cuda::thread_scope_block>(flags[threadIdx.x]).store(1);
    cuda::atomic_ref<char>(reinterpret_cast<char*>(out)[threadIdx.x]).store(flags[threadIdx.x]);
    cuda::atomic_ref<short>(reinterpret_cast<short*>(out + 16)[threadIdx.x]).store(2);
}
