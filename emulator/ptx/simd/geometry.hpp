// A gang's lanes as rows and columns, so that thread indexes and addresses can be described by a base and two steps.
#pragma once

#include "lanes.hpp"

#include <cstddef>
#include <optional>

namespace latecu::ptx {

/// Divides a gang's lanes into rows of equal length. A row is a row of the block if that has two dimensions, a whole
/// block if the gang holds several, and otherwise a warp.
struct Geometry {
    void arrange(unsigned lane_count, unsigned row_length);

    /// Whether a value with these steps is linear in the lane number alone, so that rows can be ignored.
    bool is_flat(s64 column_step, s64 row_step) const { return rows == 1 || row_step == column_step * columns; }
    /// The lanes in which `base + column_step * column + row_step * row` is negative. Nothing, unless they are whole
    /// columns or one range of lanes.
    std::optional<Mask> where_negative(s64 base, s64 column_step, s64 row_step) const;
    /// The lanes in a range of columns. Nothing if that would be slow: with many rows whose length does not divide 64.
    std::optional<Mask> in_columns(std::size_t first, std::size_t end) const;

    unsigned lanes = 0, columns = 0, rows = 0;
    u32 warps = 0; ///< A bit each.
    std::array<u32, gang_size> column_of{}, row_of{};

private:
    u64 first_column_ = 0; ///< The mask of column 0 within 64 lanes, or 0 if 64 lanes are not whole rows.
};

/// The lanes that run the current op, with facts about their shape that choose the fast paths.
struct ActiveLanes {
    /// `lanes` is not empty.
    void describe(const Mask& lanes, const Geometry& geometry);

    /// Calls `action(lane)` for the active lanes, in order.
    template <class Action>
    void for_each_lane(Action action) const {
        if (!is_dense)
            return active.for_each(action);
        for (std::size_t lane = first_active, end = last_active + 1; lane < end; ++lane)
            action(lane);
    }

    Mask active;
    u32 active_warps = 0; ///< A bit each.
    unsigned first_active = 0, last_active = 0;
    bool is_dense = false;     ///< Whether all lanes between those two are active.
    bool is_rectangle = false; ///< Whether the active lanes are the rectangle with those corners.
};

/// An access whose host addresses are linear in row and column. Its rows cover all active lanes, and are wholly in
/// bounds.
struct StridedAccess {
    std::byte* of(const Geometry& geometry, std::size_t lane) const {
        return reinterpret_cast<std::byte*>(
            origin +
            static_cast<std::uintptr_t>(column_step * geometry.column_of[lane] + row_step * geometry.row_of[lane]));
    }

    std::byte* start;      ///< The address of lane `first`.
    std::uintptr_t origin; ///< Lane 0's, which may be idle and out of bounds.
    std::ptrdiff_t column_step, row_step;
    std::size_t first, end;    ///< Lanes.
    std::size_t length, pitch; ///< Of a row, and from one to the next. Rows that follow on count as one.
    bool is_exact;             ///< Whether it holds no idle lane.
};

} // namespace latecu::ptx
