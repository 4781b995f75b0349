// Each function has slots of its own, above those of all that it calls, so only recursion has to save any.
#include "../machine/jumps.hpp"
#include "linker.hpp"

namespace latecu::ptx {
namespace {

// Groups of routines that may call one another, each after those that it calls.
Graph cycles_of(const Graph& calls) {
    std::vector<bool> seen(calls.size());
    std::vector<u32> order = post_order(calls, 0, seen);
    std::ranges::reverse(order);
    const Graph callers = reversed(calls);
    seen.flip();
    Graph cycles;
    for (const u32 routine : order)
        if (!seen[routine])
            cycles.push_back(post_order(callers, routine, seen));
    std::ranges::reverse(cycles);
    return cycles;
}

class Assembler {
public:
    Assembler(std::deque<Draft>& drafts, Code& code) : drafts_(drafts), code_(code), places_(drafts.size()) {}

    void assemble() {
        Graph calls;
        std::size_t steps = 0, operands = 0;
        for (const Draft& draft : drafts_) {
            calls.push_back(draft.callees);
            calls.back().insert(calls.back().end(), draft.candidates.begin(), draft.candidates.end());
            for (const BasicBlock& block : draft.blocks)
                steps += block.steps.size();
            operands += draft.operands.size();
        }
        // Ops point into both.
        code_.ops.reserve(steps);
        code_.operands.reserve(operands);

        const Graph cycles = cycles_of(calls);
        for (u32 cycle = 0; cycle < cycles.size(); ++cycle)
            give_slots(cycles[cycle], cycle, calls);
        code_.narrow_slots = places_[0].end[0];
        code_.wide_slots = places_[0].end[1];
        for (const std::vector<u32>& cycle : cycles)
            for (const u32 routine : cycle)
                if (!drafts_[routine].refusal)
                    add(routine);
    }

private:
    struct Place {
        std::array<u32, 2> first{}, end{}; ///< Of its narrow and its wide slots; the end is its whole cycle's.
        u32 cycle = 0;
    };

    void give_slots(const std::vector<u32>& routines, u32 cycle, const Graph& calls) {
        for (const unsigned width : {0, 1}) {
            u32 next = 0;
            for (const u32 routine : routines)
                for (const u32 callee : calls[routine])
                    next = std::max(next, places_[callee].end[width]);
            for (const u32 routine : routines)
                places_[routine].first[width] = std::exchange(next, next + drafts_[routine].slots[width]);
            for (const u32 routine : routines) {
                places_[routine].end[width] = next;
                places_[routine].cycle = cycle;
            }
        }
    }

    Slot slot_of(u32 routine, Value value) const {
        if (value.is_preset())
            return value.id - Value::first_preset;
        const bool is_wide = drafts_[routine].is_wide[value.id];
        return static_cast<Slot>(code_.presets.size()) + (is_wide ? code_.narrow_slots : 0) +
               places_[routine].first[is_wide] + drafts_[routine].lifetimes[value.id].slot;
    }

    Op op_of(u32 routine, const Step& step) {
        Op op = step.op;
        op.slots = code_.operands.data() + code_.operands.size();
        for (u32 i = 0; i < u32{op.results} + op.sources; ++i)
            code_.operands.push_back(slot_of(routine, drafts_[routine].operands[step.first_operand + i]));
        code_.most_results = std::max<u32>(code_.most_results, op.results);
        code_.most_sources = std::max<u32>(code_.most_sources, op.sources);
        return op;
    }

    void add(u32 routine) {
        Draft& draft = drafts_[routine];
        const Op* const entry = code_.ops.data() + code_.ops.size();
        std::vector<const Op*> starts{entry};
        for (const BasicBlock& block : draft.blocks)
            starts.push_back(starts.back() + block.steps.size());
        code_.routines[routine].entry = entry;
        code_.routines[routine].length = static_cast<u32>(starts.back() - entry);

        for (const Step& step : draft.prologue)
            code_.prologue.push_back(op_of(routine, step));
        for (const BasicBlock& block : draft.blocks)
            for (const Step& step : block.steps) {
                Op& op = code_.ops.emplace_back(op_of(routine, step));
                if (step.kind == Step::Kind::call)
                    save_across(routine, *op.state<const Call*>(), 2 * static_cast<u32>(&op - entry + 1));
                else if (step.kind >= Step::Kind::jump)
                    aim(op, step.kind, block.next, starts);
            }
        // A lane that waits in a function needs its callers' slots too, and they may be any.
        if (routine == 0)
            note_needs();
        else
            code_.needed.resize(code_.ops.size(), UINT64_MAX);
    }

    void aim(Op& op, Step::Kind kind, const std::vector<u32>& next, const std::vector<const Op*>& starts) {
        if (kind != Step::Kind::table) {
            op.run = kind == Step::Kind::jump ? handlers<jump> : handlers<branch>;
            return op.set_state(Destinations{starts[next.front()], starts[next.back()]});
        }
        auto table = std::make_shared<std::vector<const Op*>>();
        for (const u32 block : next)
            table->push_back(starts[block]);
        op.run = handlers<jump_by_table>;
        op.set_state(std::span<const Op* const>(*table));
        code_.kept.push_back(std::move(table));
    }

    void save_across(u32 routine, const Call& call, u32 time) const {
        const auto may_come_back = [&](Index callee) { return places_[callee].cycle == places_[routine].cycle; };
        if (call.routine == no_index ? std::ranges::none_of(call.candidates, may_come_back)
                                     : !may_come_back(call.routine))
            return;
        const std::vector<Lifetime>& lifetimes = drafts_[routine].lifetimes;
        for (u32 value = 0; value < lifetimes.size(); ++value)
            if (lifetimes[value].start <= time && time <= lifetimes[value].end)
                const_cast<Call&>(call).saved.push_back(slot_of(routine, {value}));
    }

    void note_needs() {
        const u32 length = code_.routines[0].length;
        Graph starting(length + 1), ending(length + 1); // Bits, by the first op that needs them, and that does not.
        const std::vector<Lifetime>& lifetimes = drafts_[0].lifetimes;
        for (u32 value = 0; value < lifetimes.size(); ++value)
            if (const Lifetime& lifetime = lifetimes[value]; lifetime.start != UINT32_MAX) {
                starting[(lifetime.start + 1) / 2].push_back(slot_of(0, {value}) % 64);
                ending[lifetime.end / 2 + 1].push_back(slot_of(0, {value}) % 64);
            }
        std::array<u32, 64> users{};
        u64 needed = 0;
        for (u32 op = 0; op < length; ++op) {
            for (const u32 bit : starting[op])
                needed ^= u64{users[bit]++ == 0} << bit;
            for (const u32 bit : ending[op])
                needed ^= u64{--users[bit] == 0} << bit;
            code_.needed.push_back(needed);
        }
    }

    std::deque<Draft>& drafts_;
    Code& code_;
    std::vector<Place> places_; ///< By routine.
};

} // namespace

void assemble(std::deque<Draft>& drafts, Code& code) {
    Assembler(drafts, code).assemble();
}

} // namespace latecu::ptx
