// A graph in the form in which it runs: flattened, sorted, and divided into branches that run side by side.
#pragma once

#include "emulator/driver/graph/graphs.hpp"

namespace latecu::emulator {

/// One node. A child graph's node is two steps, one before that graph's own and one after them.
struct Step {
    Id node = 0;
    std::set<std::size_t> after; ///< The steps that it depends on.
    Work work;
    std::size_t branch = 0; ///< Each step of a branch depends on the one before it.
    bool is_enabled = true;
};

struct Schedule {
    std::vector<Step> steps; ///< In an order that respects the edges.
    std::size_t branch_count = 0;
    UserObjectReferences user_objects;
};

/// Refuses a graph that has a cycle.
Schedule make_schedule(const Graph& graph);

/// Queues each branch on a stream of its own, and returns when all are done. Lets go of the lock meanwhile.
void run_schedule(const Schedule& schedule, const std::shared_ptr<Context>& context);

} // namespace latecu::emulator
