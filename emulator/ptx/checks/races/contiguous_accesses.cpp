#include "contiguous_accesses.hpp"

namespace latecu::ptx {
namespace {

/// The part of an access that lies in one page.
struct Cells {
    Page& page;
    std::size_t first;
    u32 count, shift; ///< Each thread has `1 << shift` of them.
    AccessRecord entry;
    OrderedTimes ordered_times;
};

/// Whether `test(record, thread)` is other than 0 for any cell.
template <class Test>
LATECU_PTX_INLINE bool any(const Cells& cells, const Page::Plane& plane, const Test& test) {
    if (plane.is_empty())
        return false;
    const AccessRecord* records = plane.data() + cells.first;
    u32 found = 0;
    for (u32 i = 0, thread = cells.entry.thread(); i < cells.count; ++i)
        found |= test(records[i], thread + (i >> cells.shift));
    return found != 0;
}

LATECU_PTX_INLINE void record(const Cells& cells, Page::Plane& plane) {
    AccessRecord* const records = cells.page.writable(plane) + cells.first;
    const AccessRecord first = cells.entry;
    for (u32 i = 0, count = cells.count, shift = cells.shift; i < count; ++i) {
        records[i].time = first.time;
        records[i].packed = first.packed + (i >> shift);
    }
}

LATECU_PTX_INLINE bool read(const Cells& cells, bool is_known_safe) {
    Page& page = cells.page;
    const OrderedTimes ordered_times = cells.ordered_times;
    const auto is_unordered = [=](AccessRecord entry, u32 thread) {
        return estimate_distance(entry, thread, ordered_times);
    };
    const auto is_racing_update = [=](AccessRecord entry, u32 thread) {
        return is_unordered(entry, thread) & (0 - u32{entry.kind() == AccessRecord::strong_write});
    };
    if (!is_known_safe && (any(cells, page.write, is_unordered) || any(cells, page.farthest, is_racing_update)))
        return false;
    if (any(cells, page.last, is_unordered)) {
        if (!is_known_safe && any(cells, page.last, is_racing_update))
            return false;
        const AccessRecord* __restrict last = page.last.data() + cells.first;
        AccessRecord* __restrict farthest = page.writable(page.farthest) + cells.first;
        for (u32 i = 0, first = cells.entry.thread(), count = cells.count, shift = cells.shift; i < count; ++i) {
            const u32 thread = first + (i >> shift);
            keep_farthest(farthest[i], is_unordered(farthest[i], thread), last[i], is_unordered(last[i], thread));
        }
    }
    record(cells, page.last);
    return true;
}

LATECU_PTX_INLINE bool write(const Cells& cells, bool is_known_safe) {
    Page& page = cells.page;
    const OrderedTimes ordered_times = cells.ordered_times;
    const auto matters = [=](AccessRecord entry, u32 thread) {
        return estimate_distance(entry, thread, ordered_times) | u32{entry.kind() == AccessRecord::repeated_write};
    };
    if (!is_known_safe &&
        (any(cells, page.write, matters) || any(cells, page.last, matters) || any(cells, page.farthest, matters)))
        return false;
    record(cells, page.write);
    page.clear(page.last, cells.first, cells.count);
    page.clear(page.farthest, cells.first, cells.count);
    return true;
}

LATECU_PTX_INLINE unsigned record_pages(AccessShadow& shadow, const ContiguousAccess& access) {
    const int size_shift = std::countr_zero(access.size);
    unsigned done = 0;
    while (done < access.threads) {
        const std::uintptr_t address = access.address + (std::uintptr_t{done} << size_shift);
        Page& page = shadow.page(address, access.size);
        const u32 room = static_cast<u32>(Page::size - address % Page::size) >> size_shift;
        const u32 threads = std::min(access.threads - done, room);
        const auto shift = static_cast<u32>(size_shift - std::countr_zero(page.cell_size()));
        Cells cells{page, page.index_of(address), threads << shift, shift, access.entry, access.ordered_times};
        cells.entry.packed += done;
        if (!(access.writes ? write(cells, access.is_known_safe) : read(cells, access.is_known_safe)))
            break;
        done += threads;
    }
    return done;
}

} // namespace

const Variants<unsigned(AccessShadow&, const ContiguousAccess&)> record_contiguous = vectorized<record_pages>;

} // namespace latecu::ptx
