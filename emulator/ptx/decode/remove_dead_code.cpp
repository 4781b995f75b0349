// Copy propagation and dead code elimination. PTX is full of moves that a GPU's assembler would also remove.
#include "ir.hpp"

namespace latecu::ptx {
namespace {

void bypass_copies_of_preloaded(IrFunction& ir) {
    const std::vector<u32> writes = ir.count_writes();
    // A value whose only definition copies a preloaded value can be replaced by that everywhere.
    std::vector<std::optional<Value>> same_as(writes.size());
    for (const BasicBlock& block : ir.blocks)
        for (const IrOp& ir_op : block.ops) {
            for (Value& source : ir.sources_of(ir_op))
                if (!source.is_preloaded())
                    source = same_as[source.id].value_or(source);
            if (ir_op.kind != IrOp::Kind::copy)
                continue;
            const Value to = ir.results_of(ir_op)[0], from = ir.sources_of(ir_op)[0];
            if (from.is_preloaded() && writes[to.id] == 1)
                same_as[to.id] = from;
        }
}

// Propagates a copy within its basic block, until its source or its result is written again.
void bypass_other_copies(IrFunction& ir) {
    struct Copy {
        Value from;
        u32 time = 0;
    };
    std::vector<Copy> copies(ir.is_wide.size());
    std::vector<u32> written_at(copies.size());
    u32 time = 0;
    for (const BasicBlock& block : ir.blocks) {
        const u32 start = time;
        for (const IrOp& ir_op : block.ops) {
            ++time;
            for (Value& source : ir.sources_of(ir_op))
                if (const Copy copy = source.is_preloaded() ? Copy{} : copies[source.id];
                    copy.time > start && written_at[source.id] == copy.time && written_at[copy.from.id] < copy.time)
                    source = copy.from;
            for (const Value result : ir.results_of(ir_op))
                written_at[result.id] = time;
            if (ir_op.kind == IrOp::Kind::copy && !ir.sources_of(ir_op)[0].is_preloaded())
                copies[ir.results_of(ir_op)[0].id] = {ir.sources_of(ir_op)[0], time};
        }
    }
}

void drop_unread(IrFunction& ir) {
    std::vector<u32> reads(ir.is_wide.size());
    const auto count_reads = [&](const IrOp& ir_op, int change) {
        for (const Value source : ir.sources_of(ir_op))
            if (!source.is_preloaded())
                reads[source.id] += change;
    };
    for (const BasicBlock& block : ir.blocks)
        for (const IrOp& ir_op : block.ops)
            count_reads(ir_op, 1);

    const auto is_dead = [&](const IrOp& ir_op) {
        if ((ir_op.kind != IrOp::Kind::pure && ir_op.kind != IrOp::Kind::copy) ||
            std::ranges::any_of(ir.results_of(ir_op), [&](Value result) { return reads[result.id] != 0; }))
            return false;
        count_reads(ir_op, -1);
        return true;
    };
    for (std::size_t block = ir.blocks.size(); block-- != 0;) {
        std::vector<IrOp>& ops = ir.blocks[block].ops;
        ops.erase(ops.begin(), std::remove_if(ops.rbegin(), ops.rend(), is_dead).base());
    }
}

} // namespace

void remove_dead_code(IrFunction& ir) {
    bypass_copies_of_preloaded(ir);
    bypass_other_copies(ir);
    drop_unread(ir);
}

} // namespace latecu::ptx
