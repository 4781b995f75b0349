// Parameters, thread indexes and addresses reach their users through moves that a GPU's assembler also removes.
#include "draft.hpp"

namespace latecu::ptx {
namespace {

void bypass_copies_of_presets(Draft& draft) {
    const std::vector<u32> writes = draft.count_writes();
    // A value that is only ever set to a preset is that preset, wherever it means anything.
    std::vector<std::optional<Value>> same_as(writes.size());
    for (const BasicBlock& block : draft.blocks)
        for (const Step& step : block.steps) {
            for (Value& source : draft.sources_of(step))
                if (!source.is_preset())
                    source = same_as[source.id].value_or(source);
            if (step.kind != Step::Kind::copy)
                continue;
            const Value to = draft.results_of(step)[0], from = draft.sources_of(step)[0];
            if (from.is_preset() && writes[to.id] == 1)
                same_as[to.id] = from;
        }
}

// Within a block, until either is written again.
void bypass_other_copies(Draft& draft) {
    struct Copy {
        Value from;
        u32 time = 0;
    };
    std::vector<Copy> copies(draft.is_wide.size());
    std::vector<u32> written_at(copies.size());
    u32 time = 0;
    for (const BasicBlock& block : draft.blocks) {
        const u32 start = time;
        for (const Step& step : block.steps) {
            ++time;
            for (Value& source : draft.sources_of(step))
                if (const Copy copy = source.is_preset() ? Copy{} : copies[source.id];
                    copy.time > start && written_at[source.id] == copy.time && written_at[copy.from.id] < copy.time)
                    source = copy.from;
            for (const Value result : draft.results_of(step))
                written_at[result.id] = time;
            if (step.kind == Step::Kind::copy && !draft.sources_of(step)[0].is_preset())
                copies[draft.results_of(step)[0].id] = {draft.sources_of(step)[0], time};
        }
    }
}

void drop_unread(Draft& draft) {
    std::vector<u32> reads(draft.is_wide.size());
    const auto count_reads = [&](const Step& step, int change) {
        for (const Value source : draft.sources_of(step))
            if (!source.is_preset())
                reads[source.id] += change;
    };
    for (const BasicBlock& block : draft.blocks)
        for (const Step& step : block.steps)
            count_reads(step, 1);

    const auto is_needless = [&](const Step& step) {
        if ((step.kind != Step::Kind::pure && step.kind != Step::Kind::copy) ||
            std::ranges::any_of(draft.results_of(step), [&](Value result) { return reads[result.id] != 0; }))
            return false;
        count_reads(step, -1);
        return true;
    };
    for (std::size_t block = draft.blocks.size(); block-- != 0;) {
        std::vector<Step>& steps = draft.blocks[block].steps;
        steps.erase(steps.begin(), std::remove_if(steps.rbegin(), steps.rend(), is_needless).base());
    }
}

} // namespace

void drop_needless_steps(Draft& draft) {
    bypass_copies_of_presets(draft);
    bypass_other_copies(draft);
    drop_unread(draft);
}

} // namespace latecu::ptx
