// The accesses that are reported to observers, such as the race check, when a launch has any.
#include "memory_unit.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

struct WarpOffsets {
    u32 inside, following, repeating;
};

// Finds one warp's offsets into a region, and which lanes follow or repeat their neighbour. See Access.
LATECU_PTX_INLINE WarpOffsets find_offsets(u64* __restrict offsets, const u64* __restrict addresses,
                                           const MemoryRegion& region, u64 size) {
    const u64 start = region.start, limit = region.size;
    u64 inside = 0, steps = 0;
    for (u64 i = 0; i < warp_size; ++i) {
        offsets[i] = addresses[i] - start;
        inside |= u64{offsets[i] < limit} << i;
    }
    for (u64 i = 1; i < warp_size; ++i) {
        const u64 step = addresses[i] - addresses[i - 1];
        steps |= (u64{step == size} | u64{step == 0} << warp_size) << i;
    }
    return {static_cast<u32>(inside), static_cast<u32>(steps), static_cast<u32>(steps >> warp_size)};
}

} // namespace

void MemoryUnit::report(Gang& gang, const Op& op, const AccessSpec& spec, const u64* addresses, const Mask& lanes,
                        const Mask& stored, const Mask& unchanged) {
    if ((spec.space == Space::local || spec.space == Space::param) && !gang.is_local_traced)
        return;
    std::array<u64, warp_size> offsets{};
    Access access{.site = op.site,
                  .kind = spec.kind,
                  .order = spec.order,
                  .scope = spec.scope,
                  .size = spec.size,
                  .returns_value = spec.returns_value,
                  .offsets = offsets.data()};
    for (const unsigned warp : Bits{lanes.warps()}) {
        const u64* in_warp = addresses + warp * warp_size;
        for (u32 rest = lanes.warp(warp); rest != 0;) {
            const unsigned first = *Bits{rest};
            const MemoryRegion region = look_up(gang, op, spec.space, in_warp[first], warp * warp_size + first);
            const WarpOffsets spread =
                vectorized<find_offsets>[gang.variant](offsets.data(), in_warp, region, spec.size);
            const u32 here = (spread.inside & rest) | 1U << first;
            access.following = spread.following & here & here << 1;
            access.repeating = spread.repeating & here & here << 1;
            rest &= ~here;
            access.threads = gang.threads(warp, here);
            if (region.space == Space::local && gang.is_local_traced)
                gang.grid->tracer->accessed_local(access);
            // A partial word that starts before its allocation is in no region.
            if ((region.space != Space::global && region.space != Space::shared) || !region.data)
                continue;
            access.unchanged = unchanged.warp(warp) & here;
            access.is_shared = region.space == Space::shared;
            const Block& own = *gang.block;
            access.owner = access.is_shared && own.cluster ? own.cluster->block(rank_at(region.start))->id : own.id;
            access.stored = stored.warp(warp) & here;
            access.allocation = {access.is_shared ? 0 : region.start,
                                 region.size,
                                 region.data,
                                 region.is_read_only,
                                 region.written,
                                 region.is_heap_block};
            for (Observer* observer : gang.grid->observers)
                observer->accessed(access);
        }
    }
}

Pointers MemoryUnit::access(Gang& gang, const Op& op, const AccessSpec& spec) {
    const Pointers found = locate(gang, op, spec);
    if (gang.is_observed)
        report(gang, op, spec, addresses(gang, op.source(), spec), gang.active, spec.writes() ? gang.active : Mask{});
    return found;
}

void MemoryUnit::store(Gang& gang, const Op& op, const AccessSpec& spec, const u64* addresses,
                       const std::byte* values) {
    const Pointers to = locate(gang, op, spec, addresses);
    Mask unchanged;
    const auto store_each = [&](auto size) {
        for (const unsigned lane : gang.active)
            if (gang.is_observed && std::memcmp(to[lane], values + lane * size, size) == 0)
                unchanged.add(lane);
            else
                std::memcpy(to[lane], values + lane * size, size);
    };
    if (spec.size == sizeof(u32))
        store_each(std::integral_constant<std::size_t, sizeof(u32)>{});
    else
        store_each(std::size_t{spec.size});
    if (gang.is_observed)
        report(gang, op, spec, addresses, gang.active, gang.active, unchanged);
}

std::byte* MemoryUnit::access(Gang& gang, const Op& op, const AccessSpec& spec, u64 address, unsigned lane) {
    std::byte* found = check(gang, op, spec, address, lane);
    if (gang.is_observed) {
        Mask only;
        only.add(lane);
        addresses_[lane] = address;
        report(gang, op, spec, addresses_.data(), only, spec.writes() ? only : Mask{});
    }
    return found;
}

} // namespace latecu::ptx
