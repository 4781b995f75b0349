#include "uninitialized_shadow.hpp"

#include "../machine/grid.hpp"

#include <numeric>

namespace latecu::ptx {
namespace {

enum class Propagation : u8 {
    arithmetic, ///< The result is uninitialised if any source is.
    moving,     ///< Likewise, but padding stays padding.
    merging,    ///< The result has bits of each source, and is uninitialised only if all are.
    none        ///< Its results mix those of many lanes, or come from memory.
};

Propagation propagation_of(const Form& form) {
    switch (form.opcode) {
        using enum Opcode;
    case or_:
        return form.type() == Type::pred ? Propagation::arithmetic : Propagation::merging;
    case mov:
    case prmt:
    case bfi:
    case shf:
    case lop3:
        return Propagation::merging;
    case ld:
    case cvt:
    case shl:
    case shr:
    case bfe:
    case and_:
    case selp:
        return Propagation::moving;
    case atom:
    case bar:
    case barrier:
    case shfl:
    case vote:
    case match:
    case redux:
    case mma:
    case wmma:
    case movmatrix:
        return Propagation::none;
    default:
        return Propagation::arithmetic;
    }
}

// Whether the initialised operand of two makes the other one irrelevant.
bool masks(const Form& form, u64 initialized) {
    const unsigned bits = bits_of(form.type());
    const u64 value = initialized << (64 - std::min(bits, 64U));
    switch (form.opcode) {
    case Opcode::or_:
        return value != 0;
    case Opcode::and_:
        // One that keeps the top bit clears a field, and that is how a bit-field is first written.
        return value == 0 || (bits > 1 && value >> 63 != 0);
    case Opcode::mul:
    case Opcode::mad:
        return value == 0 && !is_float(form.type());
    default:
        return false;
    }
}

} // namespace

void UninitializedShadow::clear() {
    registers_.clear();
    local_.clear();
}

const Origin* UninitializedShadow::origin_in(Slot slot, unsigned lane) const {
    return slot < registers_.size() && registers_[slot].lanes.has(lane) ? &registers_[slot].origins[lane] : nullptr;
}

const Origin* UninitializedShadow::origin_in_any_lane(const Gang& gang, Slot slot) const {
    const Mask lanes = lanes_of(slot) & gang.active;
    return lanes ? origin_in(slot, lanes.first()) : nullptr;
}

void UninitializedShadow::before(const Gang& gang, const Op& op) {
    if (is<Stacks::call>(op))
        return call(gang, op);
    if (is<Stacks::leave>(op))
        return leave(gang);
    if (is<Stacks::load>(op) || is<Stacks::store>(op)) {
        const auto [offset, size] = op.state<FrameRange>();
        for (const unsigned lane : gang.active)
            erase_local(lane, gang.stacks.base(lane) + offset, gang.stacks.base(lane) + offset + size);
        return;
    }

    Mask lanes;
    for (unsigned i = 0; i < op.sources; ++i)
        lanes |= lanes_of(op.source(i));
    if (!(lanes &= gang.active) || op.results == 0)
        return;
    const Form& form = *gang.grid->code.sites[op.site]->form;
    const Propagation rule = propagation_of(form);
    if (rule == Propagation::none)
        return;
    for (const unsigned lane : lanes)
        if (const Origin* source = result_origin(gang, op, form, lane)) {
            Origin origin = *source;
            origin.may_be_padding = origin.may_be_padding && rule != Propagation::arithmetic;
            for (unsigned i = 0; i < op.results; ++i)
                add(op.result(i), lane, origin);
        }
}

const Origin* UninitializedShadow::result_origin(const Gang& gang, const Op& op, const Form& form,
                                                 unsigned lane) const {
    const auto of = [&](unsigned source) { return origin_in(op.source(source), lane); };
    const auto value = [&](unsigned source) { return gang.get(op.source(source), lane); };
    if (op.sources == 1)
        return of(0);
    if (form.opcode == Opcode::selp && op.sources == 3)
        return of(2) ? of(2) : of(static_cast<u32>(value(2)) != 0 ? 0 : 1);
    if (propagation_of(form) == Propagation::merging)
        return of(1) && (form.opcode != Opcode::lop3 || op.sources < 3 || of(2)) ? of(0) : nullptr;

    const bool is_masked = !of(0) != !of(1) && masks(form, value(of(0) ? 1 : 0));
    for (unsigned i = is_masked ? 2 : 0; i < op.sources; ++i)
        if (of(i))
            return of(i);
    return nullptr;
}

// Shuffling the lanes' numbers shows where each value goes.
void UninitializedShadow::shuffle(const Gang& gang, unsigned warp, u32 lanes, const Op* const* ops) {
    const unsigned first = warp * warp_size;
    u32 sources[4][warp_size]{}, from[warp_size]{};
    for (const unsigned lane : Bits{lanes})
        for (const unsigned i : {0, 2, 3})
            sources[i][lane] = static_cast<u32>(gang.get(ops[lane]->source(i), first + lane));
    std::iota(sources[1], sources[1] + warp_size, 0U);
    ops[*Bits{lanes}]->state<Collective>().exchange(
        {whole_warp, sources[0], {sources[1], sources[2], sources[3]}, {from, nullptr}});
    for (const unsigned lane : Bits{lanes}) {
        const Op& op = *ops[lane];
        const unsigned other = from[lane];
        if (other != lane && ((lanes & sources[0][lane]) >> other & 1) == 0)
            add(op.result(), first + lane,
                {.address = other,
                 .site = op.site,
                 .thread = static_cast<u16>(gang.first_thread + first + lane),
                 .is_shuffled = true});
        else if (const Origin* origin = origin_in(ops[other]->source(1), first + other))
            add(op.result(), first + lane, *origin);
    }
}

void UninitializedShadow::trust(unsigned lane, Origin origin) {
    for (Register& each : registers_)
        if (each.lanes.has(lane) && each.origins[lane].is_same_read(origin))
            each.lanes -= Mask::of_warp(lane / warp_size, 1U << lane % warp_size);
    for (auto byte = local_.lower_bound({lane, 0}); byte != local_.end() && byte->first.first == lane;)
        byte = byte->second.is_same_read(origin) ? local_.erase(byte) : std::next(byte);
}

void UninitializedShadow::after(const Op& op, const Mask& lanes) {
    for (unsigned i = 0; i < op.results; ++i)
        if (op.result(i) < registers_.size())
            registers_[op.result(i)].lanes -= lanes;
    for (const auto& [slot, lane, origin] : results_) {
        if (slot >= registers_.size())
            registers_.resize(slot + 1);
        Register& target = registers_[slot];
        target.origins.resize(std::max<std::size_t>(target.origins.size(), round_up(lane + 1, warp_size)));
        target.lanes.add(lane);
        target.origins[lane] = origin;
    }
    results_.clear();
}

void UninitializedShadow::move_local(const Op& op, unsigned lane, u64 offset, unsigned size) {
    const bool loads = op.sources == 1;
    const unsigned count = loads ? op.results : op.sources - 1U;
    if (!loads)
        erase_local(lane, offset, offset + size);
    for (unsigned i = 0; i < count; ++i) {
        const u64 start = offset + i * (size / count), end = start + size / count;
        if (loads) {
            const auto first = local_.lower_bound({lane, start});
            if (std::distance(first, local_.lower_bound({lane, end})) == size / count)
                add(op.result(i), lane, first->second);
        } else if (const Origin* origin = origin_in(op.source(1 + i), lane)) {
            for (u64 byte = start; byte < end; ++byte)
                local_[{lane, byte}] = *origin;
        }
    }
}

void UninitializedShadow::erase_local(unsigned lane, u64 from, u64 to) {
    local_.erase(local_.lower_bound({lane, from}), local_.lower_bound({lane, to}));
}

void UninitializedShadow::copy_local(unsigned lane, u64 from, u64 to, u64 size) {
    erase_local(lane, to, to + size);
    for (auto byte = local_.lower_bound({lane, from});
         byte != local_.end() && byte->first < LocalByte{lane, from + size}; ++byte)
        local_[{lane, to + (byte->first.second - from)}] = byte->second;
}

// The arguments of a call through a function pointer count as initialised.
void UninitializedShadow::call(const Gang& gang, const Op& op) {
    const Call& call = *op.state<const Call*>();
    if (call.routine == no_index)
        return;
    const Routine& callee = gang.grid->code.routines[call.routine];
    for (const unsigned lane : gang.active) {
        const u64 base = round_up(gang.stacks.top(lane), callee.frame_alignment);
        for (std::size_t i = 0; i < call.arguments.size(); ++i)
            copy_local(lane, gang.stacks.base(lane) + call.arguments[i].offset, base + callee.parameters[i].offset,
                       call.arguments[i].size);
    }
}

// The registers that a recursive call has saved and restored count as initialised.
void UninitializedShadow::leave(const Gang& gang) {
    for (const unsigned lane : gang.active) {
        const Stacks::Frame &callee = gang.stacks.frame(lane), &caller = gang.stacks.caller(lane);
        const Call& call = *callee.call->state<const Call*>();
        for (std::size_t i = 0; i < call.results.size(); ++i)
            copy_local(lane, callee.base + callee.routine->results[i].offset, caller.base + call.results[i].offset,
                       call.results[i].size);
        erase_local(lane, caller.top, UINT64_MAX);
        for (const Slot slot : call.saved)
            if (slot < registers_.size())
                registers_[slot].lanes -= Mask::of_warp(lane / warp_size, 1U << lane % warp_size);
    }
}

} // namespace latecu::ptx
