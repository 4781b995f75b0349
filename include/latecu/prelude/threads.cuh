// Where a thread is, and how it meets others: barriers, fences and the functions of a warp.
#pragma once

#include <__clang_cuda_builtin_vars.h>
#include <vector_types.h>

// Clang's header leaves these conversions to whoever defines the two types.
#define LATECU_CONVERSIONS(Variable) \
    __device__ inline Variable::operator uint3() const { return {x, y, z}; } \
    __device__ inline Variable::operator dim3() const { return {x, y, z}; }
LATECU_CONVERSIONS(__cuda_builtin_threadIdx_t)
LATECU_CONVERSIONS(__cuda_builtin_blockIdx_t)
LATECU_CONVERSIONS(__cuda_builtin_blockDim_t)
LATECU_CONVERSIONS(__cuda_builtin_gridDim_t)
#undef LATECU_CONVERSIONS

// Clang 14 takes it that no built-in function touches a __shared__ variable whose address is never taken, and so moves
// loads of one across barriers. It moves nothing across the start or the end of this.
struct __latecu_ordered {
    __device__ __forceinline__ __latecu_ordered() { asm volatile("" ::: "memory"); }
    __device__ __forceinline__ ~__latecu_ordered() { asm volatile("" ::: "memory"); }
};

LATECU_INTRINSIC void __latecu_syncthreads() { __latecu_ordered(), __syncthreads(); }
#define __syncthreads __latecu_syncthreads
LATECU_INTRINSIC int __syncthreads_count(int holds) { return __latecu_ordered(), __nvvm_bar0_popc(holds); }
LATECU_INTRINSIC int __syncthreads_and(int holds) { return __latecu_ordered(), __nvvm_bar0_and(holds); }
LATECU_INTRINSIC int __syncthreads_or(int holds) { return __latecu_ordered(), __nvvm_bar0_or(holds); }
LATECU_INTRINSIC void __syncwarp(unsigned mask = ~0U) { __latecu_ordered(), __nvvm_bar_warp_sync(mask); }

LATECU_INTRINSIC void __threadfence_block() { __latecu_ordered(), __nvvm_membar_cta(); }
LATECU_INTRINSIC void __threadfence() { __latecu_ordered(), __nvvm_membar_gl(); }
LATECU_INTRINSIC void __threadfence_system() { __latecu_ordered(), __nvvm_membar_sys(); }

LATECU_INTRINSIC int __all_sync(unsigned mask, int holds) { return __nvvm_vote_all_sync(mask, holds); }
LATECU_INTRINSIC int __any_sync(unsigned mask, int holds) { return __nvvm_vote_any_sync(mask, holds); }
LATECU_INTRINSIC int __uni_sync(unsigned mask, int holds) { return __nvvm_vote_uni_sync(mask, holds); }
LATECU_INTRINSIC unsigned __ballot_sync(unsigned mask, int holds) { return __nvvm_vote_ballot_sync(mask, holds); }

LATECU_INTRINSIC unsigned __activemask() {
    unsigned mask;
    // Otherwise those in the two arms of a branch would become one, before it.
    [[clang::nomerge]] { asm volatile("activemask.b32 %0;" : "=r"(mask)); }
    return mask;
}

// A shuffle moves 32 bits at a time. Its last operand has the mask of a segment's lanes, and the lane at which it
// stops.
#define LATECU_SHUFFLE(name, mode, last_lane) \
    template <class T, class Promoted = decltype(+T())> \
    LATECU_INTRINSIC Promoted name(unsigned mask, T value, int lane, int width = warpSize) { \
        struct Words { \
            int each[sizeof(Promoted) / 4]; \
        }; \
        auto words = __builtin_bit_cast(Words, +value); \
        for (int& word : words.each) \
            word = __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (warpSize - width) << 8 | last_lane); \
        return __builtin_bit_cast(Promoted, words); \
    }
LATECU_SHUFFLE(__shfl_sync, idx, 31)
LATECU_SHUFFLE(__shfl_up_sync, up, 0)
LATECU_SHUFFLE(__shfl_down_sync, down, 31)
LATECU_SHUFFLE(__shfl_xor_sync, bfly, 31)
#undef LATECU_SHUFFLE

#if __CUDA_ARCH__ >= 700
template <class T>
LATECU_INTRINSIC unsigned __match_any_sync(unsigned mask, T value) {
    if constexpr (sizeof(+value) == 4)
        asm volatile("match.any.sync.b32 %0, %1, %0;" : "+r"(mask) : "r"(__builtin_bit_cast(unsigned, +value)));
    else
        asm volatile("match.any.sync.b64 %0, %1, %0;" : "+r"(mask) : "l"(__builtin_bit_cast(long long, value)));
    return mask;
}

/// Lanes that have exited take no part, whatever the mask says.
template <class T>
LATECU_INTRINSIC unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
    if constexpr (sizeof(+value) == 4)
        asm volatile("match.all.sync.b32 %0, %1, %0;" : "+r"(mask) : "r"(__builtin_bit_cast(unsigned, +value)));
    else
        asm volatile("match.all.sync.b64 %0, %1, %0;" : "+r"(mask) : "l"(__builtin_bit_cast(long long, value)));
    *all_match = mask != 0;
    return mask;
}

LATECU_INTRINSIC void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }
#endif

#if __CUDA_ARCH__ >= 800
LATECU_INTRINSIC int __reduce_add_sync(unsigned mask, int value) { return __nvvm_redux_sync_add(value, mask); }
LATECU_INTRINSIC int __reduce_min_sync(unsigned mask, int value) { return __nvvm_redux_sync_min(value, mask); }
LATECU_INTRINSIC int __reduce_max_sync(unsigned mask, int value) { return __nvvm_redux_sync_max(value, mask); }
LATECU_INTRINSIC unsigned __reduce_add_sync(unsigned mask, unsigned value) {
    return __nvvm_redux_sync_add(value, mask);
}
LATECU_INTRINSIC unsigned __reduce_min_sync(unsigned mask, unsigned value) {
    return __nvvm_redux_sync_umin(value, mask);
}
LATECU_INTRINSIC unsigned __reduce_max_sync(unsigned mask, unsigned value) {
    return __nvvm_redux_sync_umax(value, mask);
}
LATECU_INTRINSIC unsigned __reduce_and_sync(unsigned mask, unsigned value) {
    return __nvvm_redux_sync_and(value, mask);
}
LATECU_INTRINSIC unsigned __reduce_or_sync(unsigned mask, unsigned value) { return __nvvm_redux_sync_or(value, mask); }
LATECU_INTRINSIC unsigned __reduce_xor_sync(unsigned mask, unsigned value) {
    return __nvvm_redux_sync_xor(value, mask);
}
#endif

/// The compiler itself uses the read-only cache where it can prove that it may.
template <class T>
LATECU_INTRINSIC T __ldg(const T* address) {
    return *address;
}
