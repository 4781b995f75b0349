#include "emulator/driver/stream/queue.hpp"
#include "emulator/driver/core/personality.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

struct Scheduler {
    std::map<Id, std::shared_ptr<Stream>> busy; // Streams with tasks, destroyed ones too.
    std::condition_variable_any value_written;
};

bool reached(const Mark& mark) {
    return mark.stream->completed >= mark.count;
}

Mark tail(Stream& stream) {
    return {share(stream), stream.submitted};
}

const Mark* pending_mark(const Stream& stream) {
    const Marks& after = stream.tasks.front().after;
    const auto pending = std::find_if_not(after.begin(), after.end(), reached);
    return pending != after.end() ? &*pending : nullptr;
}

// It leaves the work to any other thread that is waiting for it, since one that has to be woken for every task costs
// more than a small task does.
bool needs_runner(const Stream& stream) {
    return stream.completed < stream.hurried && stream.awaited.empty() && !stream.is_parked && !exiting;
}

// A stream with a runner stays in the list until the runner leaves.
void run_stream(Id id) {
    const auto stream = the<Scheduler>().busy.at(id);
    while (needs_runner(*stream)) {
        if (const Mark* pending = pending_mark(*stream)) {
            pending->stream->followers.emplace(pending->count, stream);
            stream->is_parked = true;
            hurry(*pending);
        } else {
            finish({{stream, stream->completed + 1}});
            run_finalizers();
        }
    }
    stream->has_runner = false;
    if (stream->tasks.empty())
        the<Scheduler>().busy.erase(id);
}

void find_runner(Stream& stream) {
    if (stream.has_runner || !needs_runner(stream))
        return;
    try {
        personality().run_in_background([id = stream.id] { run_stream(id); });
        stream.has_runner = true;
    } catch (const std::exception&) { // With no thread to be had, whoever asks for the work runs it.
    }
}

void announce_progress(Stream& stream) {
    if (*stream.awaited.begin() <= stream.completed)
        stream.progress.notify_all();
    while (!stream.followers.empty() && stream.followers.begin()->first <= stream.completed) {
        const auto follower = stream.followers.extract(stream.followers.begin()).mapped();
        follower->is_parked = false;
        find_runner(*follower);
    }
}

// Whoever ends the stall may be the host, which says nothing, or any other stream.
void stall(const Work& work) {
    for (auto pause = 50us; this_process().fault == sys::success && !work.ready();
         pause = std::min(2 * pause, 5000us)) {
        if (!personality().takes_shortcuts())
            hurry_idle_streams();
        the<Scheduler>().value_written.wait_for(model_lock(), pause);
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
    const auto end = Clock::now();
    stream.clock = std::min(stream.clock + (end - start) + 1us, end);
    stream.running_since.reset();

    if (task.work.type == sys::graph_node_type_batch_mem_op && task.work.run)
        the<Scheduler>().value_written.notify_all();
    stream.tasks.pop_front();
    ++stream.completed;
    if (stream.tasks.empty() && !stream.has_runner)
        the<Scheduler>().busy.erase(stream.id);
    announce_progress(stream);
}

void reach(const Mark& mark) {
    Stream& stream = *mark.stream;
    if (reached(mark))
        return;
    const auto entry = stream.awaited.insert(mark.count);
    while (!reached(mark)) {
        if (const Mark* pending = pending_mark(stream))
            reach(Mark(*pending)); // A copy: another thread may run the task, and drop it, meanwhile.
        else if (stream.running_since)
            stream.progress.wait(model_lock());
        else
            run_first_task(stream);
    }
    // Somebody else has to take it from here.
    stream.awaited.erase(entry);
    if (stream.awaited.empty())
        find_runner(stream);
    else if (!stream.running_since)
        stream.progress.notify_all();
}

// The legacy stream and the blocking streams of its context wait for each other.
Marks implicit_marks(const Stream& stream) {
    Marks marks;
    if (stream.is_legacy()) {
        for (const auto& [id, other] : the<Scheduler>().busy)
            if (other->context == stream.context && other->is_blocking() && !other->is_legacy())
                marks.push_back(tail(*other));
    } else if (const auto& legacy = stream.context->legacy_stream;
               stream.is_blocking() && legacy && !legacy->tasks.empty()) {
        marks.push_back(tail(*legacy));
    }
    return marks;
}

void keep_queue_short(Stream& stream) {
    constexpr std::size_t most_tasks = 1 << 16;
    if (stream.tasks.size() > most_tasks)
        reach({share(stream), stream.submitted - most_tasks / 2});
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
        return capture_work(stream, std::move(work));
    enqueue(stream, std::move(work));
    keep_queue_short(stream);
}

void finish_launch(Stream& stream) {
    if (personality().launches_block() && !stream.capture)
        wait_for({tail(stream)});
    keep_queue_short(stream);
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
    for (const Mark& mark : marks)
        if (!mark.stream->has_runner && needs_runner(*mark.stream))
            reach(mark);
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
