// The simulator's optional checks of kernels. Each observes a launch, and costs nothing unless it is added.
#pragma once

#include "../machine/grid.hpp"

namespace latecu::ptx {

using Observers = std::vector<std::unique_ptr<Observer>>;

/// Races on shared memory, and on global memory between the threads of a launch.
void add_race_check(Grid& grid, Observers& observers);
/// Uses of what was read from global or shared memory that had never been written.
void add_unwritten_check(Grid& grid, Observers& observers);

} // namespace latecu::ptx
