#include "memory.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

void prefetch_rows(const Sweep& sweep, std::uintptr_t ahead) {
    if (static_cast<u64>(sweep.across) > cache_line / 4)
        return;
    const std::size_t end = sweep.down == 0 ? sweep.first + 1 : sweep.end;
    std::uintptr_t row = reinterpret_cast<std::uintptr_t>(sweep.start) + ahead;
    for (std::size_t lane = sweep.first; lane < end; lane += sweep.pitch, row += sweep.down)
        prefetch(row, sweep.length * sweep.across);
}

template <class Lane>
LATECU_PTX_INLINE void add_offset(u64* __restrict addresses, Source<Lane> bases, u64 offset, u64 mask, u32 warps) {
    for (const std::size_t warp : Bits{warps}) {
        const Lane* __restrict from = bases.warp(warp);
        for (std::size_t i = 0; i < warp_size; ++i)
            addresses[warp * warp_size + i] = (from[i] + offset) & mask;
    }
}

// Whether every active lane's address is aligned and in the region, which has room for one access at least. Sums of
// addresses and offsets wrap round as a Word.
template <class Lane, class Word>
LATECU_PTX_INLINE bool translate(std::byte** __restrict pointers, Source<Lane> bases, u64 offset, const Gang& gang,
                                 const Region& region, u64 size, std::byte* sink) {
    const auto to_region = static_cast<Word>(offset - region.start), last = static_cast<Word>(region.size - size);
    const auto data = reinterpret_cast<std::uintptr_t>(region.data), idle = reinterpret_cast<std::uintptr_t>(sink);
    // A place outside the region sets the top bit of itself or of what is left.
    const Word top_bit = Word{1} << (8 * sizeof(Word) - 1), wrong_bits = top_bit | static_cast<Word>(size - 1);
    Word wrong = static_cast<Word>(region.start) & static_cast<Word>(size - 1);
    for (const std::size_t warp : Bits{gang.active_warps}) {
        const Lane* __restrict from = bases.warp(warp);
        const auto one_warp = [&](auto is_active) {
            for (std::size_t i = 0; i < warp_size; ++i) {
                const Word place = static_cast<Word>(from[i]) + to_region;
                wrong |= (place | ((last - place) & top_bit)) & (Word{0} - is_active(i));
                pointers[warp * warp_size + i] = reinterpret_cast<std::byte*>(is_active(i) ? data + place : idle);
            }
        };
        if (const u32 active = gang.active.warp(warp); active == whole_warp)
            one_warp([](std::size_t) { return true; });
        else
            one_warp([active](std::size_t i) { return (active & lane_bits[i]) != 0; });
    }
    return (wrong & wrong_bits) == 0;
}

struct Spread {
    u32 inside, following, repeating;
};

