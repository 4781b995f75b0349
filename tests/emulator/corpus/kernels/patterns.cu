// The ways in which plain CUDA C++ synchronises, and the parts of the language that become calls.
#include "common.cuh"

#include <assert.h>
#include <stdio.h>

__device__ int sum_in_block(int value) {
    __shared__ int sums[128];
    const int t = threadIdx.x;
    sums[t] = value;
    __syncthreads();
    if (t < 64)
        sums[t] += sums[t + 64];
    __syncthreads();
    if (t < 32) {
        volatile int* last = sums;
        for (int distance = 32; distance > 0; distance /= 2) {
            const int sum = last[t] + last[t + distance];
            __syncwarp();
            last[t] = sum;
            __syncwarp();
        }
    }
    __syncthreads();
    return sums[0];
}

// The last block to finish adds up the others' sums.
KERNEL(sum_with_fence) {
    __shared__ bool is_last;
    const int sum = sum_in_block(thread_in_grid() < n ? in[thread_in_grid()] : 0);
    if (threadIdx.x == 0) {
        zeros[1 + blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(reinterpret_cast<unsigned*>(zeros), gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last)
        return;
    const int total = sum_in_block(threadIdx.x < gridDim.x ? zeros[1 + threadIdx.x] : 0);
    if (threadIdx.x == 0) {
        *out = total;
        *zeros = 0;
    }
}

KERNEL(sum_with_lock) {
    if (thread_in_grid() >= n)
        return;
    while (atomicCAS(zeros, 0, 1) != 0) {
    }
    __threadfence();
    *out = zeros[1] += in[thread_in_grid()];
    __threadfence();
    atomicExch(zeros, 0);
}

KERNEL(sum_with_swaps) {
    int value = thread_in_grid() < n ? in[thread_in_grid()] : 0;
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(all_lanes, value, distance);
    if (threadIdx.x % 32 != 0)
        return;
    for (int seen = *zeros, expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(zeros, expected, expected + value);
    }
    __threadfence();
    if (atomicAdd(zeros + 1, 1) == gridDim.x * blockDim.x / 32 - 1)
        *out = *zeros;
}

KERNEL(any_is_odd) {
    if (thread_in_grid() < n && in[thread_in_grid()] % 2 != 0)
        *out = 1;
}

KERNEL(histogram) {
    extern __shared__ int bins[];
    if (threadIdx.x < 16)
        bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        atomicAdd(bins + in[i] % 16, 1);
    __syncthreads();
    if (threadIdx.x < 16)
        out[threadIdx.x] = bins[threadIdx.x];
}

// Threads past the end compute with the rest of the tile, and store nothing.
KERNEL(add_neighbours) {
    __shared__ int tile[129];
    const int i = thread_in_grid(), t = threadIdx.x;
    if (i < n)
        tile[t] = in[i];
    if (t == 127 && i + 1 < n)
        tile[128] = in[i + 1];
    __syncthreads();
    const int own = tile[t], next = tile[t + 1];
    if (i < n)
        out[i] = own + (i + 1 < n ? next : 0);
}

struct Padded {
    char tag;
    double value;
    short count;
};

KERNEL(copy_padded) {
    __shared__ Padded staged[128];
    Padded* copies = reinterpret_cast<Padded*>(zeros);
    Padded& own = staged[threadIdx.x];
    own.tag = 1;
    own.value = in[threadIdx.x];
    own.count = 2;
    __syncthreads();
    copies[threadIdx.x] = staged[127 - threadIdx.x];
    __syncthreads();
    const Padded& copy = copies[127 - threadIdx.x];
    out[threadIdx.x] = copy.tag + static_cast<int>(copy.value) + copy.count;
}

__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ int twice(int x) {
    return 2 * x;
}

__device__ int (*functions[])(int) = {fibonacci, twice};

KERNEL(call_pointers) {
    out[threadIdx.x] = functions[threadIdx.x % 2](in[threadIdx.x] % 8);
}

struct Shape {
    __device__ virtual int area() const = 0;
};
struct Square : Shape {
    __device__ explicit Square(int length) : side(length) {}
    __device__ int area() const override { return side * side; }
    int side;
};
struct Strip : Shape {
    __device__ explicit Strip(int cells) : length(cells) {}
    __device__ int area() const override { return length; }
    int length;
};

KERNEL(call_virtuals) {
    const Square square(in[threadIdx.x]);
    const Strip strip(in[threadIdx.x]);
    const Shape* volatile shape = threadIdx.x % 3 == 0 ? static_cast<const Shape*>(&square) : &strip;
    out[threadIdx.x] = shape->area();
}

// Each thread frees its neighbour's block, and the next block of threads is given the same bytes.
KERNEL(use_heap) {
    __shared__ int* blocks[128];
    int* own = blocks[threadIdx.x] = static_cast<int*>(malloc(5 * sizeof(int)));
    assert(own != nullptr);
    own[4] = thread_in_grid() < n ? in[thread_in_grid()] : 0;
    __syncthreads();
    int* other = blocks[threadIdx.x ^ 1];
    if (thread_in_grid() < n)
        out[thread_in_grid()] = other[4];
    free(other);
}

KERNEL(print) {
    if (threadIdx.x == 3)
        printf("%s %d: %5.2f %#llx %c\n", "thread", threadIdx.x, n / 8.0, 1ULL << 40, 'z');
}

// Compilers have every thread load the sum, and choose afterwards.
KERNEL(sum_for_the_first) {
    __shared__ int sums[128];
    const int t = threadIdx.x;
    sums[t] = in[t];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            sums[t] += sums[t + half];
    }
    out[t] = t == 0 ? sums[0] : 0;
}

// nvcc loads all four fields of the neighbour, who is writing the last.
KERNEL(read_three_of_four) {
    int4* const points = reinterpret_cast<int4*>(zeros);
    const int t = threadIdx.x, next = (t + 33) % 128;
    points[t] = {in[t], 1, 2, 0};
    __syncthreads();
    out[t] = points[t].w = points[next].x + points[next].y + points[next].z;
}

__device__ __forceinline__ int take_a_place(int* count) {
    const unsigned lanes = __activemask(), lane = threadIdx.x % 32, leader = __ffs(lanes) - 1;
    int first; // Only the leader sets it.
    if (lane == leader)
        first = atomicAdd(count, __popc(lanes));
    return __shfl_sync(lanes, first, leader) + __popc(lanes & ((1U << lane) - 1));
}

KERNEL(count_by_leaders) {
    if (in[threadIdx.x] % 2 == 0)
        zeros[128 + take_a_place(zeros)] = 1;
    else
        zeros[256 + take_a_place(zeros + 1)] = 2;
    __syncthreads();
    if (threadIdx.x < 2) {
        out[threadIdx.x] = zeros[threadIdx.x];
        zeros[threadIdx.x] = 0;
    }
}
