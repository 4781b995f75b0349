// Processors with one width of vector, which the compiler uses unasked.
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

void permute(u32* to, const u32* from, const u32* sources, u32 warps) {
    for (const unsigned warp : Bits{warps})
        for (unsigned i = 0; i < warp_size; ++i)
            to[warp * warp_size + i] = from[warp * warp_size + sources[i]];
}

void read_bytes_by_row(u32* to, const Sweep& from) {
    const auto each = [to, from](std::size_t step) {
        auto row = reinterpret_cast<std::uintptr_t>(from.start);
        for (std::size_t first = from.first; first < from.end; first += from.pitch, row += from.down)
            for (std::size_t i = 0; i < from.length; ++i)
                to[first + i] = reinterpret_cast<const u8*>(row)[step * i];
    };
    from.across == 1 ? each(1) : from.across == 3 ? each(3) : each(4);
}

} // namespace

const Variants<Mask(const u32*, u32)> top_bits = vectorized<gather_top_bits>;
const Variants<void(u32*, const u32*, const u32*, u32)> permute_warps = vectorized<permute>;
const Variants<void(u32*, const Sweep&)> read_bytes = vectorized<read_bytes_by_row>;

unsigned choose_variant(Vectors /*wanted*/) {
    return 0;
}

} // namespace latecu::ptx
