// A GPU's floats have one NaN, and putting it in place of the processor's takes longer than the arithmetic itself. Most
// results go only into more arithmetic, which cannot tell.
#include "draft.hpp"

namespace latecu::ptx {

void relax_nans(Draft& draft) {
    std::vector<bool> is_seen(draft.is_wide.size());
    for (const BasicBlock& block : draft.blocks)
        for (const Step& step : block.steps)
            for (const Value source : draft.sources_of(step))
                if (!source.is_preset() && !step.treats_nans_alike)
                    is_seen[source.id] = true;
    for (BasicBlock& block : draft.blocks)
        for (Step& step : block.steps)
            if (step.relaxed && !is_seen[draft.results_of(step)[0].id])
                step.op.run = *step.relaxed;
}

} // namespace latecu::ptx
