#include "emulator/driver/graph/schedule.hpp"
#include "emulator/driver/core/personality.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

// A topological sort that writes child graphs out in place. They nest to any depth, so it keeps its own stack.
class Sorter {
public:
    Schedule sort(const Graph& graph) && {
        enter(graph, nullptr);
        while (!stack_.empty()) {
            if (stack_.back().ready.empty())
                leave();
            else
                add_ready_node();
        }
        return std::move(schedule_);
    }

private:
    struct OpenGraph {
        const Node* owner; // Null for the outermost.
        std::size_t nodes_left;
        std::set<Id> ready;
    };

    void enter(const Graph& graph, const Node* owner) {
        auto& user_objects = schedule_.user_objects;
        user_objects.insert(user_objects.end(), graph.user_objects.begin(), graph.user_objects.end());
        stack_.push_back({owner, graph.children.size()});
        for (const Id id : graph.children)
            if (node_with(id).after.empty())
                stack_.back().ready.insert(id);
    }

    void add_ready_node() {
        OpenGraph& graph = stack_.back();
        // The simulator takes the newest, so that a missing edge gives wrong data.
        const auto next = personality().is_lenient() ? graph.ready.begin() : std::prev(graph.ready.end());
        const Node& node = node_with(graph.ready.extract(next).value());
        --graph.nodes_left;
        std::set<std::size_t> after;
        for (const Id dependency : node.after)
            after.insert(last_step_of_.at(dependency));
        if (after.empty() && graph.owner)
            after.insert(last_step_of_.at(graph.owner->id));
        add_step(node, std::move(after));
        if (node.child_graph)
            enter(*node.child_graph, &node);
        else
            release_dependents(node);
    }

    void leave() {
        require(stack_.back().nodes_left == 0, "the graph has a cycle");
        const Node* const owner = stack_.back().owner;
        stack_.pop_back();
        if (!owner)
            return;
        std::set<std::size_t> after{last_step_of_.at(owner->id)};
        for (const Id id : owner->child_graph->children)
            if (node_with(id).dependents.empty())
                after.insert(last_step_of_.at(id));
        add_step(*owner, std::move(after));
        release_dependents(*owner);
    }

    void release_dependents(const Node& node) {
        for (const Id id : node.dependents)
            if (++dependencies_met_[id] == node_with(id).after.size())
                stack_.back().ready.insert(id);
    }

    // A step extends a branch that ends with one of its dependencies, or else starts a new one. So a branch never
    // orders two steps that the graph leaves unordered.
    void add_step(const Node& node, std::set<std::size_t> after) {
        std::vector<Step>& steps = schedule_.steps;
        const auto extended = std::find_if(after.rbegin(), after.rend(),
                                           [&](std::size_t step) { return branch_ends_[steps[step].branch] == step; });
        const std::size_t branch = extended != after.rend() ? steps[*extended].branch : schedule_.branch_count++;
        branch_ends_.resize(schedule_.branch_count);
        branch_ends_[branch] = last_step_of_[node.id] = steps.size();
        steps.push_back({node.id, std::move(after), node.work, branch});
    }

    Schedule schedule_;
    std::vector<OpenGraph> stack_;
    std::map<Id, std::size_t> last_step_of_, dependencies_met_;
    std::vector<std::size_t> branch_ends_;
};

} // namespace

Schedule make_schedule(const Graph& graph) {
    return Sorter().sort(graph);
}

// This thread takes the steps in the schedule's order, but for those that a runner has started first.
void run_schedule(const Schedule& schedule, const std::shared_ptr<Context>& context) {
    std::vector<std::shared_ptr<Stream>> branches(schedule.branch_count);
    std::ranges::generate(branches, [&] { return make_internal_stream(context); });
    Marks ends;
    ends.reserve(schedule.steps.size());
    for (const Step& step : schedule.steps) {
        Marks after;
        for (const std::size_t dependency : step.after)
            if (schedule.steps[dependency].branch != step.branch)
                after.push_back(ends[dependency]);
        ends.push_back(enqueue(*branches[step.branch], step.is_enabled ? step.work : Work{}, std::move(after)));
    }
    finish(ends);
}

} // namespace latecu::emulator
