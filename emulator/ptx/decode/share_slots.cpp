// PTX gives nearly every result a register of its own. Sharing a few slots among them keeps a gang in the cache.
#include "draft.hpp"

#include <queue>
#include <utility>

namespace latecu::ptx {
namespace {

void include(Lifetime& lifetime, u32 time) {
    lifetime.start = std::min(lifetime.start, time);
    lifetime.end = std::max(lifetime.end, time);
}

// The stretches of time, in order, that jumps backwards cover. Outside them, control only moves forwards.
std::vector<Lifetime> outermost_loops(const Graph& previous, const std::vector<u32>& block_start) {
    std::vector<Lifetime> loops;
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
void widen_to_loops(Lifetime& lifetime, const std::vector<Lifetime>& loops) {
    for (const u32 time : {lifetime.start, lifetime.end})
        if (const auto loop = std::ranges::lower_bound(loops, time, {}, &Lifetime::end);
            loop != loops.end() && loop->start <= time) {
            include(lifetime, loop->start);
            include(lifetime, loop->end);
        }
}

void find_lifetimes(Draft& draft) {
    const std::size_t values = draft.is_wide.size();
    draft.lifetimes.assign(values, {});
    Graph previous(draft.blocks.size());
    Graph read_on_entry(values), written_in(values); // Blocks, by value.
    std::vector<u32> block_start;
    u32 time = 0;
    for (u32 block = 0; block < draft.blocks.size(); ++block) {
        const auto is_last = [&](const std::vector<u32>& blocks) { return !blocks.empty() && blocks.back() == block; };
        block_start.push_back(time);
        for (const u32 next : draft.blocks[block].next)
            previous[next].push_back(block);
        for (const Step& step : draft.blocks[block].steps) {
            for (const Value source : draft.sources_of(step)) {
                if (source.is_preset())
                    continue;
                include(draft.lifetimes[source.id], time);
                if (!is_last(written_in[source.id]) && !is_last(read_on_entry[source.id]))
                    read_on_entry[source.id].push_back(block);
            }
            for (const Value result : draft.results_of(step)) {
                include(draft.lifetimes[result.id], time + 1);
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
    const std::vector<Lifetime> loops = outermost_loops(previous, block_start);
    std::vector<u32> writes(previous.size(), no_index), is_live_in(previous.size(), no_index); // The last such value.
    std::vector<u32> work;
    for (u32 value = 0; value < values; ++value) {
        Lifetime& lifetime = draft.lifetimes[value];
        for (const u32 block : written_in[value])
            writes[block] = value;
        work = read_on_entry[value];
        for (allowance += short_walk; !work.empty() && previous[work.back()].size() < allowance;) {
            const u32 block = work.back();
            work.pop_back();
            if (std::exchange(is_live_in[block], value) == value)
                continue;
            allowance -= previous[block].size();
            include(lifetime, block_start[block]);
            for (const u32 before : previous[block]) {
                include(lifetime, block_start[before + 1] - 1);
                if (writes[before] != value)
                    work.push_back(before);
            }
        }
        if (!work.empty())
            widen_to_loops(lifetime, loops);
    }
}

} // namespace

void share_slots(Draft& draft) {
    find_lifetimes(draft);
    std::vector<std::pair<u32, u32>> by_start; // The time, and the value.
    for (u32 value = 0; value < draft.lifetimes.size(); ++value)
        if (draft.lifetimes[value].start != UINT32_MAX)
            by_start.emplace_back(draft.lifetimes[value].start, value);
    std::ranges::sort(by_start);

    std::priority_queue<std::pair<u32, u32>, decltype(by_start), std::greater<>> by_end;
    std::array<std::vector<u32>, 2> unused;
    for (const auto& [start, value] : by_start) {
        for (; !by_end.empty() && by_end.top().first < start; by_end.pop())
            unused[draft.is_wide[by_end.top().second]].push_back(draft.lifetimes[by_end.top().second].slot);
        const bool is_wide = draft.is_wide[value];
        if (unused[is_wide].empty())
            unused[is_wide].push_back(draft.slots[is_wide]++);
        draft.lifetimes[value].slot = unused[is_wide].back();
        unused[is_wide].pop_back();
        by_end.emplace(draft.lifetimes[value].end, value);
    }
}

} // namespace latecu::ptx
