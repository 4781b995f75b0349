#include "registers.hpp"

namespace latecu::ptx {
namespace {

constexpr std::size_t cache_line = 64;

template <class Lane>
LATECU_PTX_INLINE void spread(Lane* __restrict lanes, const Contents& value, const Geometry& geometry) {
    const auto base = static_cast<Lane>(value.base), across = static_cast<Lane>(value.across),
               down = static_cast<Lane>(value.down);
    const unsigned count = (geometry.lanes + warp_size - 1) / warp_size * warp_size;
    if ((across | down) == 0)
        for (std::size_t i = 0; i < count; ++i)
            lanes[i] = base;
    else
        for (std::size_t i = 0; i < count; ++i)
            lanes[i] = base + across * geometry.column_of[i] + down * geometry.row_of[i];
}

template <class Lane>
LATECU_PTX_INLINE void blend(Lane* __restrict to, const Lane* __restrict from, const Mask& mask, u32 warps) {
    for (const std::size_t warp : Bits{warps}) {
        const u32 chosen = mask.warp(warp);
        for (std::size_t i = 0; i < warp_size; ++i) {
            const Lane taken = Lane{0} - ((chosen & lane_bits[i]) != 0);
            Lane& lane = to[warp * warp_size + i];
            lane = (from[warp * warp_size + i] & taken) | (lane & ~taken);
        }
    }
}

// Sets the scalars of `value` from its lanes, and says whether they describe them all.
template <class Lane>
LATECU_PTX_INLINE bool fit(Contents& value, const Geometry& geometry) {
    const auto* lanes = static_cast<const Lane*>(value.lanes);
    const Lane base = lanes[0], across = geometry.columns > 1 ? lanes[1] - base : 0,
               down = geometry.rows > 1 ? lanes[geometry.columns] - base : 0;
    if (lanes[geometry.lanes - 1] != base + across * (geometry.columns - 1) + down * (geometry.rows - 1))
        return false;
    Lane difference = 0;
    for (std::size_t i = 0; i < geometry.lanes; ++i)
        difference |= lanes[i] ^ (base + across * geometry.column_of[i] + down * geometry.row_of[i]);
    value.base = base;
    value.across = static_cast<std::make_signed_t<Lane>>(across);
    value.down = static_cast<std::make_signed_t<Lane>>(down);
    return difference == 0;
}

} // namespace

void Geometry::arrange(unsigned lane_count, unsigned row_length) {
    if (lanes == lane_count && columns == row_length)
        return;
    lanes = lane_count;
    columns = row_length;
    rows = lanes / columns;
    warps = Mask::first_lanes(lanes).warps();
    for (unsigned lane = 0; lane < gang_size; ++lane) {
        column_of[lane] = lane % columns;
        row_of[lane] = lane / columns;
    }
}

bool differs_by_thread(const Preset& preset) {
    const auto special = static_cast<Special>(preset.index);
    return preset.kind == Preset::Kind::special &&
           (special == Special::tid || special == Special::laneid || special == Special::warpid ||
            (special >= Special::lanemask_eq && special <= Special::lanemask_gt));
}

void RegisterFile::lay_out(const Code& code) {
    const std::size_t presets = code.presets.size(), first_wide = presets + code.narrow_slots;
    slots_.assign(first_wide + code.wide_slots, {});
    spares_.resize(code.most_results);
    copies_.resize(code.most_sources);

    // The odd line keeps the narrow values, which use half of their room, from all falling in the same cache sets.
    const std::size_t room = round_up(geometry.lanes, warp_size) * sizeof(u64) + cache_line;
    const std::size_t copy_room = warp_size * sizeof(u64);
    const auto own_lanes = slots_.size() - presets + std::ranges::count_if(code.presets, differs_by_thread);
    const std::size_t size = (own_lanes + spares_.size()) * room + copies_.size() * copy_room + cache_line;
    if (storage_.size() < size)
        storage_ = std::vector<std::byte>(size);
    auto next = round_up(reinterpret_cast<std::uintptr_t>(storage_.data()), cache_line);
    const auto take = [&](std::size_t bytes) { return reinterpret_cast<void*>((next += bytes) - bytes); };

    for (void*& copy : copies_)
        copy = take(copy_room);
    for (void*& spare : spares_)
        spare = take(room);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
        const bool is_scalar = slot < presets && !differs_by_thread(code.presets[slot]);
        slots_[slot].is_wide = is_scalar || slot >= first_wide;
        slots_[slot].lanes = is_scalar ? nullptr : take(room);
    }
    kept_ = 0;
}

Mask RegisterFile::where(Slot slot) {
    Contents& contents = slots_[slot];
    if (contents.shape == uniform)
        return static_cast<u32>(contents.base) != 0 ? active : Mask{};
    if (!contents.is_filled)
        fill(contents);
    return top_bits[variant](static_cast<const u32*>(contents.lanes), active_warps) & active;
}

void RegisterFile::fill(Contents& contents) {
    if (contents.is_wide)
        vectorized<spread<u64>>[variant](static_cast<u64*>(contents.lanes), contents, geometry);
    else
        vectorized<spread<u32>>[variant](static_cast<u32*>(contents.lanes), contents, geometry);
    contents.is_filled = true;
}

void RegisterFile::make_varying(Contents& contents) {
    if (!contents.is_filled)
        fill(contents);
    contents.shape = varying;
}

void RegisterFile::merge(Slot slot, const void* lanes) {
    Contents& contents = slots_[slot];
    make_varying(contents);
    if (contents.is_wide)
        vectorized<blend<u64>>[variant](static_cast<u64*>(contents.lanes), static_cast<const u64*>(lanes), active,
                                        active_warps);
    else
        vectorized<blend<u32>>[variant](static_cast<u32*>(contents.lanes), static_cast<const u32*>(lanes), active,
                                        active_warps);
}

void RegisterFile::merge_linear(Slot slot, u64 base, s64 across, s64 down) {
    const Contents& old = slots_[slot];
    if (old.shape != varying && old.base == base && old.across == across && old.down == down)
        return;
    Contents value{.base = base, .across = across, .down = down, .lanes = spares_[0], .is_wide = old.is_wide};
    fill(value);
    merge(slot, value.lanes);
}

void RegisterFile::commit_and_inspect(Slot slot) {
    commit(slot);
    Contents& contents = slots_[slot];
    if (!is_kept(slot) && (contents.is_wide ? vectorized<fit<u64>> : vectorized<fit<u32>>)[variant](contents, geometry))
        contents.shape = (contents.across | contents.down) == 0 ? uniform : linear;
}

u64 RegisterFile::get(Slot slot, unsigned lane) const {
    const Contents& contents = slots_[slot];
    if (contents.is_filled)
        return contents.is_wide ? static_cast<const u64*>(contents.lanes)[lane]
                                : static_cast<const u32*>(contents.lanes)[lane];
    const u64 value = contents.base + static_cast<u64>(contents.across) * geometry.column_of[lane] +
                      static_cast<u64>(contents.down) * geometry.row_of[lane];
    return contents.is_wide ? value : static_cast<u32>(value);
}

void RegisterFile::set(Slot slot, unsigned lane, u64 value) {
    Contents& contents = slots_[slot];
    make_varying(contents);
    if (contents.is_wide)
        static_cast<u64*>(contents.lanes)[lane] = value;
    else
        static_cast<u32*>(contents.lanes)[lane] = static_cast<u32>(value);
}

} // namespace latecu::ptx
