// Compiles a function once for each SIMD instruction set, so that the best can be chosen at run time.
#pragma once

#include "../host/launch.hpp"
#include "geometry.hpp"

// The wider variants inline all that they call, so no function that other code shares is ever compiled for them.
// A build that inlines nothing must go without: it would leave multiply-adds to the C library, and MinGW's are wrong.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__NO_INLINE__)
#define LATECU_PTX_WIDE_VECTORS 1
#define LATECU_PTX_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define LATECU_PTX_AVX512 gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq")
#endif

/// Marks the loops of a vectorised function, and every function between it and them.
#if defined(__GNUC__) && !defined(__NO_INLINE__)
#define LATECU_PTX_INLINE [[gnu::always_inline]] inline
#define LATECU_PTX_INLINE_LAMBDA __attribute__((always_inline))
#else
#define LATECU_PTX_INLINE inline
#define LATECU_PTX_INLINE_LAMBDA
#endif

namespace latecu::ptx {

/// A function for each of Vectors but `best`.
template <class Function>
using Variants = std::array<Function*, 3>;

#if defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
inline constexpr bool baseline_has_fma = true;
#else
inline constexpr bool baseline_has_fma = false;
#endif

inline constexpr std::uintptr_t cache_line = 64;

/// A hint to the cache. The addresses need not be valid.
LATECU_PTX_INLINE void prefetch([[maybe_unused]] std::uintptr_t start, [[maybe_unused]] std::size_t bytes) {
#ifdef __GNUC__
    for (std::size_t done = 0; done < bytes; done += cache_line)
        __builtin_prefetch(reinterpret_cast<const void*>(start + done));
#endif
}

/// The index into Variants for what a launch asks for.
unsigned choose_variant(Vectors wanted);

template <auto function>
struct Vectorized;

template <class Result, class... Arguments, Result (*function)(Arguments...)>
struct Vectorized<function> {
#ifdef LATECU_PTX_WIDE_VECTORS
    [[gnu::flatten]] static Result baseline(Arguments... arguments) { return function(arguments...); }
    [[LATECU_PTX_AVX2, gnu::flatten]] static Result avx2(Arguments... arguments) { return function(arguments...); }
    [[LATECU_PTX_AVX512, gnu::flatten]] static Result avx512(Arguments... arguments) { return function(arguments...); }
    static constexpr Variants<Result(Arguments...)> variants{baseline, avx2, avx512};
#else
    static constexpr Variants<Result(Arguments...)> variants{function, function, function};
#endif
};

template <auto function>
inline constexpr auto vectorized = Vectorized<function>::variants;

/// The top bits of 32 words for each of `warps`.
extern const Variants<Mask(const u32* lanes, u32 warps)> top_bits;
/// `to[i] = from[sources[i]]` within each of `warps`.
extern const Variants<void(u32* to, const u32* from, const u32* sources, u32 warps)> permute_warps;
/// Loads one byte for each lane, such as one channel of some pixels. Rows have 8 lanes or more, and the step is 1, 3 or
/// 4.
extern const Variants<void(u32* to, const StridedAccess& from)> read_bytes;

/// The last two as plain loops, for processors that have nothing better.
void permute_plainly(u32* to, const u32* from, const u32* sources, u32 warps);
void read_bytes_plainly(u32* to, const StridedAccess& from);

} // namespace latecu::ptx
