#include "emulator/driver/stream/queue.hpp"
#include "emulator/driver/core/personality.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

struct Scheduler {
    std::map<Id, std::shared_ptr<Stream>> busy; // Streams with tasks, destroyed ones too.
    std::condition_variable_any progress;
};

bool reached(const Mark& mark) {
    return mark.stream->completed >= mark.count;
}

Mark tail(Stream& stream) {
    return {share(stream), stream.submitted};
}

// A stream with a runner stays in the list until the runner leaves. It leaves the work to any other thread that is in
// it or waiting for it, since one that has to be woken for every task costs more than a small task does.
void run_stream(Id id) {
    const auto stream = the<Scheduler>().busy.at(id);
    while (stream->completed < stream->hurried && stream->waiters == 0 && !exiting) {
        finish({{stream, stream->completed + 1}});
        run_finalizers();
    }
    stream->has_runner = false;
    if (stream->tasks.empty())
        the<Scheduler>().busy.erase(id);
}

void find_runner(Stream& stream) {
    if (stream.completed >= stream.hurried || stream.has_runner || stream.waiters != 0 || exiting)
        return;
    try {
        personality().run_in_background([id = stream.id] { run_stream(id); });
        stream.has_runner = true;
    } catch (const std::exception&) { // With no thread to be had, whoever waits for the work runs it.
    }
}

// Whoever ends the stall may be the host or any other stream, so all of those are set going.
void stall(const Work& work) {
    while (this_process().fault == sys::success && !work.ready()) {
        hurry_idle_streams();
        the<Scheduler>().progress.wait_for(model_lock(), 1ms);
    }
}

void run_first_task(Stream& stream) {
    const Task& task = stream.tasks.front();
    stream.clock = std::max(stream.clock, task.submitted);
    for (const Mark& mark : task.after)
        stream.clock = std::max(stream.clock, mark.stream->clock);

    const auto start = Clock::now();
    stream.running_since = start;
    try {
        if (task.work.ready)
            stall(task.work);
        if (task.work.run && (task.work.despite_fault || this_process().fault == sys::success))
            task.work.run();
    } catch (const Refusal& refusal) {
        set_fault(refusal.code, task.work.label + ": " + refusal.why);
    } catch (const std::exception& error) {
        set_fault(sys::error_launch_failed, task.work.label + ": " + error.what());
    }
    stream.clock += Clock::now() - start + 1us;
    stream.running_since.reset();

    stream.tasks.pop_front();
    ++stream.completed;
    if (stream.tasks.empty() && !stream.has_runner)
        the<Scheduler>().busy.erase(stream.id);
    the<Scheduler>().progress.notify_all();
}

void reach(const Mark& mark) {
    Stream& stream = *mark.stream;
    if (reached(mark))
        return;
    ++stream.waiters;
    while (!reached(mark)) {
        const Marks& after = stream.tasks.front().after;
        if (const auto pending = std::find_if_not(after.begin(), after.end(), reached); pending != after.end())
            reach(Mark(*pending)); // A copy: another thread may run the task, and drop it, meanwhile.
        else if (stream.running_since)
            the<Scheduler>().progress.wait(model_lock());
        else
            run_first_task(stream);
    }
    --stream.waiters;
    find_runner(stream);
}

// The legacy stream and the blocking streams of its context wait for each other.
Marks implicit_marks(const Stream& stream) {
    Marks marks;
    if (stream.is_blocking())
        for (const auto& [id, other] : the<Scheduler>().busy)
            if (other->context == stream.context && other->is_blocking() && other->is_legacy() != stream.is_legacy())
                marks.push_back(tail(*other));
    return marks;
}

} // namespace

Mark enqueue(Stream& stream, Work work, Marks after) {
    forbid_implicit_capture(stream);
    for (Mark& mark : implicit_marks(stream))
        after.push_back(std::move(mark));
    stream.tasks.push_back({std::move(work), std::move(after), Clock::now()});
    ++stream.submitted;
    the<Scheduler>().busy.emplace(stream.id, share(stream));
    Mark end = tail(stream);
    personality().queued(end);
    return end;
}

void submit(Stream& stream, Work work) {
    if (stream.capture)
        capture_work(stream, std::move(work));
    else
        enqueue(stream, std::move(work));
}

void finish_launch(Stream& stream) {
    if (personality().launches_block() && !stream.capture)
        wait_for({tail(stream)});
}

Mark free_in_order(Stream& stream, const std::vector<std::shared_ptr<Resident>>& objects,
                   const std::function<void()>& done) {
    const auto run = [objects, done] {
        for (const auto& object : objects) {
            object->free_is_queued = false;
            object->expire();
        }
        if (done)
            done();
    };
    Mark mark = enqueue(stream, {.label = "free", .run = run, .despite_fault = true});
    for (const auto& object : objects) {
        object->free_is_queued = true;
        destroy(*object);
    }
    return mark;
}

Marks predecessors(Stream& stream) {
    Marks marks = implicit_marks(stream);
    marks.push_back(tail(stream));
    return marks;
}

Marks tails(Stream& stream) {
    return stream.is_legacy() ? predecessors(stream) : Marks{tail(stream)};
}

Marks tails(const Context& context) {
    Marks marks;
    for (const auto& [id, stream] : the<Scheduler>().busy)
        if (stream->context.get() == &context)
            marks.push_back(tail(*stream));
    return marks;
}

void finish(const Marks& marks) {
    for (const Mark& mark : marks)
        reach(mark);
}

void wait_for(const Marks& marks) {
    finish(marks);
    report_fault();
}

bool are_reached(const Marks& marks) {
    return std::all_of(marks.begin(), marks.end(), reached);
}

void poll(const Marks& marks) {
    if (are_reached(marks))
        return;
    for (const Mark& mark : marks)
        hurry(mark);
    personality().hasten();
    {
        // A caller that spins would otherwise starve the work of the lock.
        const Unlocked unlocked;
        std::this_thread::yield();
    }
    refuse(sys::error_not_ready, "the work has not finished");
}

void hurry(const Mark& mark) {
    Stream& stream = *mark.stream;
    stream.hurried = std::max(stream.hurried, mark.count);
    find_runner(stream);
}

void hurry_idle_streams() {
    for (const auto& [id, stream] : the<Scheduler>().busy)
        if (!stream->running_since)
            hurry(tail(*stream));
}

const std::map<Id, std::shared_ptr<Stream>>& busy_streams() {
    return the<Scheduler>().busy;
}

void Personality::queued(const Mark& end) {
    hurry(end);
}

Work host_work(sys::HostFn function, void* data) {
    require(function != nullptr, "the host function is null");
    return {.type = sys::graph_node_type_host, .label = "host function", .run = [=] {
                call_on_driver_thread([=] { function(data); });
            }};
}

} // namespace latecu::emulator
