// What follows from thread indexes and parameters alone is the same in every block: a place in shared memory, a lane's
// number, who takes part in a step of a reduction. A gang runs block after block, and needs to work that out only once.
#include "../machine/block.hpp"
#include "draft.hpp"

namespace latecu::ptx {

void hoist_invariants(Draft& draft, std::vector<Preset>& presets) {
    // Each takes room in every gang.
    constexpr std::size_t most_hoisted = 64;
    const std::vector<u32> writes = draft.count_writes();
    std::vector<std::optional<Value>> preset_of(writes.size());
    const auto substitute = [&](const Step& step) {
        for (Value& source : draft.sources_of(step))
            if (!source.is_preset())
                source = preset_of[source.id].value_or(source);
    };
    const auto is_invariant = [&](Value value) {
        return value.is_preset() && !differs_by_block(presets[value.id - Value::first_preset]);
    };
    const auto hoist = [&](const Step& step) {
        substitute(step);
        if ((step.kind != Step::Kind::pure && step.kind != Step::Kind::copy) || step.op.results != 1 ||
            draft.prologue.size() == most_hoisted)
            return false;
        Value& result = draft.results_of(step)[0];
        if (writes[result.id] != 1 || !std::ranges::all_of(draft.sources_of(step), is_invariant))
            return false;
        const Value preset{Value::first_preset + static_cast<u32>(presets.size())};
        presets.push_back({.kind = Preset::Kind::computed, .type = draft.is_wide[result.id] ? Type::b64 : Type::b32});
        preset_of[std::exchange(result, preset).id] = preset;
        draft.prologue.push_back(step);
        return true;
    };
    for (BasicBlock& block : draft.blocks)
        for (const Step& step : std::exchange(block.steps, {}))
            if (!hoist(step))
                block.steps.push_back(step);
    // In a loop, a read may come before the write that it sees.
    for (const BasicBlock& block : draft.blocks)
        std::ranges::for_each(block.steps, substitute);
}

} // namespace latecu::ptx
