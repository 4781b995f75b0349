// x86-64: SSE2, AVX2 and AVX-512, and the loops for which compilers do not find the instructions.
#include "vectors.hpp"

#include <algorithm>

#ifdef LATECU_PTX_WIDE_VECTORS
#include <immintrin.h>
#else
#include <xmmintrin.h>
#endif

namespace latecu::ptx {
namespace {

Mask top_bits_sse2(const u32* lanes, u32 warps) {
    Mask mask;
    for (const unsigned warp : Bits{warps}) {
        const auto* words = reinterpret_cast<const float*>(lanes + warp * warp_size);
        u32 bits = 0;
        for (unsigned i = 0; i < warp_size; i += 4)
            bits |= static_cast<u32>(_mm_movemask_ps(_mm_loadu_ps(words + i))) << i;
        mask.add(warp, bits);
    }
    return mask;
}

void permute_sse2(u32* to, const u32* from, const u32* sources, u32 warps) {
    for (const unsigned warp : Bits{warps})
        for (unsigned i = 0; i < warp_size; ++i)
            to[warp * warp_size + i] = from[warp * warp_size + sources[i]];
}

void read_channel_sse2(u32* to, const u8* from, std::size_t step, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        to[i] = from[step * i];
}

#ifdef LATECU_PTX_WIDE_VECTORS
[[LATECU_PTX_AVX2]] Mask top_bits_avx2(const u32* lanes, u32 warps) {
    Mask mask;
    for (const unsigned warp : Bits{warps}) {
        const auto* words = reinterpret_cast<const float*>(lanes + warp * warp_size);
        u32 bits = 0;
        for (unsigned i = 0; i < warp_size; i += 8)
            bits |= static_cast<u32>(_mm256_movemask_ps(_mm256_loadu_ps(words + i))) << i;
        mask.add(warp, bits);
    }
    return mask;
}

[[LATECU_PTX_AVX2]] void permute_avx2(u32* to, const u32* from, const u32* sources, u32 warps) {
    for (unsigned i = 0; i < warp_size; i += 8) {
        const __m256i index = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources + i));
        const __m256 is_odd_quarter = _mm256_castsi256_ps(_mm256_slli_epi32(index, 28));
        const __m256 is_upper_half = _mm256_castsi256_ps(_mm256_slli_epi32(index, 27));
        for (const unsigned warp : Bits{warps}) {
            const auto* words = reinterpret_cast<const float*>(from + warp * warp_size);
            __m256 quarters[4];
            for (unsigned quarter = 0; quarter < 4; ++quarter)
                quarters[quarter] = _mm256_permutevar8x32_ps(_mm256_loadu_ps(words + 8 * quarter), index);
            _mm256_storeu_ps(reinterpret_cast<float*>(to + warp * warp_size + i),
                             _mm256_blendv_ps(_mm256_blendv_ps(quarters[0], quarters[1], is_odd_quarter),
                                              _mm256_blendv_ps(quarters[2], quarters[3], is_odd_quarter),
                                              is_upper_half));
        }
    }
}

// Of eight lanes, four are in the 16 bytes that start with the first, and four in those that end with the last.
[[LATECU_PTX_AVX2]] void read_channel_avx2(u32* to, const u8* from, std::size_t step, std::size_t count) {
    const __m256i places =
        step == 3 ? _mm256_setr_epi32(0, 3, 6, 9, 6, 9, 12, 15) : _mm256_setr_epi32(0, 4, 8, 12, 3, 7, 11, 15);
    const __m256i picks = _mm256_or_si256(places, _mm256_set1_epi32(~0xFF));
    for (std::size_t done = 0; done < count; done += 8) {
        const std::size_t lane = std::min(done, count - 8);
        const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + step * (lane + 7) - 15),
                                                  reinterpret_cast<const __m128i*>(from + step * lane));
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + lane), _mm256_shuffle_epi8(bytes, picks));
    }
}

[[LATECU_PTX_AVX512]] Mask top_bits_avx512(const u32* lanes, u32 warps) {
    Mask mask;
    for (const unsigned warp : Bits{warps}) {
        const u32* words = lanes + warp * warp_size;
        const u32 low = _mm512_movepi32_mask(_mm512_loadu_si512(words));
        const u32 high = _mm512_movepi32_mask(_mm512_loadu_si512(words + 16));
        mask.add(warp, low | high << 16);
    }
    return mask;
}

[[LATECU_PTX_AVX512]] void permute_avx512(u32* to, const u32* from, const u32* sources, u32 warps) {
    const __m512i low_index = _mm512_loadu_si512(sources), high_index = _mm512_loadu_si512(sources + 16);
    for (const unsigned warp : Bits{warps}) {
        const unsigned first = warp * warp_size;
        const __m512i low = _mm512_loadu_si512(from + first), high = _mm512_loadu_si512(from + first + 16);
        _mm512_storeu_si512(to + first, _mm512_permutex2var_epi32(low, low_index, high));
        _mm512_storeu_si512(to + first + 16, _mm512_permutex2var_epi32(low, high_index, high));
    }
}

Vectors widest() {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return Vectors::baseline;
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq")
               ? Vectors::avx512
               : Vectors::avx2;
}
#else
constexpr auto top_bits_avx2 = top_bits_sse2, top_bits_avx512 = top_bits_sse2;
constexpr auto permute_avx2 = permute_sse2, permute_avx512 = permute_sse2;
constexpr auto read_channel_avx2 = read_channel_sse2;

Vectors widest() {
    return Vectors::baseline;
}
#endif

} // namespace

const Variants<Mask(const u32*, u32)> top_bits{top_bits_sse2, top_bits_avx2, top_bits_avx512};
const Variants<void(u32*, const u32*, const u32*, u32)> permute_warps{permute_sse2, permute_avx2, permute_avx512};
const Variants<void(u32*, const u8*, std::size_t, std::size_t)> read_channel{read_channel_sse2, read_channel_avx2,
                                                                             read_channel_avx2};

unsigned choose_variant(Vectors wanted) {
    return static_cast<unsigned>(std::min(wanted, widest()));
}

} // namespace latecu::ptx
