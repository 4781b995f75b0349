// The accesses that are reported to observers, such as the race check, when a launch has any.
#include "memory_unit.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

/// The lanes of a warp whose address is in a region, directly follows the previous lane's bytes, or is the same as the
/// previous lane's.
struct WarpPattern {
    u32 inside, following, repeating;
};

LATECU_PTX_INLINE WarpPattern find_pattern(const u64* addresses, const MemoryRegion& region, u64 size) {
    const u64 start = region.start, limit = region.size;
    u64 inside = 0, steps = 0;
    for (u64 i = 0; i < warp_size; ++i)
        inside |= u64{addresses[i] - start < limit} << i;
    for (u64 i = 1; i < warp_size; ++i) {
        const u64 step = addresses[i] - addresses[i - 1];
        steps |= (u64{step == size} | u64{step == 0} << warp_size) << i;
    }
    return {static_cast<u32>(inside), static_cast<u32>(steps), static_cast<u32>(steps >> warp_size)};
}

/// Gathers the lanes of a gang into as few tiles of one row as it can.
class TileBuilder {
public:
    TileBuilder(const MemoryRegion& region, u64 size) : start_(region.start), size_(size) {}

    void add_warp(const u64* addresses, unsigned first_thread, u32 lanes, const WarpPattern& pattern) {
        const u32 paired = lanes & lanes << 1;
        if (((pattern.following | pattern.repeating) & paired) == 0)
            return add_singly(addresses, first_thread, lanes);
        for (u32 rest = lanes; rest != 0;) {
            const unsigned lane = *Bits{rest};
            const bool follows = ((pattern.following & paired) >> lane >> 1 & 1) != 0;
            const u32 alike = (follows ? pattern.following : pattern.repeating) & paired;
            const auto length = 1 + static_cast<unsigned>(std::countr_one(alike >> lane >> 1));
            add(addresses[lane] - start_, follows ? size_ : 0, first_thread + lane, length);
            rest &= ~(whole_warp >> (warp_size - length) << lane);
        }
    }
    void finish(Access& access) const {
        access.tiles = {tiles_.data(), count_};
        access.lowest = lowest_;
        access.end = highest_ + size_;
    }

private:
    void add_singly(const u64* addresses, unsigned first_thread, u32 lanes) {
        u64 lowest = lowest_, highest = highest_;
        Tile* next = tiles_.data() + count_;
        for (const unsigned lane : Bits{lanes}) {
            const u64 offset = addresses[lane] - start_;
            lowest = std::min(lowest, offset);
            highest = std::max(highest, offset);
            *next++ = Tile::row(offset, 0, first_thread + lane, 1);
        }
        lowest_ = lowest;
        highest_ = highest;
        count_ = static_cast<std::size_t>(next - tiles_.data());
    }

    void add(u64 offset, u64 step, unsigned thread, unsigned length) {
        lowest_ = std::min(lowest_, offset);
        highest_ = std::max(highest_, offset + step * (length - 1));
        if (thread % warp_size == 0 && count_ != 0)
            if (Tile& last = tiles_[count_ - 1]; last.thread + last.length == thread &&
                                                 last.step == static_cast<s64>(step) &&
                                                 last.offset + step * last.length == offset) {
                last.length = static_cast<u16>(last.length + length);
                return;
            }
        tiles_[count_++] = Tile::row(offset, static_cast<s64>(step), thread, length);
    }

    const u64 start_, size_;
    u64 lowest_ = UINT64_MAX, highest_ = 0;
    std::size_t count_ = 0;
    std::array<Tile, gang_size> tiles_;
};

bool is_local_observed(const Gang& gang) {
    return gang.is_local_traced || gang.grid->code.has_local_redzones;
}

bool is_observed(const Gang& gang, Space space) {
    return (space != Space::local && space != Space::param) || is_local_observed(gang);
}

Access access_by(const Gang& gang, const Op& op, const AccessSpec& spec) {
    return {.gang = &gang,
            .op = &op,
            .block = gang.block->id,
            .site = op.site,
            .kind = spec.kind,
            .order = spec.order,
            .scope = spec.scope,
            .returns_value = spec.returns_value,
            .unused_quarters = spec.unused_quarters,
            .size = spec.size};
}

void notify(const Gang& gang, const MemoryRegion& region, Access& access) {
    if (region.space == Space::local && is_local_observed(gang))
        for (Observer* observer : gang.grid->observers)
            observer->accessed_local(access);
    // A partial word that starts before its allocation is in no region.
    if ((region.space != Space::global && region.space != Space::shared) || !region.data)
        return;
    const Block& own = *gang.block;
    access.is_shared = region.space == Space::shared;
    access.owner = access.is_shared && own.cluster ? own.cluster->block(rank_at(region.start))->id : own.id;
    access.allocation = {access.is_shared ? 0 : region.start,
                         region.size,
                         region.data,
                         region.is_read_only,
                         region.written,
                         region.is_heap_block};
    for (Observer* observer : gang.grid->observers)
        observer->accessed(access);
}

} // namespace

