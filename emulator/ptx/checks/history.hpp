// The last accesses to each piece of memory.
#pragma once

#include "ordering.hpp"

namespace latecu::ptx {

/// One thread's access. Its time tells its block.
struct Stamp {
    /// A strong access is atomic or volatile. A plain write that others made alike is a repeated one.
    enum Kind : u8 { plain, repeated_write, strong_read, strong_write };
    static constexpr Site most_sites = 1 << 20;

    Stamp() = default;
    Stamp(Time when, Site site, Kind kind, unsigned thread) : time(when), rest(site << 12 | u32{kind} << 10 | thread) {}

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

/// Only memory that is touched has cells, and each stands for as many bytes as the narrowest access near it.
class History {
public:
    /// The cells of an access whose size is a power of two, to which it is aligned. The next call invalidates them.
    std::span<Cell> cells(const std::byte* data, unsigned size) {
        const auto address = reinterpret_cast<std::uintptr_t>(data);
        Recent& recent = recent_[address / page_size % recent_.size()];
        if (recent.number != address / page_size || size >> recent.shift == 0)
            recent = open(address / page_size, size);
        return {recent.cells + (address % page_size >> recent.shift), size >> recent.shift};
    }
    /// The bytes start at a multiple of 16.
    void forget(const std::byte* data, std::size_t size);

    static constexpr unsigned widest_cell = 16;

private:
    static constexpr std::size_t page_size = 1024;
    struct Recent {
        std::uintptr_t number = 0;
        Cell* cells = nullptr;
        unsigned shift = 0;
    };

    Recent open(std::uintptr_t number, unsigned size);

    std::unordered_map<std::uintptr_t, std::vector<Cell>> pages_;
    std::array<Recent, 512> recent_;
};

} // namespace latecu::ptx
