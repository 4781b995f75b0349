// Portable versions of the loops that have hand-written SIMD versions on x86-64.
#include "vectors.hpp"

namespace latecu::ptx {

void permute_plainly(u32* to, const u32* from, const u32* sources, u32 warps) {
    for (const unsigned warp : Bits{warps})
        for (unsigned i = 0; i < warp_size; ++i)
            to[warp * warp_size + i] = from[warp * warp_size + sources[i]];
}

void read_bytes_plainly(u32* to, const StridedAccess& from) {
    const auto each = [to, from](std::size_t step) {
        auto row = reinterpret_cast<std::uintptr_t>(from.start);
        for (std::size_t first = from.first; first < from.end; first += from.pitch, row += from.row_step)
            for (std::size_t i = 0; i < from.length; ++i)
                to[first + i] = reinterpret_cast<const u8*>(row)[step * i];
    };
    from.column_step == 1 ? each(1) : from.column_step == 3 ? each(3) : each(4);
}

} // namespace latecu::ptx
