// Uses each family of the prelude. nvcc compiles it too, which shows that the answers are CUDA's.
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cuda_runtime.h>
#include <memory>
#include <type_traits>

// Notes the line of the first check that fails. `one` keeps the compiler from working the answers out.
#define EXPECT(condition) ((condition) ? 0 : atomicCAS(failed_line, 0, __LINE__))

namespace intrinsics {

template <class Two, class Three, class Four, class Element>
constexpr bool is_laid_out() {
    constexpr std::size_t size = sizeof(Element);
    return std::is_same_v<decltype(Four::w), Element> && sizeof(Two) == 2 * size && alignof(Two) == 2 * size &&
           sizeof(Three) == 3 * size && alignof(Three) == size && sizeof(Four) == 4 * size &&
           alignof(Four) == (size < 8 ? 4 * size : 16);
}

static_assert(is_laid_out<char2, char3, char4, signed char>() && is_laid_out<uchar2, uchar3, uchar4, unsigned char>());
static_assert(is_laid_out<short2, short3, short4, short>() && is_laid_out<uint2, uint3, uint4, unsigned>());
static_assert(is_laid_out<float2, float3, float4, float>() && sizeof(dim3) == 12);
#if !defined(__NVCC__) || __CUDACC_VER_MAJOR__ >= 13
static_assert(is_laid_out<double2, double3, double4_16a, double>() && is_laid_out<long2, long3, long4_16a, long>());
static_assert(alignof(ulonglong4_32a) == 32);
#endif

__global__ void arithmetic(int* failed_line, int one) {
    const float x = 2.5F * one;
    const double y = -2.5 * one;
    EXPECT(sqrtf(x * x) == x && sqrt(y * y) == -y && std::sqrt(x * x) == x && std::abs(y) == 2.5 && fabsf(-x) == x);
    EXPECT(floorf(x) == 2 && ceilf(x) == 3 && rintf(x) == 2 && roundf(x) == 3 && trunc(y) == -2 && round(y) == -3);
    EXPECT(fminf(x, NAN) == x && fmax(y, 1.0) == 1 && copysignf(x, -1) == -x && fmaf(x, 2, 1) == 6 && lroundf(x) == 3);
    EXPECT(min(one, -1) == -1 && max(one, 7U) == 7 && min(x, 1.5F) == 1.5F && max(y, -3.0) == y && abs(-one) == 1);
    EXPECT(abs(-(1LL << 40) * one) == 1LL << 40 && std::abs(-(1LL << 40) * one) == 1LL << 40 && abs(-2L * one) == 2);
    EXPECT(lround(x) == 3 && std::lround(y) == -3 && std::lrint(x) == 2 && lrint(y) == -2);
    EXPECT(__saturatef(x) == 1 && fabsf(rsqrtf(x * x) - 0.4F) < 1e-6F && fabsf(__fdividef(5, x) - 2) < 1e-6F);
    EXPECT(fabsf(__expf(x) - 12.18249F) < 1e-4F && fabsf(__logf(x) - 0.916291F) < 1e-5F);
    EXPECT(fabsf(__sinf(x) - 0.598472F) < 1e-5F && fabsf(__cosf(x) + 0.801144F) < 1e-5F);
    EXPECT(fabsf(__powf(x, 2) - 6.25F) < 1e-4F && fabsf(__exp10f(x) - 316.2278F) < 1e-2F);
    EXPECT(__float2int_rn(x) == 2 && __float2int_ru(x) == 3 && __double2ll_rd(y) == -3 && __float2uint_rz(-x) == 0);
    EXPECT(__fadd_ru(x, 1e-20F) > x && __fadd_rd(x, 1e-20F) == x && __dmul_rn(y, 2) == -5);
    EXPECT(__int2float_rz(one + (1 << 24)) == 1 << 24 && __int2float_ru(one + (1 << 24)) == (1 << 24) + 2);
    EXPECT(std::isnan(x * NAN) && !std::isinf(y));
}

__global__ void bits(int* failed_line, int one) {
    EXPECT(__popc(0xF0 * one) == 4 && __popcll(-1LL * one) == 64 && __brev(one) == 0x80000000);
    EXPECT(__clz(one) == 31 && __clz(one - 1) == 32 && __clzll(one) == 63 && __ffs(8 * one) == 4 && !__ffs(one - 1));
    EXPECT(__byte_perm(0x33221180 * one, 0x77665544, 0x7418) == 0x77441180);
    EXPECT(__mulhi(-one, 5) == -1 && __umulhi(0x80000000 * one, 6) == 3 && __umul64hi(~0ULL, 2 * one) == 1);
    EXPECT(__mul24(-one, 5) == -5 && __sad(one, 5, 10) == 14 && __funnelshift_l(0x80000000, one, 1) == 3);
    EXPECT(__float_as_int(one) == 0x3F800000 && __uint_as_float(0x40000000 * one) == 2);
    EXPECT(__double2hiint(one) == 0x3FF00000 && __hiloint2double(0x40000000 * one, 0) == 2);
    const float4 vector = make_float4(1, 2, 3, 4 * one);
    const dim3 block = blockDim;
    EXPECT(vector.w == 4 && block.x == 64 && block.z == 1 && warpSize == 32);
    assert(one == 1);
    if (one == 0)
        printf("%d %f\n", one, vector.w);
}

__global__ void warps(int* failed_line, int one) {
    const int lane = threadIdx.x % 32 * one;
    EXPECT(__shfl_sync(~0U, lane, 3) == 3);
    EXPECT(__shfl_sync(~0U, lane, 3, 8) == lane / 8 * 8 + 3);
    EXPECT(__shfl_up_sync(~0U, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
    EXPECT(__shfl_down_sync(~0U, lane + 0.5F, 1) == min(lane + 1, 31) + 0.5F);
    EXPECT(__shfl_xor_sync(~0U, lane + 0.1, 5) == (lane ^ 5) + 0.1);
    EXPECT(__ballot_sync(~0U, lane < 4) == 0xF);
    EXPECT(__any_sync(~0U, lane == 9));
    EXPECT(!__all_sync(~0U, lane != 9));
    __syncwarp();
    EXPECT(__match_any_sync(~0U, lane / 16) == 0xFFFFU << lane / 16 * 16);
    EXPECT(__match_any_sync(~0U, (1LL * lane / 16) << 40) == 0xFFFFU << lane / 16 * 16);
    EXPECT((__activemask() >> lane & 1) == 1);
    EXPECT(__syncthreads_count(lane < 3) == 6);
    EXPECT(__syncthreads_or(threadIdx.x == 40));
    EXPECT(!__syncthreads_and(lane));
}

__global__ void atomics(int* failed_line, int one) {
    __shared__ struct {
        int sum, least, swapped;
        unsigned difference, most, wrapped, bits;
        unsigned long long wide;
        float single;
        double twice;
    } shared;
    if (threadIdx.x == 0)
        shared = {};
    __syncthreads();
    const int thread = threadIdx.x;
    atomicAdd(&shared.sum, thread);
    atomicMin(&shared.least, -thread);
    atomicCAS(&shared.swapped, 0, 7);
    atomicSub(&shared.difference, one);
    atomicMax(&shared.most, 0U - thread);
    atomicInc(&shared.wrapped, 9);
    atomicOr(&shared.bits, 1U << thread % 8);
    atomicAdd(&shared.wide, 1ULL << 32);
    atomicAdd_block(&shared.single, 0.5F);
    atomicAdd(&shared.twice, 0.25);
    __threadfence();
    __syncthreads();
    EXPECT(shared.sum == 2016 && shared.least == -63 && shared.swapped == 7 && shared.difference == 0U - 64);
    EXPECT(shared.most == ~0U && shared.wrapped == 4 && shared.bits == 0xFF && shared.wide == 1ULL << 38);
    EXPECT(shared.single == 32 && shared.twice == 16);
}

} // namespace intrinsics
