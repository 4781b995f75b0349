// Warp collectives: `shfl`, `vote`, `match`, `redux`, `elect` and `activemask`.
#include "instructions.hpp"

namespace latecu::ptx {
namespace {

void active_mask(Gang& gang, const Op& op) {
    for (const unsigned warp : Bits{gang.geometry.warps})
        std::fill_n(gang.scratch<u32>() + warp * warp_size, warp_size, gang.active.warp(warp));
    gang.commit_and_inspect(op.result());
}

// The forms without `.sync` are for whichever lanes are there.
Value members_of(Decoder& d) {
    if (d.take(Modifier::sync))
        return d.source(d.operand(d.operand_count() - 1));
    const Value active = d.temporary(false);
    d.emit(handlers<active_mask>, {active}, {});
    return active;
}

struct Pick {
    u32 lane;
    bool is_in_range;
};

template <Modifier mode>
LATECU_PTX_INLINE Pick pick(u32 own, u32 b, u32 c) {
    const u32 distance = b & 31, segment = c >> 8 & 31;
    const u32 first = own & segment, bound = first | (c & 31 & ~segment);
    const u32 wanted = mode == Modifier::up     ? own - distance
                       : mode == Modifier::down ? own + distance
                       : mode == Modifier::bfly ? own ^ distance
                                                : first | (distance & ~segment);
    const bool is_in_range =
        mode == Modifier::up ? static_cast<s32>(wanted) >= static_cast<s32>(bound) : wanted <= bound;
    return {is_in_range ? wanted : own, is_in_range};
}

// What a lane that takes no part gives is undefined. Here it is zero.
template <Modifier mode>
void shuffle(const WarpOperands& warp) {
    const auto [a, b, c] = warp.sources;
    for (const unsigned lane : Bits{warp.present}) {
        const Pick picked = pick<mode>(lane, b[lane], c[lane]);
        warp.results[0][lane] = warp.present >> picked.lane & 1 ? a[picked.lane] : 0;
        if (warp.results[1])
            warp.results[1][lane] = to_lane(picked.is_in_range);
    }
}

// What it reads beyond the warp, and drops, is still within the gang's registers.
LATECU_PTX_INLINE void slide(u32* __restrict to, const u32* __restrict from, std::ptrdiff_t distance,
                             const u32* __restrict moves) {
    for (std::ptrdiff_t lane = 0; lane < std::ptrdiff_t{warp_size}; ++lane)
        to[lane] = (from[lane + distance] & moves[lane]) | (from[lane] & ~moves[lane]);
}

// The fast path: whole warps are active, and every lane has the same distance and segment.
template <Modifier mode>
LATECU_PTX_INLINE const Op* shuffle_alike(Gang& gang, const Op& op) {
    const RegisterValue &b = gang[op.source(2)], &c = gang[op.source(3)];
    u32 everywhere = whole_warp;
    for (const unsigned warp : Bits{gang.active_warps})
        everywhere &= gang.active.warp(warp);
    if (b.shape != uniform || c.shape != uniform || gang[op.source(1)].shape == uniform || everywhere != whole_warp)
        return Gang::run_collective(gang, op);
    if (gang.is_observed) {
        gang.report_arrival(op);
        gang.report_collective(op, false);
    }

    u32 lanes[warp_size], is_in_range[warp_size];
    for (u32 lane = 0; lane < warp_size; ++lane) {
        const Pick picked = pick<mode>(lane, static_cast<u32>(b.base), static_cast<u32>(c.base));
        lanes[lane] = picked.lane;
        is_in_range[lane] = to_lane(picked.is_in_range);
    }
    const u32* const from = gang.read<u32>(op.source(1), 1).lanes;
    if constexpr (mode == Modifier::up || mode == Modifier::down) {
        const auto distance = static_cast<std::ptrdiff_t>(b.base % warp_size);
        for (const std::size_t warp : Bits{gang.active_warps})
            slide(gang.scratch<u32>() + warp * warp_size, from + warp * warp_size,
                  mode == Modifier::up ? -distance : distance, is_in_range);
    } else {
        permute_warps[gang.variant](gang.scratch<u32>(), from, lanes, gang.active_warps);
    }
    if (op.results > 1)
        for (const unsigned warp : Bits{gang.active_warps})
            std::copy_n(is_in_range, warp_size, gang.scratch<u32>(1) + warp * warp_size);
    gang.commit_all(op);
    return &op + 1;
}

template <Modifier mode>
void emit_shuffle(Decoder& d) {
    const Values from{members_of(d), d.source(d.operand(1)), d.source(d.operand(2)), d.source(d.operand(3))};
    Values to = d.results();
    if (to.size() > 1 && !d.is_read(d.operand(0).elements[1]))
        to.pop_back();
    d.emit(vector_handlers<shuffle_alike<mode>>, to, from, Collective{shuffle<mode>});
}

/// Calls `action(lanes, members)` for each set of lanes that name the same members.
template <class Action>
void for_each_group(const WarpOperands& warp, const Action& action) {
    for (u32 rest = warp.present; rest != 0;) {
        const u32 members = warp.members[*Bits{rest}];
        u32 lanes = 0;
        for (unsigned lane = 0; lane < warp_size; ++lane)
            lanes |= u32{warp.members[lane] == members} << lane;
        action(lanes & rest, members & warp.present);
        rest &= ~lanes;
    }
}

void set_lanes(u32* results, u32 lanes, u32 value) {
    if (lanes == whole_warp)
        std::fill_n(results, warp_size, value);
    else
        for (const unsigned lane : Bits{lanes})
            results[lane] = value;
}

template <Modifier mode>
void vote(const WarpOperands& warp) {
    const u32 true_lanes = top_bits.front()(warp.sources[0], 1).warp(0);
    for_each_group(warp, [&](u32 lanes, u32 members) {
        const u32 ballot = true_lanes & members;
        set_lanes(warp.results[0], lanes,
                  mode == Modifier::ballot ? ballot
                                           : to_lane(mode == Modifier::any   ? ballot != 0
                                                     : mode == Modifier::all ? ballot == members
                                                                             : ballot == 0 || ballot == members));
    });
}

// The sources are the halves of the value.
template <bool needs_all>
void match(const WarpOperands& warp) {
    const u32 *low = warp.sources[0], *high = warp.sources[1];
    for (const unsigned lane : Bits{warp.present}) {
        const u32 members = warp.members[lane] & warp.present;
        u32 alike = 0;
        for (const unsigned other : Bits{members})
            alike |= u32{low[other] == low[lane] && high[other] == high[lane]} << other;
        warp.results[0][lane] = needs_all && alike != members ? 0 : alike;
        if (warp.results[1])
            warp.results[1][lane] = to_lane(alike == members);
    }
}

template <class Combine>
void reduce(const WarpOperands& warp) {
    for_each_group(warp, [&](u32 lanes, u32 members) {
        u32 total = members == 0 ? 0 : warp.sources[0][*Bits{members}];
        for (const unsigned lane : Bits{members & (members - 1)})
            total = static_cast<u32>(Combine{}(total, warp.sources[0][lane]));
        set_lanes(warp.results[0], lanes, total);
    });
}

template <class Combine>
Collective reducing(Combine /*combine*/) {
    return {reduce<Combine>};
}

void elect(const WarpOperands& warp) {
    for (const unsigned lane : Bits{warp.present}) {
        const unsigned leader = *Bits{warp.members[lane] & warp.present};
        warp.results[0][lane] = leader;
        if (warp.results[1])
            warp.results[1][lane] = to_lane(lane == leader);
    }
}

void emit_collective(Decoder& d, Values from, const Collective& collective) {
    from.insert(from.begin(), members_of(d));
    d.emit(handlers<Gang::run_collective>, d.results(), from, collective);
}

} // namespace

void decode_activemask(Decoder& d) {
    d.emit(handlers<active_mask>, d.results(), {});
}

void decode_shfl(Decoder& d) {
    (d.take(M::up)     ? emit_shuffle<M::up>
     : d.take(M::down) ? emit_shuffle<M::down>
     : d.take(M::bfly) ? emit_shuffle<M::bfly>
                       : emit_shuffle<M::idx>)(d);
    d.take(M::idx);
}

void decode_vote(Decoder& d) {
    const auto exchange = d.take(M::ballot) ? vote<M::ballot>
                          : d.take(M::any)  ? vote<M::any>
                          : d.take(M::all)  ? vote<M::all>
                                            : vote<M::uni>;
    d.take(M::uni);
    emit_collective(d, {d.source(d.operand(1))}, {exchange});
}

void decode_match(Decoder& d) {
    const Value value = d.source(d.operand(1));
    Value high = d.constant(0);
    if (d.type() == Type::b64)
        d.compute({high = d.temporary(false)}, {value}, [](u64 a) { return static_cast<u32>(a >> 32); });
    d.take(Modifier::any);
    emit_collective(d, {d.fit(value, false), high}, {d.take(Modifier::all) ? match<true> : match<false>});
}

void decode_redux(Decoder& d) {
    const bool has_sign = is_signed(d.type());
    emit_collective(d, {d.source(d.operand(1))},
                    d.take(M::add)    ? reducing([](u32 a, u32 b) { return a + b; })
                    : d.take(M::and_) ? reducing([](u32 a, u32 b) { return a & b; })
                    : d.take(M::or_)  ? reducing([](u32 a, u32 b) { return a | b; })
                    : d.take(M::xor_) ? reducing([](u32 a, u32 b) { return a ^ b; })
                    : d.take(M::min)  ? (has_sign ? reducing([](s32 a, s32 b) { return std::min(a, b); })
                                                  : reducing([](u32 a, u32 b) { return std::min(a, b); }))
                    : has_sign        ? reducing([](s32 a, s32 b) { return std::max(a, b); })
                                      : reducing([](u32 a, u32 b) { return std::max(a, b); }));
    d.take(M::max);
}

void decode_elect(Decoder& d) {
    emit_collective(d, {}, {elect});
}

} // namespace latecu::ptx
