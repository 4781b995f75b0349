#include "emulator/driver/graph/update.hpp"

#include <numeric>

namespace latecu::emulator {
namespace {

[[noreturn]] void refuse_update(sys::GraphExecUpdateResult result, const char* why, const Step* node = nullptr,
                                const Step* dependency = nullptr) {
    const auto handle_of = [](const Step* step) { return step ? handle(node_with(step->node)) : nullptr; };
    throw UpdateRefusal{{sys::error_graph_exec_update_failure, why}, {result, handle_of(node), handle_of(dependency)}};
}

void require_topology(bool is_same, const Step* node = nullptr, const Step* dependency = nullptr) {
    if (!is_same)
        refuse_update(sys::graph_exec_update_error_topology_changed,
                      "the graph has other nodes or edges than the instance, or they were added in another order", node,
                      dependency);
}

void require_same_form(const Step& old_step, const Step& step) {
    if (step.work.type != old_step.work.type)
        refuse_update(sys::graph_exec_update_error_node_type_changed, "a node has another type than in the instance",
                      &step);
    if (step.work.fixed != old_step.work.fixed)
        refuse_update(step.work.launch          ? sys::graph_exec_update_error_attributes_changed
                      : !step.subgraphs.empty() ? sys::graph_exec_update_error_not_supported
                                                : sys::graph_exec_update_error_parameters_changed,
                      why_update_fails(step.work), &step);
    require_topology(step.dependencies.size() == old_step.dependencies.size(), &step);
}

// For each step of the new schedule, its partner in the old. It works back from the last sink, as a GPU's driver does.
std::vector<std::size_t> pair_steps(const Schedule& old, const Schedule& schedule) {
    require_topology(schedule.steps.size() == old.steps.size() && schedule.sinks.size() >= old.sinks.size());
    if (const std::size_t extra = schedule.sinks.size() - old.sinks.size(); extra > 0)
        require_topology(false, &schedule.steps[schedule.sinks[extra - 1]]);

    constexpr std::size_t none = SIZE_MAX;
    std::vector<std::size_t> partners(old.steps.size(), none), queue;
    std::vector<bool> is_taken(old.steps.size());
    const auto pair = [&](std::size_t old_step, std::size_t step) {
        if (partners[step] == none && !is_taken[old_step]) {
            partners[step] = old_step;
            is_taken[old_step] = true;
            queue.push_back(step);
        }
        return partners[step] == old_step;
    };
    for (std::size_t i = old.sinks.size(); i-- > 0;)
        pair(old.sinks[i], schedule.sinks[i]);
    for (std::size_t next = 0; next < queue.size(); ++next) { // NOLINT(modernize-loop-convert): the queue grows.
        const Step &step = schedule.steps[queue[next]], &old_step = old.steps[partners[queue[next]]];
        require_same_form(old_step, step);
        for (std::size_t i = 0; i < step.dependencies.size(); ++i) {
            const Step::Dependency &edge = step.dependencies[i], &old_edge = old_step.dependencies[i];
            require_topology(pair(old_edge.step, edge.step) && edge.data.from_port == old_edge.data.from_port &&
                                 edge.data.type == old_edge.data.type,
                             &step, &schedule.steps[edge.step]);
        }
    }
    return partners;
}

// A newer node has a higher id.
void require_same_order(const Schedule& old, const Schedule& schedule, const std::vector<std::size_t>& partners) {
    std::vector<std::size_t> steps(partners.size());
    std::iota(steps.begin(), steps.end(), 0);
    std::ranges::sort(steps, {}, [&](std::size_t step) { return schedule.steps[step].node; });
    require_topology(
        std::ranges::is_sorted(steps, {}, [&](std::size_t step) { return old.steps[partners[step]].node; }));
}

} // namespace

void update(Executable& target, std::size_t schedule, const Executable& source, Pairing pairing) {
    std::vector<std::pair<Step*, const Step*>> changes;
    for (std::vector<std::pair<std::size_t, std::size_t>> stack{{schedule, 0}}; !stack.empty();) {
        Schedule& old = target.schedules[stack.back().first];
        const Schedule& wanted = source.schedules[stack.back().second];
        stack.pop_back();
        const std::vector<std::size_t> partners = pair_steps(old, wanted);
        if (pairing == Pairing::by_position)
            require_same_order(old, wanted, partners);
        for (std::size_t i = 0; i < partners.size(); ++i) {
            const auto [old_step, step] = changes.emplace_back(&old.steps[partners[i]], &wanted.steps[i]);
            for (std::size_t k = 0; k < step->subgraphs.size(); ++k)
                stack.emplace_back(old_step->subgraphs[k], step->subgraphs[k]);
        }
    }
    for (const auto& [old_step, step] : changes)
        old_step->work = step->work;
}

const char* why_update_fails(const Work& work) {
    switch (work.type) {
    case sys::graph_node_type_kernel:
        return "an update cannot change whether a kernel is cooperative";
    case sys::graph_node_type_memcpy:
        return "an update cannot change a copy's memory types, or a 2D or 3D copy at all";
    case sys::graph_node_type_batch_mem_op:
        return "an update cannot change which operations a batch has, or the flags of a write";
    case sys::graph_node_type_conditional:
        return "an update cannot change the type of a conditional node, or its number of bodies";
    default:
        return "an update cannot change the height of a fill, or any size of a 2D one";
    }
}

} // namespace latecu::emulator
