// The check for data races on shared memory, and on global memory between the threads of a launch.
#pragma once

#include "../../machine/grid.hpp"
#include "../state/findings.hpp"

namespace latecu::ptx {

/// Returns the observer that judges accesses. It takes a write with no `op` for one that changes nothing.
Observer& add_race_check(const Grid& grid, Findings& findings, std::vector<std::unique_ptr<Observer>>& observers);

} // namespace latecu::ptx
