// How a gang's lanes lie in their block.
#pragma once

#include "lanes.hpp"

#include <optional>

namespace latecu::ptx {

/// A gang's lanes as rows: those of its block if that has two dimensions, its blocks if it has several, and otherwise
/// its warps.
struct Geometry {
    void arrange(unsigned lane_count, unsigned row_length);

    /// Whether a value with these steps rises evenly from each lane to the next.
    bool is_flat(s64 across, s64 down) const { return rows == 1 || down == across * columns; }
    /// The lanes in which `base + across * column + down * row` is negative, if they are whole columns or a range.
    std::optional<Mask> where_negative(s64 base, s64 across, s64 down) const;
    /// The lanes in a range of columns, unless the rows are many and of an odd length.
    std::optional<Mask> in_columns(std::size_t first, std::size_t end) const;
    /// Whether some lanes are all those of the rectangle that has the first and the last of them as its corners.
    bool is_rectangle(const Mask& some, unsigned first, unsigned last) const;

    unsigned lanes = 0, columns = 0, rows = 0;
    u32 warps = 0; ///< A bit each.
    std::array<u32, gang_size> column_of{}, row_of{};

private:
    u64 first_column_ = 0; ///< Its bits among 64 lanes, or 0 if those are not whole rows.
};

} // namespace latecu::ptx
