// Processors with one SIMD instruction set, such as NEON, for which the compiler's own vectorisation is used.
#include "vectors.hpp"

namespace latecu::ptx {
namespace {

Mask gather_top_bits(const u32* lanes, u32 warps) {
    Mask mask;
    for (const unsigned warp : Bits{warps}) {
        u32 bits = 0;
        for (unsigned i = 0; i < warp_size; ++i)
            bits |= lanes[warp * warp_size + i] >> 31 << i;
        mask.add(warp, bits);
    }
    return mask;
}

} // namespace

const Variants<Mask(const u32*, u32)> top_bits = vectorized<gather_top_bits>;
const Variants<void(u32*, const u32*, const u32*, u32)> permute_warps = vectorized<permute_plainly>;
const Variants<void(u32*, const StridedAccess&)> read_bytes = vectorized<read_bytes_plainly>;

unsigned choose_variant(Vectors /*wanted*/) {
    return 0;
}

} // namespace latecu::ptx
