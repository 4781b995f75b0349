// Which CUDA major a library's file was built for, as far as that shows before any of its code has run.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

struct ShownMajor {
    int major = 0;      ///< 0 if nothing shows.
    bool exact = false; ///< Otherwise it may be a later one.
};

ShownMajor shown_major(const char* path) noexcept;

/// False, with the attempt saying why, if its file cannot be of the `wanted` major. 0 takes any.
bool suits_major(Attempt& attempt, ShownMajor shown, int wanted) noexcept;

} // namespace latecu::detail
