// A graph in the form in which it runs: sorted, and divided into branches that run side by side.
#pragma once

#include "emulator/driver/graph/graphs.hpp"

namespace latecu::emulator {

/// What an executable graph has of one node.
struct Step {
    struct Dependency {
        std::size_t step;
        sys::GraphEdgeData data;
    };

    Id node = 0;
    Work work;
    std::vector<Dependency> dependencies; ///< In the order of the node's edges.
    std::vector<std::size_t> subgraphs;   ///< Indexes into `Executable::schedules`.
    std::size_t branch = 0;               ///< Each step of a branch depends on the one before it.
    bool is_enabled = true;
};

/// What it has of one graph.
struct Schedule {
    std::vector<Step> steps;        ///< In an order that respects the edges.
    std::vector<std::size_t> sinks; ///< The steps that none depends on, in the order in which their nodes were added.
    std::size_t branch_count = 0;
};

/// Graphs nest to any depth, so their schedules are kept side by side.
struct Executable {
    std::vector<Schedule> schedules; ///< The first is the outermost graph's.
    UserObjectReferences user_objects;
};

/// Why a graph cannot be instantiated.
struct InstantiationRefusal : Refusal {
    sys::GraphInstantiateResult result;
    sys::GraphNode node;
};

/// Throws an InstantiationRefusal for a cycle, for a condition with no node, and for a node that only the host could
/// run, where the device has to.
Executable make_executable(const Graph& graph, bool is_for_device_launch = false);

} // namespace latecu::emulator
