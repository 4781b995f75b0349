// Register allocation by linear scan. PTX gives nearly every result a new register, and sharing a few slots among them
// keeps a gang in the cache.
#include "ir.hpp"

#include <queue>
#include <utility>

namespace latecu::ptx {
namespace {

void include(LiveRange& live_range, u32 time) {
    live_range.start = std::min(live_range.start, time);
    live_range.end = std::max(live_range.end, time);
}

// The stretches of time, in order, that jumps backwards cover. Outside them, control only moves forwards.
std::vector<LiveRange> outermost_loops(const Graph& previous, const std::vector<u32>& block_start) {
    std::vector<LiveRange> loops;
    for (u32 head = 0; head < previous.size(); ++head)
        for (const u32 latch : previous[head]) {
            if (latch < head)
                continue;
            if (loops.empty() || loops.back().end < block_start[head])
                loops.push_back({.start = block_start[head]});
            include(loops.back(), block_start[latch + 1] - 1);
        }
    return loops;
}

// A value can be live only between its first use and its last, or in a loop around one of those.
void widen_to_loops(LiveRange& live_range, const std::vector<LiveRange>& loops) {
    for (const u32 time : {live_range.start, live_range.end})
        if (const auto loop = std::ranges::lower_bound(loops, time, {}, &LiveRange::end);
            loop != loops.end() && loop->start <= time) {
            include(live_range, loop->start);
            include(live_range, loop->end);
        }
}

void find_live_ranges(IrFunction& ir) {
    const std::size_t values = ir.is_wide.size();
    ir.live_ranges.assign(values, {});
    Graph previous(ir.blocks.size());
    Graph read_on_entry(values), written_in(values); // Blocks, by value.
    std::vector<u32> block_start;
    u32 time = 0;
    for (u32 block = 0; block < ir.blocks.size(); ++block) {
        const auto is_last = [&](const std::vector<u32>& blocks) { return !blocks.empty() && blocks.back() == block; };
        block_start.push_back(time);
        for (const u32 next : ir.blocks[block].next)
            previous[next].push_back(block);
        for (const IrOp& ir_op : ir.blocks[block].ops) {
            for (const Value source : ir.sources_of(ir_op)) {
                if (source.is_preloaded())
                    continue;
                include(ir.live_ranges[source.id], time);
                if (!is_last(written_in[source.id]) && !is_last(read_on_entry[source.id]))
                    read_on_entry[source.id].push_back(block);
            }
            for (const Value result : ir.results_of(ir_op)) {
                include(ir.live_ranges[result.id], time + 1);
                if (!is_last(written_in[result.id]))
                    written_in[result.id].push_back(block);
            }
            time += 2;
        }
    }
    block_start.push_back(time);

    // Walks back from each read to the writes that it may see. Thousands of values that are live across thousands of
    // blocks would make that quadratic, so once the allowance is spent, a value that needs a long walk gets an
    // estimate.
    constexpr std::size_t short_walk = 64;
    std::size_t allowance = (1 << 20) + 8 * std::size_t{time};
    const std::vector<LiveRange> loops = outermost_loops(previous, block_start);
    std::vector<u32> writes(previous.size(), no_index), is_live_in(previous.size(), no_index); // The last such value.
    std::vector<u32> work;
    for (u32 value = 0; value < values; ++value) {
        LiveRange& live_range = ir.live_ranges[value];
        for (const u32 block : written_in[value])
            writes[block] = value;
        work = read_on_entry[value];
        for (allowance += short_walk; !work.empty() && previous[work.back()].size() < allowance;) {
            const u32 block = work.back();
            work.pop_back();
            if (std::exchange(is_live_in[block], value) == value)
                continue;
            allowance -= previous[block].size();
            include(live_range, block_start[block]);
            for (const u32 before : previous[block]) {
                include(live_range, block_start[before + 1] - 1);
                if (writes[before] != value)
                    work.push_back(before);
            }
        }
        if (!work.empty())
            widen_to_loops(live_range, loops);
    }
}

} // namespace

void allocate_slots(IrFunction& ir) {
    find_live_ranges(ir);
    std::vector<std::pair<u32, u32>> by_start; // The time, and the value.
    for (u32 value = 0; value < ir.live_ranges.size(); ++value)
        if (ir.live_ranges[value].start != UINT32_MAX)
            by_start.emplace_back(ir.live_ranges[value].start, value);
    std::ranges::sort(by_start);

    std::priority_queue<std::pair<u32, u32>, decltype(by_start), std::greater<>> by_end;
    std::array<std::vector<u32>, 2> unused;
    for (const auto& [start, value] : by_start) {
        for (; !by_end.empty() && by_end.top().first < start; by_end.pop())
            unused[ir.is_wide[by_end.top().second]].push_back(ir.live_ranges[by_end.top().second].slot);
        const bool is_wide = ir.is_wide[value];
        if (unused[is_wide].empty())
            unused[is_wide].push_back(ir.slots[is_wide]++);
        ir.live_ranges[value].slot = unused[is_wide].back();
        unused[is_wide].pop_back();
        by_end.emplace(ir.live_ranges[value].end, value);
    }
}

} // namespace latecu::ptx
