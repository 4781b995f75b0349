// libdevice, the narrow floats, matrices and textures.
#include "common.cuh"
#include "mathematics.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

KERNEL(functions_of_floats) {
    apply_functions(in[threadIdx.x], reinterpret_cast<float*>(out) + threadIdx.x * function_count);
}

KERNEL(functions_of_doubles) {
    apply_functions(in[threadIdx.x], reinterpret_cast<double*>(out) + threadIdx.x * function_count);
}

// Every step is exact in eight bits.
template <class Pair, class Single>
__device__ void compute_narrowly(const int* in, int* out) {
    __shared__ Single total;
    if (threadIdx.x == 0)
        total = Single(0.0F);
    __syncthreads();
    const Single x(static_cast<float>(in[threadIdx.x] % 8)), one(1.0F);
    const Pair pair(x, -x), squares = pair * pair + Pair(one, one);
    const Pair neighbours = __shfl_xor_sync(all_lanes, __hmax2(pair, Pair(one, one)), 1);
    atomicAdd(&total, x > one ? one : Single(0.0F));
    __syncthreads();
    const Single result = squares.y + neighbours.x - hsqrt(x * x) + hfloor(x / Single(2.0F));
    out[threadIdx.x] =
        static_cast<int>(static_cast<float>(result)) + 1000 * static_cast<int>(static_cast<float>(total));
}

KERNEL(halves) {
    compute_narrowly<__half2, __half>(in, out);
}

KERNEL(bfloats) {
    compute_narrowly<__nv_bfloat162, __nv_bfloat16>(in, out);
}

// Each warp makes 16 x 16 of the product of a 32 x 32 matrix with its transpose.
KERNEL(multiply_matrices) {
    namespace wmma = nvcuda::wmma;
    __shared__ alignas(32) __half matrix[32][40];
    __shared__ alignas(32) float product[32][32];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        matrix[i / 32][i % 32] = __int2half_rn(in[i] % 8);
    __syncthreads();
    const int row = threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
    for (int k = 0; k < 32; k += 16) {
        wmma::load_matrix_sync(a, &matrix[row][k], 40);
        wmma::load_matrix_sync(b, &matrix[column][k], 40);
        wmma::mma_sync(sum, a, b, sum);
    }
    wmma::store_matrix_sync(&product[row][column], sum, 32, wmma::mem_row_major);
    __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        out[i] = static_cast<int>(product[i / 32][i % 32]);
}

// The plane has 16 x 8 texels, and is filtered.
extern "C" __global__ void sample(cudaTextureObject_t line, cudaTextureObject_t plane, int* out) {
    const float between = tex2D<float>(plane, threadIdx.x % 16 + 1.0F, threadIdx.x / 16 + 0.5F);
    out[threadIdx.x] = tex1Dfetch<int>(line, threadIdx.x) + static_cast<int>(2 * between);
}