// Of one warp's addresses. See Access.
LATECU_PTX_INLINE Spread find_offsets(u64* __restrict offsets, const u64* __restrict addresses, const Region& region,
                                      u64 size) {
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

void Memory::forget() {
    hints_ = {};
    answers_ = 0;
}

void Memory::turn_to(const Block& block) {
    shared_ = {
        block.grid->code.shared_start, block.grid->shared_bytes(), block.shared, 0, block.shared_stride, Space::shared};
}

Region Memory::ask_host(Gang& gang, u64 address) {
    for (std::size_t i = 0; i < std::min(answers_, recent_.size()); ++i)
        if (recent_[i].holds(address, 1))
            return recent_[i];
    Grid& grid = *gang.grid;
    Allocation found;
    if (address - window::grid < window::size && grid.launch().is_cooperative)
        found = {window::grid, grid.barrier.size(), grid.barrier.data()};
    else if (address < window::shared)
        found = grid.host().find(address);
    if (!found.data || address - found.address >= found.size)
        return {};
    return recent_[answers_++ % recent_.size()] = {
               found.address,      found.size,          found.data,   0, 0, Space::global,
               found.is_read_only, found.is_heap_block, found.written};
}

Region Memory::look_up(Gang& gang, const Op& op, Space space, u64 address, unsigned lane) {
    u64 base = 0;
    if (space == Space::generic) {
        base = address & ~(window::size - 1);
        space = base == window::shared       ? Space::shared
                : base == window::local      ? Space::local
                : base == window::parameters ? Space::param
                                             : Space::global;
    }
    if (space == Space::param && base == 0 && address < first_parameter / 2)
        space = Space::local;

    const Grid& grid = *gang.grid;
    switch (space) {
    case Space::shared:
        return {base + shared_.start, shared_.size, shared_.data, 0, shared_.down, space};
    case Space::local:
        return {base,
                lane == gang_size ? gang.stacks.lowest_top(gang.active) : gang.stacks.top(lane),
                gang.stacks.memory(0),
                gang.stacks.stride(),
                gang.stacks.stride() * gang.geometry.columns,
                space};
    case Space::param:
        return {base + first_parameter,
                grid.code.parameter_bytes,
                const_cast<std::byte*>(grid.launch().parameters.data()),
                0,
                0,
                space,
                true};
    default:
        Region& hint = hints_[op.site % hints_.size()];
        if (!hint.holds(address, 1))
            hint = ask_host(gang, address);
        return hint;
    }
}

void Memory::settle() {
    sums.settle();
    summed_.clear();
}

void Memory::order_with_sums(const Region& region, const Reference& reference) {
    if (region.space != Space::global)
        return;
    const bool is_summed = std::ranges::find(summed_, region.data) != summed_.end();
    if (reference.may_wait && !is_summed) {
        constexpr std::size_t most_regions = 16;
        if (summed_.size() == most_regions)
            settle();
        summed_.push_back(region.data);
    } else if (!reference.may_wait && (is_summed || reference.order > Order::relaxed)) {
        settle();
    }
}

LATECU_PTX_INLINE const Region& Memory::region_of(Gang& gang, const Op& op, const Reference& reference, u64 address) {
    const Space space = reference.space;
    if (space == Space::shared)
        return shared_;
    const Region& hint = hints_[op.site % hints_.size()];
    if (uses_hints(space) && hint.holds(address, 1) && !concerns_sums(reference))
        return hint;
    return region_of_anew(gang, op, reference, address);
}

[[gnu::noinline]] const Region& Memory::region_of_anew(Gang& gang, const Op& op, const Reference& reference,
                                                       u64 address) {
    other_ = look_up(gang, op, reference.space, address, gang_size);
    if (concerns_sums(reference))
        order_with_sums(other_, reference);
    return other_;
}

/// A rectangle of one row may run on through those that follow.
struct Memory::Rectangle {
    s64 left, top, more_columns, more_rows;
    bool is_exact;
};

LATECU_PTX_INLINE bool Memory::sweep_over(Gang& gang, const Op& op, const Reference& reference, const Rectangle& lanes,
                                          Sweep& found) {
    const Contents& address = gang[op.source()];
    const s64 across = address.across, down = address.down, columns = gang.geometry.columns;
    // How far the first lane's address is from lane 0's, and the least and the greatest from that.
    const s64 corner = across * lanes.left + down * lanes.top;
    const s64 width = across * lanes.more_columns, height = down * lanes.more_rows;
    const s64 least = std::min<s64>(width, 0) + std::min<s64>(height, 0), most = width + height - least;

    u64 lowest = address.base + reference.offset + corner + least;
    if (!reference.is_wide)
        lowest = static_cast<u32>(lowest);
    if (((lowest | across | down) & (reference.size - 1)) != 0)
        return false;
    const Region& region = region_of(gang, op, reference, lowest);
    if (!region.holds(lowest, static_cast<u64>(most - least) + reference.size) || !region.allows(reference))
        return false;

    std::byte* const start = region.data + (lowest - region.start - least);
    found.start = start + (region.across * lanes.left + region.down * lanes.top);
    found.origin = reinterpret_cast<std::uintptr_t>(start) - corner;
    found.across = across + static_cast<s64>(region.across);
    found.down = down + static_cast<s64>(region.down);
    found.first = static_cast<std::size_t>(lanes.top * columns + lanes.left);
    found.length = static_cast<std::size_t>(lanes.more_columns + 1);
    found.end = found.first + static_cast<std::size_t>(lanes.more_rows * columns) + found.length;
    found.pitch = lanes.more_rows == 0 ? gang_size : static_cast<std::size_t>(columns);
    found.is_exact = lanes.is_exact;
    if (const std::uintptr_t step = region.size > surely_cached ? leap(op.site, found.start) : 0)
        prefetch_rows(found, step);
    return true;
}

[[gnu::noinline]] bool Memory::sweep_rows(Gang& gang, const Op& op, const Reference& reference, Sweep& found) {
    const Geometry& geometry = gang.geometry;
    const s64 top = geometry.row_of[gang.first_active], more_rows = geometry.row_of[gang.last_active] - top;
    const s64 left = geometry.column_of[gang.first_active], right = geometry.column_of[gang.last_active];
    const bool is_exact = more_rows == 0 ? gang.is_dense : gang.is_rectangle;
    const Rectangle lanes = is_exact || more_rows == 0 ? Rectangle{left, top, right - left, more_rows, is_exact}
                                                       : Rectangle{0, top, geometry.columns - 1, more_rows, false};
    return sweep_over(gang, op, reference, lanes, found);
}

bool Memory::sweep(Gang& gang, const Op& op, const Reference& reference, Sweep& found) {
    const Contents& address = gang[op.source()];
    if (address.shape == varying || gang.is_observed || !address.has_short_steps())
        return false;
    if (!gang.geometry.is_flat(address.across, address.down) || (!gang.is_dense && gang.is_rectangle) ||
        (shared_.down != 0 && reference.space != Space::global))
        return sweep_rows(gang, op, reference, found);
    return sweep_over(gang, op, reference,
                      {gang.first_active, 0, gang.last_active - gang.first_active, 0, gang.is_dense}, found);
}

const u64* Memory::addresses(Gang& gang, Slot slot, const Reference& reference) {
    const auto offset = static_cast<u64>(reference.offset);
    const u64 mask = reference.is_wide ? UINT64_MAX : UINT32_MAX;
    if (gang[slot].is_wide)
        vectorized<add_offset<u64>>[gang.variant](addresses_.data(), gang.read<u64>(slot, 0), offset, mask,
                                                  gang.active_warps);
    else
        vectorized<add_offset<u32>>[gang.variant](addresses_.data(), gang.read<u32>(slot, 0), offset, mask,
                                                  gang.active_warps);
    return addresses_.data();
}

template <class Lane>
bool Memory::locate_together(Gang& gang, const Op& op, const Reference& reference, Source<Lane> bases, u64 offset) {
    const u64 first = bases[gang.first_active] + offset;
    const Region& region = region_of(gang, op, reference, reference.is_wide ? first : static_cast<u32>(first));
    // Addresses of 32 bits reach only regions that end well within those.
    if (region.size < reference.size || !region.allows(reference) ||
        (!reference.is_wide && region.start + region.size > INT32_MAX))
        return false;
    const auto& check_all = reference.is_wide ? vectorized<translate<Lane, Lane>> : vectorized<translate<Lane, u32>>;
    if (!check_all[gang.variant](pointers_.data(), bases, offset, gang, region, reference.size, sink_.data()))
        return false;
    if (region.down != 0)
        gang.for_each_lane([&, region](std::size_t lane) { pointers_[lane] += region.offset_of(gang.geometry, lane); });
    located_space_ = region.space;
    is_located_in_heap_ = region.is_heap_block;
    return true;
}

Pointers Memory::locate(Gang& gang, const Op& op, const Reference& reference, const u64* addresses) {
    return locate_together<u64>(gang, op, reference, {addresses, SIZE_MAX}, 0)
               ? pointers_.data()
               : locate_singly(gang, op, reference, addresses);
}

Pointers Memory::locate(Gang& gang, const Op& op, const Reference& reference) {
    const Slot slot = op.source();
    const auto offset = static_cast<u64>(reference.offset);
    const bool are_together =
        gang[slot].is_wide
            ? locate_together(gang, op, reference, gang.read<u64>(slot, 0), offset)
            : !reference.is_wide && locate_together(gang, op, reference, gang.read<u32>(slot, 0), offset);
    return are_together ? pointers_.data() : locate_singly(gang, op, reference, addresses(gang, slot, reference));
}

Pointers Memory::locate_singly(Gang& gang, const Op& op, const Reference& reference, const u64* addresses) {
    located_space_ = Space::generic;
    partial_lanes_ = {};
    pointers_.fill(sink_.data());
    for (const unsigned lane : gang.active)
        pointers_[lane] = check(gang, op, reference, addresses[lane], lane);
    return pointers_.data();
}

std::byte* Memory::check(Gang& gang, const Op& op, const Reference& reference, u64 address, unsigned lane) {
    const Region region = look_up(gang, op, reference.space, address, lane);
    if (!region.holds(address, reference.size) || !region.allows(reference) || address % reference.size != 0)
        return check_partial_word(gang, op, reference, address, lane);
    if (concerns_sums(reference))
        order_with_sums(region, reference);
    return region.data + (address - region.start) + region.offset_of(gang.geometry, lane);
}

std::byte* Memory::find_range(Gang& gang, const Op& op, const Reference& reference, u64 address, u64 bytes,
                              unsigned lane) {
    const Region region = look_up(gang, op, reference.space, address, lane);
    const bool is_good = region.holds(address, bytes) && region.allows(reference) && address % reference.size == 0;
    return is_good ? check(gang, op, reference, address, lane) : nullptr;
}

void Memory::report(Gang& gang, const Op& op, const Reference& reference, const u64* addresses, const Mask& lanes,
                    const Mask& stored, const Mask& unchanged) {
    if ((reference.space == Space::local || reference.space == Space::param) && !gang.is_local_traced)
        return;
    std::array<u64, warp_size> offsets{};
    Access access{.site = op.site,
                  .kind = reference.kind,
                  .order = reference.order,
                  .scope = reference.scope,
                  .size = reference.size,
                  .returns_value = reference.returns_value,
                  .offsets = offsets.data()};
    for (const unsigned warp : Bits{lanes.warps()}) {
        const u64* in_warp = addresses + warp * warp_size;
        for (u32 rest = lanes.warp(warp); rest != 0;) {
            const unsigned first = *Bits{rest};
            const Region region = look_up(gang, op, reference.space, in_warp[first], warp * warp_size + first);
            const Spread spread =
                vectorized<find_offsets>[gang.variant](offsets.data(), in_warp, region, reference.size);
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
            access.stored = stored.warp(warp) & here;
            access.allocation = {access.is_shared ? 0 : region.start, region.size, region.data, region.is_read_only,
                                 region.written};
            for (Observer* observer : gang.grid->observers)
                observer->accessed(access);
        }
    }
}

Pointers Memory::access(Gang& gang, const Op& op, const Reference& reference) {
    const Pointers found = locate(gang, op, reference);
    if (gang.is_observed)
        report(gang, op, reference, addresses(gang, op.source(), reference), gang.active,
               reference.writes() ? gang.active : Mask{});
    return found;
}

void Memory::store(Gang& gang, const Op& op, const Reference& reference, const u64* addresses,
                   const std::byte* values) {
    const Pointers to = locate(gang, op, reference, addresses);
    Mask unchanged;
    const auto store_each = [&](auto size) {
        for (const unsigned lane : gang.active)
            if (gang.is_observed && std::memcmp(to[lane], values + lane * size, size) == 0)
                unchanged.add(lane);
            else
                std::memcpy(to[lane], values + lane * size, size);
    };
    if (reference.size == sizeof(u32))
        store_each(std::integral_constant<std::size_t, sizeof(u32)>{});
    else
        store_each(std::size_t{reference.size});
    if (gang.is_observed)
        report(gang, op, reference, addresses, gang.active, gang.active, unchanged);
}

std::byte* Memory::access(Gang& gang, const Op& op, const Reference& reference, u64 address, unsigned lane) {
    std::byte* found = check(gang, op, reference, address, lane);
    if (gang.is_observed) {
        Mask only;
        only.add(lane);
        addresses_[lane] = address;
        report(gang, op, reference, addresses_.data(), only, reference.writes() ? only : Mask{});
    }
    return found;
}

} // namespace latecu::ptx
