#include "byte_set.hpp"

#include <algorithm>
#include <bit>

namespace latecu::ptx {
namespace {

using Run = ByteSet::Run;
using std::uint64_t;

/// Reads a set's lines in rising order.
struct Cursor {
    uint64_t mask_at(uint64_t line) {
        if (!rest.empty() && rest.front().end <= line)
            rest = rest.subspan(1);
        return !rest.empty() && rest.front().first <= line ? rest.front().mask : 0;
    }
    uint64_t next_change(uint64_t line) const {
        return rest.empty() ? UINT64_MAX : line < rest.front().first ? rest.front().first : rest.front().end;
    }

    std::span<const Run> rest;
};

ByteSet combine(const ByteSet& a, const ByteSet& b, uint64_t (*operation)(uint64_t, uint64_t)) {
    ByteSet result;
    Cursor left{a.runs()}, right{b.runs()};
    for (uint64_t line = 0; line != UINT64_MAX;) {
        const uint64_t mask = operation(left.mask_at(line), right.mask_at(line));
        const uint64_t end = std::min(left.next_change(line), right.next_change(line));
        result.append({line, end, mask});
        line = end;
    }
    return result;
}

} // namespace

void ByteSet::add(uint64_t offset, uint64_t size) {
    if (size == 0)
        return;
    const uint64_t last_byte = offset + size - 1, first = offset / line_size, last = last_byte / line_size;
    if (!empty() && first + 1 < runs_.back().end) {
        ByteSet range;
        range.add(offset, size);
        *this = *this | range;
        return;
    }
    const uint64_t head = UINT64_MAX << offset % line_size, tail = UINT64_MAX >> (63 - last_byte % line_size);
    if (first == last)
        return append({first, first + 1, head & tail});
    append({first, first + 1, head});
    append({first + 1, last, UINT64_MAX});
    append({last, last + 1, tail});
}

void ByteSet::append(Run run) {
    if (run.mask == 0 || run.first == run.end)
        return;
    if (!empty() && run.first < runs_.back().end) {
        const Run shared{run.first, run.first + 1, run.mask | runs_.back().mask};
        if (--runs_.back().end == runs_.back().first)
            runs_.pop_back();
        append(shared);
        append({shared.end, run.end, run.mask});
    } else if (!empty() && runs_.back().end == run.first && runs_.back().mask == run.mask) {
        runs_.back().end = run.end;
    } else {
        runs_.push_back(run);
    }
}

bool ByteSet::contains(uint64_t offset) const {
    const auto run = std::ranges::upper_bound(runs_, offset / line_size, {}, &Run::end);
    return run != runs_.end() && run->first <= offset / line_size && (run->mask >> offset % line_size & 1) != 0;
}

uint64_t ByteSet::front() const {
    return runs_.front().first * line_size + static_cast<unsigned>(std::countr_zero(runs_.front().mask));
}

uint64_t ByteSet::size() const {
    uint64_t total = 0;
    for (const Run& run : runs_)
        total += (run.end - run.first) * static_cast<unsigned>(std::popcount(run.mask));
    return total;
}

std::optional<uint64_t> ByteSet::first_common(const ByteSet& other) const {
    if (other.runs_.size() < runs_.size())
        return other.first_common(*this);
    for (const Run& own : runs_)
        for (auto theirs = std::ranges::upper_bound(other.runs_, own.first, {}, &Run::end);
             theirs != other.runs_.end() && theirs->first < own.end; ++theirs)
            if (const uint64_t both = own.mask & theirs->mask)
                return std::max(own.first, theirs->first) * line_size + static_cast<unsigned>(std::countr_zero(both));
    return {};
}

ByteSet operator|(const ByteSet& a, const ByteSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x | y; });
}

ByteSet operator&(const ByteSet& a, const ByteSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x & y; });
}

ByteSet operator-(const ByteSet& a, const ByteSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x & ~y; });
}

} // namespace latecu::ptx
