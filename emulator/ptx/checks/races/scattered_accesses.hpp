// The race check's fast path for threads that each access a cell of their own choosing, as in a gather or a histogram.
#pragma once

#include "access_shadow.hpp"

namespace latecu::ptx {

/// Records one op's plain reads or atomic writes. They find no pattern in the cells, so it has no branch that depends
/// on those, but for the one that gives up.
template <AccessRecord::Kind kind>
class ScatteredRecorder {
public:
    /// `entry` is the record of thread 0.
    ScatteredRecorder(AccessShadow& shadow, unsigned size, AccessRecord entry, const OrderedTimes& ordered_times)
        : shadow_(shadow), size_(size), entry_(entry), ordered_times_(ordered_times) {}

    /// Does nothing, and returns false, unless the access clearly has no race. The shadow may be changed only then.
    LATECU_PTX_INLINE bool record(unsigned thread, std::uintptr_t address) {
        if (address / Page::size != page_number_ && !turn_to(address))
            return false;
        constexpr auto rival = kind == AccessRecord::plain ? AccessRecord::strong_write : AccessRecord::plain;
        const std::size_t i = address % Page::size >> std::countr_zero(size_);
        const AccessRecord last = last_[i];
        const u32 to_last = estimate_distance(last, thread, ordered_times_),
                  to_farthest = estimate_distance(farthest_[i], thread, ordered_times_);
        if ((write_ && estimate_distance(write_[i], thread, ordered_times_) != 0) ||
            to_last * u32{last.kind() == rival} + to_farthest * u32{farthest_[i].kind() == rival} != 0) {
            page_number_ = 0;
            return false;
        }
        keep_farthest(farthest_[i], to_farthest, last, to_last);
        last_[i].time = entry_.time;
        last_[i].packed = entry_.packed + thread;
        return true;
    }

private:
    LATECU_PTX_INLINE bool turn_to(std::uintptr_t address) {
        Page& page = shadow_.page(address, std::min(size_, AccessShadow::max_cell_size));
        page_number_ = page.cell_size() == size_ ? address / Page::size : 0;
        write_ = page.write.is_empty() ? nullptr : page.write.data();
        last_ = page.writable(page.last);
        farthest_ = page.writable(page.farthest);
        return page_number_ != 0;
    }

    AccessShadow& shadow_;
    const unsigned size_;
    const AccessRecord entry_;
    const OrderedTimes ordered_times_;
    std::uintptr_t page_number_ = 0; ///< 0 if the planes below are out of date.
    const AccessRecord* write_ = nullptr;
    AccessRecord *last_ = nullptr, *farthest_ = nullptr;
};

} // namespace latecu::ptx
