// The race check's shadow memory, as in ThreadSanitizer: the last few accesses to each piece of memory.
#pragma once

#include "happens_before.hpp"

namespace latecu::ptx {

/// One thread's access. Its block follows from its time.
struct AccessRecord {
    /// A strong access is atomic or volatile. A repeated write stores the value that a racing write has stored.
    enum Kind : u32 { plain, repeated_write, strong_read, strong_write };
    static constexpr Site max_sites = 1 << 20;

    constexpr AccessRecord() = default;
    AccessRecord(Time when, Site site, Kind kind, unsigned thread)
        : time(when), packed(site << 12 | kind << 10 | thread) {}

    Site site() const { return packed >> 12; }
    Kind kind() const { return static_cast<Kind>(packed >> 10 & 3); }
    unsigned thread() const { return packed & 1023; }

    Time time = 0; ///< 0 if there was none.
    u32 packed = 0;
};

/// An estimate of HappensBefore::View::distance, with no branches. It is 0 only if that is.
LATECU_PTX_INLINE u32 estimate_distance(AccessRecord earlier, u32 thread, OrderedTimes ordered_times) {
    const u32 apart = earlier.thread() ^ thread;
    const u32 in_block = u32{apart != 0} + u32{apart >= warp_size};
    const u32 guess = in_block | u32{earlier.time < ordered_times.slice_start} * HappensBefore::in_grid;
    const u32 is_unordered =
        u32{earlier.time != 0} & u32{earlier.time - ordered_times.ordered_from >= ordered_times.ordered_span};
    return guess & (0 - is_unordered);
}

/// Moves a cell's last access to its farthest, if it is unordered and seems at least as far. The later of two is kept
/// because the estimates know nothing of a warp's barriers.
LATECU_PTX_INLINE void keep_farthest(AccessRecord& farthest, u32 to_farthest, AccessRecord last, u32 to_last) {
    const u32 takes = 0 - (u32{to_last != 0} & u32{to_last >= to_farthest});
    farthest.time = (last.time & takes) | (farthest.time & ~takes);
    farthest.packed = (last.packed & takes) | (farthest.packed & ~takes);
}

/// The last plain write, and two of the other accesses since: the last, and the one least likely to be ordered.
struct Cell {
    AccessRecord write, last, farthest;
};

/// The cells of some bytes. A cell covers as many bytes as the narrowest access to the page so far.
class Page {
public:
    static constexpr unsigned size = 4096;

    /// One of the three records of every cell. It takes no memory until one is set: most pages are only read, or only
    /// written.
    class Plane {
    public:
        bool is_empty() const { return records_.empty(); }
        const AccessRecord* data() const { return is_empty() ? no_records.data() : records_.data(); }

    private:
        friend class Page;
        static const std::array<AccessRecord, size> no_records;
        std::vector<AccessRecord> records_;
    };

    unsigned cell_size() const { return 1U << shift_; }
    std::size_t index_of(std::uintptr_t address) const { return address % size >> shift_; }
    /// Splits the cells, so that each covers `bytes`, a power of two.
    void refine(unsigned bytes);

    Cell cell(std::size_t i) const { return {write.data()[i], last.data()[i], farthest.data()[i]}; }
    AccessRecord* writable(Plane& plane) const {
        if (plane.is_empty())
            plane.records_.resize(size >> shift_);
        return plane.records_.data();
    }
    void clear(Plane& plane, std::size_t first, std::size_t count) const {
        if (!plane.is_empty())
            std::fill_n(writable(plane) + first, count, AccessRecord{});
    }

    Plane write, last, farthest;

private:
    unsigned shift_ = 4;
};

/// Only memory that is touched has pages.
class AccessShadow {
public:
    static constexpr unsigned max_cell_size = 16;

    /// The page of an access, whose size is a power of two, with cells that are no wider.
    Page& page(std::uintptr_t address, unsigned size) {
        const std::uintptr_t number = address / Page::size;
        auto& [recent_number, page] = recent_[number % recent_.size()];
        if (recent_number != number) {
            page = &pages_[number];
            recent_number = number;
        }
        if (size < page->cell_size())
            page->refine(size);
        return *page;
    }
    /// Clears the records of some bytes, which start at a multiple of `max_cell_size`.
    void forget(std::uintptr_t address, std::size_t size);

private:
    std::unordered_map<std::uintptr_t, Page> pages_;
    std::array<std::pair<std::uintptr_t, Page*>, 251> recent_{};
};

} // namespace latecu::ptx
