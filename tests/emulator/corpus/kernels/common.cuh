#pragma once

/// All the kernels have these parameters. `out` starts unwritten, and `zeros` as its name says.
#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out, int* zeros, int n)

__device__ inline int thread_in_grid() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

constexpr unsigned all_lanes = 0xFFFFFFFF;
