// x86-64: chooses among SSE2, AVX2 and AVX-512, and has intrinsics for the loops that compilers vectorise badly.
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

template <std::size_t step>
[[LATECU_PTX_AVX2]] inline void read_eight(u32* to, const std::byte* from) {
    const auto at = [from](std::size_t offset) { return reinterpret_cast<const __m128i*>(from + offset); };
    __m256i lanes;
    if constexpr (step == 1) {
        lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(at(0)));
    } else {
        // Four are in the 16 bytes that start with the first, and four in those that end with the last.
        const __m256i places =
            step == 3 ? _mm256_setr_epi32(0, 3, 6, 9, 6, 9, 12, 15) : _mm256_setr_epi32(0, 4, 8, 12, 3, 7, 11, 15);
        lanes = _mm256_shuffle_epi8(_mm256_loadu2_m128i(at(7 * step - 15), at(0)),
                                    _mm256_or_si256(places, _mm256_set1_epi32(~0xFF)));
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), lanes);
}

template <std::size_t step>
[[LATECU_PTX_AVX2]] inline void read_rows(u32* to, const StridedAccess from, std::size_t length) {
    auto address = reinterpret_cast<std::uintptr_t>(from.start);
    for (std::size_t first = from.first; first < from.end; first += from.pitch, address += from.row_step) {
        const auto* row = reinterpret_cast<const std::byte*>(address);
        for (std::size_t lane = 0; lane < length - 8; lane += 8)
            read_eight<step>(to + first + lane, row + step * lane);
        read_eight<step>(to + first + length - 8, row + step * (length - 8));
    }
}

[[LATECU_PTX_AVX2, gnu::flatten]] void read_bytes_avx2(u32* to, const StridedAccess& from) {
    if (from.column_step == 1 && from.length == 16)
        read_rows<1>(to, from, 16);
    else if (from.column_step == 1)
        read_rows<1>(to, from, from.length);
    else if (from.column_step == 3)
        read_rows<3>(to, from, from.length);
    else
        read_rows<4>(to, from, from.length);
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
constexpr auto permute_avx2 = permute_plainly, permute_avx512 = permute_plainly;
constexpr auto read_bytes_avx2 = read_bytes_plainly;

Vectors widest() {
    return Vectors::baseline;
}
#endif

} // namespace

const Variants<Mask(const u32*, u32)> top_bits{top_bits_sse2, top_bits_avx2, top_bits_avx512};
const Variants<void(u32*, const u32*, const u32*, u32)> permute_warps{permute_plainly, permute_avx2, permute_avx512};
const Variants<void(u32*, const StridedAccess&)> read_bytes{read_bytes_plainly, read_bytes_avx2, read_bytes_avx2};

unsigned choose_variant(Vectors wanted) {
    return static_cast<unsigned>(std::min(wanted, widest()));
}

} // namespace latecu::ptx
