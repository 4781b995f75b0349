#include "emulator/sim/streams/use_history.hpp"

#include <bit>

namespace latecu::emulator {
namespace {

bool stands_for(const TaskUse& use, const TaskUse& earlier) {
    const bool conflicts_with_all =
        use.kind == MemoryUse::write || use.kind == MemoryUse::allocation || use.kind == MemoryUse::free;
    // A task's own atomic accesses stay beside its write, since they may order it with another task.
    return (use.kind == earlier.kind || (conflicts_with_all && use.task != earlier.task)) &&
           use.task->order.follows(earlier.task->order);
}

} // namespace

void UseHistory::for_each_use(const ptx::ByteSet& bytes,
                              const std::function<void(const TaskUse&, std::uint64_t)>& visit) const {
    for (const ptx::ByteSet::Run& run : bytes.runs()) {
        for (auto segment = std::prev(segments_.upper_bound(run.first));
             segment != segments_.end() && segment->first < run.end; ++segment) {
            const std::uint64_t start = std::max(segment->first, run.first) * ptx::ByteSet::line_size;
            for (const Entry& entry : segment->second)
                if (const std::uint64_t common = entry.mask & run.mask; common != 0)
                    visit(entry.use, start + static_cast<unsigned>(std::countr_zero(common)));
        }
    }
}

void UseHistory::add(const TaskUse& use, const ptx::ByteSet& bytes) {
    for (const ptx::ByteSet::Run& run : bytes.runs()) {
        const auto end = split_at(run.end);
        for (auto segment = split_at(run.first); segment != end;) {
            std::vector<Entry>& entries = segment->second;
            for (Entry& entry : entries)
                if ((entry.mask & run.mask) != 0 && stands_for(use, entry.use))
                    entry.mask &= ~run.mask;
            std::erase_if(entries, [](const Entry& entry) { return entry.mask == 0; });
            entries.push_back({use, run.mask});
            const bool joins_previous = segment != segments_.begin() && std::prev(segment)->second == entries;
            segment = joins_previous ? segments_.erase(segment) : std::next(segment);
        }
    }
}

UseHistory::Segments::iterator UseHistory::split_at(std::uint64_t line) {
    const auto holder = std::prev(segments_.upper_bound(line));
    return holder->first == line ? holder : segments_.emplace_hint(std::next(holder), line, holder->second);
}

} // namespace latecu::emulator
