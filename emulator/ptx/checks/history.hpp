// The last accesses to each piece of memory.
#pragma once

#include "ordering.hpp"

namespace latecu::ptx {

/// One thread's access. Its time tells its block.
struct Stamp {
    /// A strong access is atomic or volatile. A plain write that others made alike is a repeated one.
    enum Kind : u32 { plain, repeated_write, strong_read, strong_write };
    static constexpr Site most_sites = 1 << 20;

    constexpr Stamp() = default;
    Stamp(Time when, Site site, Kind kind, unsigned thread) : time(when), rest(site << 12 | kind << 10 | thread) {}

    Site site() const { return rest >> 12; }
    Kind kind() const { return static_cast<Kind>(rest >> 10 & 3); }
    unsigned thread() const { return rest & 1023; }

    Time time = 0; ///< 0 if there was none.
    u32 rest = 0;
};

/// The last plain write, and two of the other accesses since: the last, and the one least likely to be ordered.
struct Cell {
    Stamp write, last, distant;
};

/// The cells of some bytes. Each stands for as many as the narrowest access there has had.
class Page {
public:
    static constexpr unsigned size = 4096;

    /// One stamp of each cell. It takes no memory until one is set: most pages are only read, or only written.
    class Plane {
    public:
        bool is_blank() const { return stamps_.empty(); }
        const Stamp* data() const { return is_blank() ? blank.data() : stamps_.data(); }

    private:
        friend class Page;
        static const std::array<Stamp, size> blank;
        std::vector<Stamp> stamps_;
    };

    unsigned cell_size() const { return 1U << shift_; }
    std::size_t index_of(std::uintptr_t address) const { return address % size >> shift_; }
    /// Makes cells no wider than a power of two.
    void refine(unsigned bytes);

    Cell cell(std::size_t i) const { return {write.data()[i], last.data()[i], distant.data()[i]}; }
    Stamp* open(Plane& plane) const {
        if (plane.is_blank())
            plane.stamps_.resize(size >> shift_);
        return plane.stamps_.data();
    }
    void clear(Plane& plane, std::size_t first, std::size_t count) const {
        if (!plane.is_blank())
            std::fill_n(open(plane) + first, count, Stamp{});
    }

    Plane write, last, distant;

private:
    unsigned shift_ = 4;
};

/// Only memory that is touched has pages.
class History {
public:
    static constexpr unsigned widest_cell = 16;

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
    /// The bytes start at a multiple of the widest cell.
    void forget(std::uintptr_t address, std::size_t size);

private:
    std::unordered_map<std::uintptr_t, Page> pages_;
    std::array<std::pair<std::uintptr_t, Page*>, 251> recent_{};
};

} // namespace latecu::ptx
