// How a matrix is spread over the registers of a warp. PTX fixes that for `mma`; for `wmma` it is as on an H100.
#pragma once

#include "matrices.hpp"

namespace latecu::ptx {

/// A product of an m x k matrix and a k x n one.
struct MatrixShape {
    unsigned m = 0, n = 0, k = 0;
};

MatrixShape take_matrix_shape(Decoder& d);

/// A matrix is cut into tiles of eight lines, which are its rows or its columns. Four lanes share each line.
struct Fragment {
    enum class Role : u8 { a, b, sum };
    struct Position {
        unsigned row, column;
    };

    Fragment() = default;
    Fragment(Role role, const MatrixShape& shape, Type element_type);

    /// Of a lane's elements, which fill its registers from the low bits. Some of `wmma`'s are there several times over.
    Position position(unsigned lane, unsigned element) const;
    unsigned elements() const { return rows * columns / warp_size; }
    unsigned elements_in_register() const { return std::max(32 / bits, 1U); }
    unsigned registers() const { return elements() / elements_in_register(); }

    /// Whether the shape has whole tiles of the type.
    bool is_valid() const { return (lines_are_rows ? columns : rows) % (4 * run) == 0; }

    Type type{};
    unsigned bits = 0, rows = 0, columns = 0;
    unsigned run = 0; ///< How many neighbours on a line one lane has.
    bool lines_are_rows = true;
    bool pairs_tiles = true; ///< Whether the next eight lines come before the rest of the first eight.
};

/// The instructions wait for their whole warp, and order its accesses to memory.
void report_whole_warps(const Gang& gang);

} // namespace latecu::ptx
