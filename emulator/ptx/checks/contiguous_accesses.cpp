#include "contiguous_accesses.hpp"

namespace latecu::ptx {
namespace {

/// An estimate of HappensBefore::View::distance, with no branches. It is 0 only if that is.
LATECU_PTX_INLINE u32 distance(AccessRecord earlier, u32 thread, OrderedTimes ordered_times) {
    const u32 apart = earlier.thread() ^ thread;
    const u32 in_block = u32{apart != 0} + u32{apart >= warp_size};
    const u32 guess = earlier.time >= ordered_times.slice_start ? in_block : u32{HappensBefore::in_grid};
    const u32 is_unordered =
        u32{earlier.time != 0} & u32{earlier.time - ordered_times.ordered_from >= ordered_times.ordered_span};
    return guess & (0 - is_unordered);
}

/// Whether `test(record, thread)` is other than 0 for any lane.
template <class Test>
LATECU_PTX_INLINE bool any(const ContiguousAccess& access, const Page::Plane& plane, const Test& test) {
    if (plane.is_empty())
        return false;
    const AccessRecord* records = plane.data() + access.first;
    u32 found = 0;
    for (u32 i = 0, thread = access.entry.thread(); i < access.count; ++i)
        found |= test(records[i], thread + i);
    return found != 0;
}

LATECU_PTX_INLINE void record(const ContiguousAccess& access, Page::Plane& plane) {
    AccessRecord* const records = access.page.writable(plane) + access.first;
    const AccessRecord first = access.entry;
    for (u32 i = 0, count = access.count; i < count; ++i) {
        records[i].time = first.time;
        records[i].packed = first.packed + i;
    }
}

LATECU_PTX_INLINE bool read(const ContiguousAccess& access) {
    Page& page = access.page;
    const OrderedTimes ordered_times = access.ordered_times;
    const auto is_unordered = [=](AccessRecord entry, u32 thread) { return distance(entry, thread, ordered_times); };
    const auto is_strong_write = [](AccessRecord entry, u32) {
        return u32{entry.kind() == AccessRecord::strong_write};
    };
    if (any(access, page.write, is_unordered) || any(access, page.last, is_strong_write) ||
        any(access, page.farthest, is_strong_write))
        return false;
    if (any(access, page.last, is_unordered)) {
        const AccessRecord* __restrict last = page.last.data() + access.first;
        AccessRecord* __restrict farthest = page.writable(page.farthest) + access.first;
        for (u32 i = 0, thread = access.entry.thread(), count = access.count; i < count; ++i) {
            const u32 takes = 0 - u32{is_unordered(last[i], thread + i) > is_unordered(farthest[i], thread + i)};
            farthest[i].time = (last[i].time & takes) | (farthest[i].time & ~takes);
            farthest[i].packed = (last[i].packed & takes) | (farthest[i].packed & ~takes);
        }
    }
    record(access, page.last);
    return true;
}

LATECU_PTX_INLINE bool write(const ContiguousAccess& access) {
    Page& page = access.page;
    const OrderedTimes ordered_times = access.ordered_times;
    const auto matters = [=](AccessRecord entry, u32 thread) {
        return distance(entry, thread, ordered_times) | u32{entry.kind() == AccessRecord::repeated_write};
    };
    if (any(access, page.write, matters) || any(access, page.last, matters) || any(access, page.farthest, matters))
        return false;
    record(access, page.write);
    page.clear(page.last, access.first, access.count);
    page.clear(page.farthest, access.first, access.count);
    return true;
}

} // namespace

const Variants<bool(const ContiguousAccess& access)> record_contiguous_read = vectorized<read>,
                                                     record_contiguous_write = vectorized<write>;

} // namespace latecu::ptx
