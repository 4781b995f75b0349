// Works out which CUDA major a library's file was built for, from its links and its name, without loading it.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

struct CudaMajorHint {
    int major = 0;      ///< 0 if nothing shows.
    bool exact = false; ///< Otherwise it may be a later one.
};

CudaMajorHint cuda_major_hint(const char* path) noexcept;

/// False, with the attempt saying why, if its file cannot be of the `wanted` major. 0 takes any.
bool suits_major(Attempt& attempt, CudaMajorHint hint, int wanted) noexcept;

} // namespace latecu::detail
