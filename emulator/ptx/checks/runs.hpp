// Nearly always, neighbouring lanes reach neighbouring cells, and a barrier or a launch lies between them and every
// other thread's access. These vector loops deal with that case, and leave any other untouched.
#pragma once

#include "history.hpp"

namespace latecu::ptx {

struct Run {
    Page& page;
    std::size_t first = 0;
    unsigned count = 0;
    Stamp stamp; ///< The first lane's.
    Horizon horizon;
};

/// They record a plain access and return true, if it plainly has no race.
extern const Variants<bool(const Run& run)> read_run, write_run;

} // namespace latecu::ptx
