// Spreads a checked launch over several host threads, with the results and the findings that one would give.
//
// Each thread checks its own blocks. If none finds anything, and no two have touched the same bytes of global memory,
// then the order of the blocks made no difference. Otherwise their writes are undone, and one thread runs them again.
#pragma once

#include "checks/checker.hpp"

namespace latecu::ptx {

/// Whether a launch with checks is one that this can be tried on.
bool may_speculate(const Grid& grid);

/// Has the grid's worker try it once, when the head start is over. The checker has to record its footprint.
void speculate_after_head_start(Grid& grid, Checker& checker);

} // namespace latecu::ptx
