// The race check's fast path. Nearly always, neighbouring lanes reach neighbouring cells, and a barrier or a launch
// separates them from every other thread's access. These vector loops handle that case, and leave any other untouched.
#pragma once

#include "access_shadow.hpp"

namespace latecu::ptx {

struct ContiguousAccess {
    Page& page;
    std::size_t first = 0;
    unsigned count = 0;
    AccessRecord entry; ///< The first lane's.
    OrderedTimes ordered_times;
};

/// If a plain access clearly has no race, these record it and return true.
extern const Variants<bool(const ContiguousAccess& access)> record_contiguous_read, record_contiguous_write;

} // namespace latecu::ptx