void MemoryUnit::report_strided(Gang& gang, const Op& op, const AccessSpec& spec, const StridedAccess& strided) {
    if (!is_observed(gang, spec.space))
        return;
    if (!strided.is_exact)
        return report(gang, op, spec, addresses(gang, op.source(), spec), gang.active);
    const RegisterValue& base = gang[op.source()];
    const u64 sum = gang.get(op.source(), gang.first_active) + static_cast<u64>(spec.offset);
    const u64 address = spec.is_wide ? sum : static_cast<u32>(sum);
    const MemoryRegion region = look_up(gang, op, spec.space, address, gang.first_active);
    const Tile tile{.offset = address - region.start,
                    .step = base.column_step,
                    .row_step = base.row_step,
                    .thread = static_cast<u16>(gang.first_thread + strided.first),
                    .length = static_cast<u16>(strided.length),
                    .rows = static_cast<u16>(
                        static_cast<u32>(strided.end - strided.first - 1) / static_cast<u32>(strided.pitch) + 1),
                    .pitch = static_cast<u16>(strided.pitch)};
    const s64 width = tile.step * (tile.length - 1), height = tile.row_step * (tile.rows - 1);
    Access access = access_by(gang, op, spec);
    access.tiles = {&tile, 1};
    access.lowest = tile.offset + static_cast<u64>(std::min<s64>(width, 0) + std::min<s64>(height, 0));
    access.end = access.lowest + static_cast<u64>(std::abs(width) + std::abs(height)) + spec.size;
    notify(gang, region, access);
}

void MemoryUnit::report(Gang& gang, const Op& op, const AccessSpec& spec, const u64* addresses, const Mask& lanes,
                        const Mask& failed, const std::byte* values) {
    if (!is_observed(gang, spec.space))
        return;
    Access access = access_by(gang, op, spec);
    access.values = values;
    std::array<u32, max_warps_in_block> failed_by_warp;
    if (failed) {
        failed_by_warp = {};
        for (const unsigned warp : Bits{failed.warps()})
            failed_by_warp[gang.first_thread / warp_size + warp] = failed.warp(warp);
        access.failed = failed_by_warp.data();
    }
    for (Mask rest = lanes; rest;) {
        const unsigned first = rest.first();
        const MemoryRegion region = look_up(gang, op, spec.space, addresses[first], first);
        TileBuilder tiles(region, spec.size);
        Mask found;
        found.add(first);
        for (const unsigned warp : Bits{rest.warps()}) {
            const u64* const in_warp = addresses + warp * warp_size;
            const WarpPattern pattern = vectorized<find_pattern>[gang.variant](in_warp, region, spec.size);
            found.add(warp, pattern.inside & rest.warp(warp));
            tiles.add_warp(in_warp, gang.first_thread + warp * warp_size, found.warp(warp), pattern);
        }
        rest -= found;
        tiles.finish(access);
        notify(gang, region, access);
    }
}

Pointers MemoryUnit::access(Gang& gang, const Op& op, const AccessSpec& spec) {
    const Pointers found = locate(gang, op, spec);
    if (gang.is_observed && is_observed(gang, spec.space))
        report(gang, op, spec, addresses(gang, op.source(), spec), gang.active);
    return found;
}

void MemoryUnit::store(Gang& gang, const Op& op, const AccessSpec& spec, const u64* addresses,
                       const std::byte* values) {
    const Pointers to = locate(gang, op, spec, addresses);
    if (gang.is_observed)
        report(gang, op, spec, addresses, gang.active, {}, values);
    const auto store_each = [&](auto size) {
        for (const unsigned lane : gang.active)
            std::memcpy(to[lane], values + lane * size, size);
    };
    if (spec.size == sizeof(u32))
        store_each(std::integral_constant<std::size_t, sizeof(u32)>{});
    else
        store_each(std::size_t{spec.size});
}

std::byte* MemoryUnit::access(Gang& gang, const Op& op, const AccessSpec& spec, u64 address, unsigned lane) {
    std::byte* found = check(gang, op, spec, address, lane);
    if (gang.is_observed) {
        const MemoryRegion region = look_up(gang, op, spec.space, address, lane);
        const Tile tile = Tile::row(address - region.start, 0, gang.first_thread + lane, 1);
        Access access = access_by(gang, op, spec);
        access.tiles = {&tile, 1};
        access.lowest = tile.offset;
        access.end = tile.offset + spec.size;
        notify(gang, region, access);
    }
    return found;
}

} // namespace latecu::ptx
