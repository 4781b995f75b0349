#include "emulator/driver/graph/launch.hpp"
#include "emulator/driver/graph/conditions.hpp"
#include "emulator/driver/memory/graph_memory.hpp"
#include "emulator/driver/stream/events.hpp"

namespace latecu::emulator {
namespace {

/// Queues a schedule with its child graphs. They nest to any depth, so it keeps its own stack.
class Launcher {
public:
    explicit Launcher(std::shared_ptr<const Executable> executable) : executable_(std::move(executable)) {}

    /// The first branch goes on in the stream that `start` is the end of.
    Mark queue(std::size_t schedule, const Mark& start) {
        enter(schedule, start);
        while (true) {
            if (OpenGraph& graph = stack_.back(); graph.ends.size() < graph.schedule.steps.size()) {
                queue_step(graph, graph.schedule.steps[graph.ends.size()]);
                continue;
            }
            Mark end = leave();
            if (stack_.empty())
                return end;
            stack_.back().ends.push_back(std::move(end));
        }
    }

private:
    struct OpenGraph {
        const Schedule& schedule;
        Mark start;
        std::vector<std::shared_ptr<Stream>> branches;
        Marks ends; // Of the steps that have been queued.
    };

    void enter(std::size_t index, const Mark& start) {
        const Schedule& schedule = executable_->schedules[index];
        OpenGraph graph{schedule, start, {start.stream}};
        while (graph.branches.size() < schedule.branch_count)
            graph.branches.push_back(make_branch(*start.stream));
        graph.ends.reserve(schedule.steps.size());
        stack_.push_back(std::move(graph));
    }

    // The last task keeps the graph's user objects until the launch is over.
    Mark leave() {
        const OpenGraph graph = std::move(stack_.back());
        stack_.pop_back();
        Marks after;
        for (const std::size_t sink : graph.schedule.sinks)
            if (graph.schedule.steps[sink].branch != 0)
                after.push_back(graph.ends[sink]);
        // A thread that waits runs the branches in this order, which is the schedule's.
        std::ranges::sort(after, {}, [](const Mark& mark) { return mark.stream->id; });
        Work last;
        if (stack_.empty() && !executable_->user_objects.empty())
            last.run = [kept = executable_->user_objects] {};
        return enqueue(*graph.start.stream, std::move(last), std::move(after));
    }

    void queue_step(OpenGraph& graph, const Step& step) {
        Stream& stream = *graph.branches[step.branch];
        Marks after;
        for (const Step::Dependency& dependency : step.dependencies)
            if (graph.schedule.steps[dependency.step].branch != step.branch)
                after.push_back(graph.ends[dependency.step]);
        if (step.dependencies.empty() && step.branch != 0)
            after.push_back(graph.start);

        switch (step.work.type) {
        case sys::graph_node_type_graph:
            return enter(step.subgraphs.front(), enqueue(stream, {}, std::move(after)));
        case sys::graph_node_type_conditional:
            return graph.ends.push_back(enqueue(stream, body_work(step, enqueue(stream, {}, std::move(after)))));
        case sys::graph_node_type_event_record:
            return graph.ends.push_back(event_of(step).record(stream, std::move(after)));
        case sys::graph_node_type_wait_event:
            std::ranges::copy(event_of(step).marks, std::back_inserter(after));
            return graph.ends.push_back(enqueue(stream, {}, std::move(after)));
        default:
            return graph.ends.push_back(enqueue(stream, step.is_enabled ? step.work : Work{}, std::move(after)));
        }
    }

    // Work that reads a condition, queues the body that it chooses and waits for it, and for a loop does so again.
    Work body_work(const Step& step, Mark start) const {
        auto resume = [executable = executable_, &step, last = std::move(start), is_done = false]() mutable {
            const Conditional& conditional = step.work.params_as<Conditional>();
            const std::optional<std::size_t> body = is_done ? std::nullopt : conditional.choose();
            if (!body)
                return Marks{};
            is_done = conditional.given.type != sys::graph_cond_type_while;
            const auto stream = make_branch(*last.stream);
            last = Launcher(executable).queue(step.subgraphs[*body], enqueue(*stream, {}, {last}));
            return Marks{last};
        };
        return {.label = step.work.label, .resume = std::move(resume)};
    }

    static Event& event_of(const Step& step) { return *step.work.params_as<std::shared_ptr<Event>>(); }

    std::shared_ptr<const Executable> executable_;
    std::vector<OpenGraph> stack_;
};

template <class Visit>
void for_each_work(const Executable& executable, Visit visit) {
    for (const Schedule& schedule : executable.schedules)
        for (const Step& step : schedule.steps)
            visit(step.work);
}

GraphMemoryPlan memory_plan(const Executable& executable) {
    GraphMemoryPlan plan;
    for_each_work(executable, [&](const Work& work) { plan.add(work); });
    return plan;
}

Work first_work(const Executable& executable) {
    std::vector<std::shared_ptr<Condition>> conditions;
    for_each_work(executable, [&](const Work& work) {
        if (work.type == sys::graph_node_type_conditional)
            conditions.push_back(work.params_as<Conditional>().condition);
    });
    if (conditions.empty())
        return {};
    return {.run = [conditions] { std::ranges::for_each(conditions, &Condition::start_launch); }};
}

} // namespace

Mark launch(const std::shared_ptr<const Executable>& executable, Stream& stream, Marks after, bool frees_first) {
    forbid_implicit_capture(stream);
    const GraphMemoryPlan memory = memory_plan(*executable);
    std::ranges::copy(memory.begin_launch(frees_first), std::back_inserter(after));
    Mark end = Launcher(executable).queue(0, enqueue(stream, first_work(*executable), std::move(after)));
    memory.end_launch(end);
    return end;
}

void upload(const Executable& executable) {
    memory_plan(executable).reserve();
}

} // namespace latecu::emulator
