#include "runs.hpp"

namespace latecu::ptx {
namespace {

/// A guess at Ordering::View::distance, with no branches. It is 0 only if that is.
LATECU_PTX_INLINE u32 distance(Stamp earlier, u32 thread, Horizon horizon) {
    const u32 apart = earlier.thread() ^ thread;
    const u32 in_turn = u32{apart != 0} + u32{apart >= warp_size};
    const u32 unsettled = earlier.time >= horizon.turn ? in_turn : u32{Ordering::in_grid};
    const u32 is_open = u32{earlier.time != 0} & u32{earlier.time - horizon.settled_from >= horizon.settled_for};
    return unsettled & (0 - is_open);
}

/// Whether `test(stamp, thread)` is other than 0 for any lane.
template <class Test>
LATECU_PTX_INLINE bool any(const Run& run, const Page::Plane& plane, const Test& test) {
    if (plane.is_blank())
        return false;
    const Stamp* stamps = plane.data() + run.first;
    u32 found = 0;
    for (u32 i = 0, thread = run.stamp.thread(); i < run.count; ++i)
        found |= test(stamps[i], thread + i);
    return found != 0;
}

LATECU_PTX_INLINE void record(const Run& run, Page::Plane& plane) {
    Stamp* const stamps = run.page.open(plane) + run.first;
    const Stamp first = run.stamp;
    for (u32 i = 0, count = run.count; i < count; ++i) {
        stamps[i].time = first.time;
        stamps[i].rest = first.rest + i;
    }
}

LATECU_PTX_INLINE bool read(const Run& run) {
    Page& page = run.page;
    const Horizon horizon = run.horizon;
    const auto is_open = [=](Stamp stamp, u32 thread) { return distance(stamp, thread, horizon); };
    const auto is_strong_write = [](Stamp stamp, u32) { return u32{stamp.kind() == Stamp::strong_write}; };
    if (any(run, page.write, is_open) || any(run, page.last, is_strong_write) ||
        any(run, page.distant, is_strong_write))
        return false;
    if (any(run, page.last, is_open)) {
        const Stamp* __restrict last = page.last.data() + run.first;
        Stamp* __restrict distant = page.open(page.distant) + run.first;
        for (u32 i = 0, thread = run.stamp.thread(), count = run.count; i < count; ++i) {
            const u32 takes = 0 - u32{is_open(last[i], thread + i) > is_open(distant[i], thread + i)};
            distant[i].time = (last[i].time & takes) | (distant[i].time & ~takes);
            distant[i].rest = (last[i].rest & takes) | (distant[i].rest & ~takes);
        }
    }
    record(run, page.last);
    return true;
}

LATECU_PTX_INLINE bool write(const Run& run) {
    Page& page = run.page;
    const Horizon horizon = run.horizon;
    const auto matters = [=](Stamp stamp, u32 thread) {
        return distance(stamp, thread, horizon) | u32{stamp.kind() == Stamp::repeated_write};
    };
    if (any(run, page.write, matters) || any(run, page.last, matters) || any(run, page.distant, matters))
        return false;
    record(run, page.write);
    page.clear(page.last, run.first, run.count);
    page.clear(page.distant, run.first, run.count);
    return true;
}

} // namespace

const Variants<bool(const Run& run)> read_run = vectorized<read>, write_run = vectorized<write>;

} // namespace latecu::ptx
