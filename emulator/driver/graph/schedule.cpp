#include "emulator/driver/graph/schedule.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/graph/conditions.hpp"

namespace latecu::emulator {
namespace {

[[noreturn]] void refuse_graph(sys::GraphInstantiateResult result, const Node* node, std::string why) {
    throw InstantiationRefusal{{sys::error_invalid_value, std::move(why)}, result, node ? handle(*node) : nullptr};
}

/// Who starts a graph's nodes on a GPU.
enum class StartedBy { host, conditional_node, kernel };

bool uses_pageable_memory(const sys::Memcpy3d& copy) {
    const auto is_pageable = [](sys::Memorytype type, const void* on_host, sys::Deviceptr elsewhere) {
        return type != sys::memorytype_array &&
               !find_allocation(type == sys::memorytype_host ? address_of(on_host) : elsewhere);
    };
    return is_pageable(copy.srcMemoryType, copy.srcHost, copy.srcDevice) ||
           is_pageable(copy.dstMemoryType, copy.dstHost, copy.dstDevice);
}

bool can_start(StartedBy started_by, const Work& work) {
    switch (work.type) {
    case sys::graph_node_type_kernel:
    case sys::graph_node_type_memset:
    case sys::graph_node_type_graph:
        return true;
    case sys::graph_node_type_memcpy:
        return started_by == StartedBy::host || !uses_pageable_memory(work.params_as<sys::Memcpy3d>());
    case sys::graph_node_type_empty:
    case sys::graph_node_type_conditional:
        return started_by != StartedBy::kernel;
    default:
        return started_by == StartedBy::host;
    }
}

/// A topological sort of one graph.
class Sorter {
public:
    Schedule sort(const Graph& graph) && {
        for (const Id id : graph.children)
            if (node_with(id).dependencies.empty())
                ready_.insert(id);
        while (!ready_.empty()) {
            // The simulator takes the newest, so that a missing edge gives wrong data.
            const auto next = personality().is_lenient() ? ready_.begin() : std::prev(ready_.end());
            add_step(node_with(ready_.extract(next).value()));
        }
        for (const Id id : graph.children) {
            if (!step_of_.contains(id))
                refuse_graph(sys::graph_instantiate_invalid_structure, &node_with(id), "the graph has a cycle");
            if (node_with(id).dependents.empty())
                schedule_.sinks.push_back(step_of_.at(id));
        }
        schedule_.branch_count = branch_ends_.size();
        return std::move(schedule_);
    }

private:
    void add_step(const Node& node) {
        Step step{node.id, node.work};
        for (const Edge& edge : node.dependencies.in_order())
            step.dependencies.push_back({step_of_.at(edge.node), edge.data});
        step.branch = branch_for(step);
        branch_ends_[step.branch] = step_of_[node.id] = schedule_.steps.size();
        schedule_.steps.push_back(std::move(step));
        for (const Edge& edge : node.dependents.in_order())
            if (++dependencies_met_[edge.node] == node_with(edge.node).dependencies.size())
                ready_.insert(edge.node);
    }

    // A step extends a branch that ends with one of its dependencies, or else starts a new one. So a branch never
    // orders two steps that the graph leaves unordered.
    std::size_t branch_for(const Step& step) {
        for (const Step::Dependency& dependency : step.dependencies)
            if (const std::size_t branch = schedule_.steps[dependency.step].branch;
                branch_ends_[branch] == dependency.step)
                return branch;
        branch_ends_.emplace_back();
        return branch_ends_.size() - 1;
    }

    Schedule schedule_;
    std::set<Id> ready_;
    std::map<Id, std::size_t> step_of_, dependencies_met_;
    std::vector<std::size_t> branch_ends_;
};

} // namespace

Executable make_executable(const Graph& graph, bool is_for_device_launch) {
    Executable executable;
    std::vector<std::pair<const Graph*, StartedBy>> graphs{
        {&graph, is_for_device_launch ? StartedBy::kernel : StartedBy::host}};
    while (executable.schedules.size() < graphs.size()) {
        const auto [next, started_by] = graphs[executable.schedules.size()];
        std::ranges::copy(next->user_objects, std::back_inserter(executable.user_objects));
        for (Step& step : executable.schedules.emplace_back(Sorter().sort(*next)).steps) {
            const Node& node = node_with(step.node);
            if (!can_start(started_by, step.work))
                refuse_graph(
                    sys::graph_instantiate_node_operation_not_supported, &node,
                    "the node '" + step.work.label +
                        "' needs the host, so it can be in no conditional body and no graph for device launch");
            for (const sys::Graph subgraph : node.subgraphs) {
                step.subgraphs.push_back(graphs.size());
                graphs.emplace_back(get_graph(subgraph).get(), step.work.type == sys::graph_node_type_conditional
                                                                   ? StartedBy::conditional_node
                                                                   : started_by);
            }
        }
        if (!std::ranges::all_of(next->conditions, &Condition::has_node))
            refuse_graph(sys::graph_instantiate_conditional_handle_unused, nullptr, "a conditional handle has no node");
    }
    return executable;
}

} // namespace latecu::emulator
