#include "doubts.hpp"

#include "../machine/grid.hpp"

#include <numeric>

namespace latecu::ptx {
namespace {

enum class Rule : u8 {
    arithmetic, ///< Any source in doubt spoils the result.
    moving,     ///< Likewise, but padding stays padding.
    merging,    ///< The result has bits of each source, so it takes all of them to spoil it.
    none        ///< Its results mix those of many lanes, or come from memory.
};

Rule rule_of(const Form& form) {
    switch (form.opcode) {
        using enum Opcode;
    case or_:
        return form.type() == Type::pred ? Rule::arithmetic : Rule::merging;
    case mov:
    case prmt:
    case bfi:
    case shf:
    case lop3:
        return Rule::merging;
    case ld:
    case cvt:
    case shl:
    case shr:
    case bfe:
    case and_:
    case selp:
        return Rule::moving;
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
        return Rule::none;
    default:
        return Rule::arithmetic;
    }
}

// Whether one sound operand of two makes the other harmless.
bool masks(const Form& form, u64 sound) {
    const unsigned bits = bits_of(form.type());
    const u64 value = sound << (64 - std::min(bits, 64U));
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

void Doubts::clear() {
    registers_.clear();
    local_.clear();
}

const Doubt* Doubts::in(Slot slot, unsigned lane) const {
    return slot < registers_.size() && registers_[slot].lanes.has(lane) ? &registers_[slot].doubts[lane] : nullptr;
}

const Doubt* Doubts::in_any_lane(const Gang& gang, Slot slot) const {
    const Mask lanes = lanes_of(slot) & gang.active;
    return lanes ? in(slot, lanes.first()) : nullptr;
}

void Doubts::before(Gang& gang, const Op& op) {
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
    if (form.opcode == Opcode::shfl && op.sources == 4)
        return shuffle(gang, op);
    const Rule rule = rule_of(form);
    if (rule == Rule::none)
        return;
    for (const unsigned lane : lanes)
        if (const Doubt* source = computed(gang, op, form, lane)) {
            Doubt doubt = *source;
            doubt.may_be_padding = doubt.may_be_padding && rule != Rule::arithmetic;
            for (unsigned i = 0; i < op.results; ++i)
                add(op.result(i), lane, doubt);
        }
}

const Doubt* Doubts::computed(const Gang& gang, const Op& op, const Form& form, unsigned lane) const {
    const auto of = [&](unsigned source) { return in(op.source(source), lane); };
    const auto value = [&](unsigned source) { return gang.get(op.source(source), lane); };
    if (op.sources == 1)
        return of(0);
    if (form.opcode == Opcode::selp && op.sources == 3)
        return of(2) ? of(2) : of(static_cast<u32>(value(2)) != 0 ? 0 : 1);
    if (rule_of(form) == Rule::merging)
        return of(1) && (form.opcode != Opcode::lop3 || op.sources < 3 || of(2)) ? of(0) : nullptr;

    const bool is_masked = !of(0) != !of(1) && masks(form, value(of(0) ? 1 : 0));
    for (unsigned i = is_masked ? 2 : 0; i < op.sources; ++i)
        if (of(i))
            return of(i);
    return nullptr;
}

// Shuffling the lanes' numbers shows where each value goes.
void Doubts::shuffle(Gang& gang, const Op& op) {
    if (!gang.has_members(op))
        return;
    for (const unsigned warp : Bits{gang.active_warps}) {
        const unsigned first = warp * warp_size;
        u32 sources[4][warp_size]{}, from[warp_size]{};
        for (const unsigned lane : Bits{gang.active.warp(warp)})
            for (const unsigned i : {0, 2, 3})
                sources[i][lane] = static_cast<u32>(gang.get(op.source(i), first + lane));
        std::iota(sources[1], sources[1] + warp_size, 1U);
        op.state<Collective>().exchange(
            {gang.active.warp(warp), sources[0], {sources[1], sources[2], sources[3]}, {from, nullptr}});
        for (const unsigned lane : Bits{gang.active.warp(warp)})
            if (const Doubt* doubt = from[lane] == 0 ? nullptr : in(op.source(1), first + from[lane] - 1))
                add(op.result(), first + lane, *doubt);
    }
}

void Doubts::after(const Op& op, const Mask& lanes) {
    for (unsigned i = 0; i < op.results; ++i)
        if (op.result(i) < registers_.size())
            registers_[op.result(i)].lanes -= lanes;
    for (const auto& [slot, lane, doubt] : results_) {
        if (slot >= registers_.size())
            registers_.resize(slot + 1);
        Register& target = registers_[slot];
        target.doubts.resize(std::max<std::size_t>(target.doubts.size(), round_up(lane + 1, warp_size)));
        target.lanes.add(lane);
        target.doubts[lane] = doubt;
    }
    results_.clear();
}

void Doubts::move_local(const Op& op, unsigned lane, u64 offset, unsigned size) {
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
        } else if (const Doubt* doubt = in(op.source(1 + i), lane)) {
            for (u64 byte = start; byte < end; ++byte)
                local_[{lane, byte}] = *doubt;
        }
    }
}

void Doubts::erase_local(unsigned lane, u64 from, u64 to) {
    local_.erase(local_.lower_bound({lane, from}), local_.lower_bound({lane, to}));
}

void Doubts::copy_local(unsigned lane, u64 from, u64 to, u64 size) {
    erase_local(lane, to, to + size);
    for (auto byte = local_.lower_bound({lane, from});
         byte != local_.end() && byte->first < LocalByte{lane, from + size}; ++byte)
        local_[{lane, to + (byte->first.second - from)}] = byte->second;
}

// What is passed through a pointer to a function is taken for sound.
void Doubts::call(const Gang& gang, const Op& op) {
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

// So are the registers that recursion has saved.
void Doubts::leave(const Gang& gang) {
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
