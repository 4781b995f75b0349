// The race check's fast path. Nearly always, neighbouring lanes reach neighbouring cells, and a barrier or a launch
// separates them from every other thread's access. These vector loops handle that case, and leave any other untouched.
#pragma once

#include "access_shadow.hpp"

namespace latecu::ptx {

/// Plain reads or writes of consecutive elements by consecutive threads.
struct ContiguousAccess {
    std::uintptr_t address = 0;
    unsigned size = 0, threads = 0; ///< An element is no wider than a cell can be.
    AccessRecord entry;             ///< The first thread's.
    OrderedTimes ordered_times;
    bool writes = false;
    bool is_known_safe = false; ///< Whether it need only be recorded.
};

/// Records the first threads, so long as they clearly have no race, and says how many those are.
extern const Variants<unsigned(AccessShadow& shadow, const ContiguousAccess& access)> record_contiguous;

} // namespace latecu::ptx
