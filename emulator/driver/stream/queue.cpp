#include "emulator/driver/stream/queue.hpp"
#include "emulator/driver/core/model.hpp"

#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

namespace latecu::sim {
namespace {

using namespace std::chrono_literals;

struct Scheduler {
    std::map<Id, std::shared_ptr<Stream>> busy; // Streams with tasks, destroyed ones too.
    std::condition_variable_any progress;
    std::chrono::milliseconds patience = 1s;
    bool has_timer = false;
    std::vector<std::function<void()>> finalizers;
};

bool reached(const Mark& mark) {
    return mark.stream->completed >= mark.count;
}

Mark tail(Stream& stream) {
    return {share(stream), stream.submitted};
}

// `body` may capture no object, since it is destroyed outside the lock.
template <class Body>
void in_background(Body body) {
    std::thread([body] {
        const std::lock_guard lock(model_lock());
        body();
    }).detach();
}

void hurry(const Mark& mark) {
    Stream& stream = *mark.stream;
    stream.hurried = std::max(stream.hurried, mark.count);
    if (reached(mark) || stream.has_runner)
        return;
    in_background([id = stream.id] {
        // A stream with a runner stays in the list until the runner leaves.
        const auto late = the<Scheduler>().busy.at(id);
        while (late->completed < late->hurried && !exiting) {
            finish({{late, late->completed + 1}});
            run_finalizers();
        }
        late->has_runner = false;
        if (late->tasks.empty())
            the<Scheduler>().busy.erase(id);
    });
    stream.has_runner = true;
}

void run_timer() {
    auto& scheduler = the<Scheduler>();
    while (!scheduler.busy.empty() && !exiting) {
        const auto due = Clock::now() - scheduler.patience;
        for (const auto& [id, stream] : scheduler.busy) {
            const auto fresh = std::find_if(stream->tasks.begin(), stream->tasks.end(),
                                            [&](const Task& task) { return task.submitted > due; });
            hurry({stream, stream->completed + (fresh - stream->tasks.begin())});
        }
        const Unlocked unlocked;
        std::this_thread::sleep_for(20ms);
    }
    scheduler.has_timer = false;
}

// Whoever ends the stall may be the host or any other stream, so all of those are set going.
void stall(const Stream& stream, const Work& work) {
    while (the<Process>().fault == sys::success && !work.ready()) {
        for (const auto& [id, other] : the<Scheduler>().busy)
            if (other.get() != &stream)
                hurry(tail(*other));
        the<Scheduler>().progress.wait_for(model_lock(), 1ms);
    }
}

void run_first_task(Stream& stream) {
    const Task& task = stream.tasks.front();
    stream.clock = std::max(stream.clock, task.submitted);
    for (const Mark& mark : task.after)
        stream.clock = std::max(stream.clock, mark.stream->clock);

    stream.running = true;
    const auto start = Clock::now();
    try {
        if (task.work.ready)
            stall(stream, task.work);
        if (task.work.run && (task.work.despite_fault || the<Process>().fault == sys::success))
            task.work.run();
    } catch (const Refusal& refusal) {
        set_fault(refusal.code, task.work.label + ": " + refusal.why);
    } catch (const std::exception& error) {
        set_fault(sys::error_launch_failed, task.work.label + ": " + error.what());
    }
    stream.clock += Clock::now() - start + 1us;
    stream.running = false;

    stream.tasks.pop_front();
    ++stream.completed;
    if (stream.tasks.empty() && !stream.has_runner)
        the<Scheduler>().busy.erase(stream.id);
    the<Scheduler>().progress.notify_all();
}

void reach(const Mark& mark) {
    Stream& stream = *mark.stream;
    while (!reached(mark)) {
        const Marks& after = stream.tasks.front().after;
        if (const auto pending = std::find_if_not(after.begin(), after.end(), reached); pending != after.end())
            reach(Mark(*pending)); // A copy: another thread may run the task, and drop it, meanwhile.
        else if (stream.running)
            the<Scheduler>().progress.wait(model_lock());
        else
            run_first_task(stream);
    }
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
    auto& scheduler = the<Scheduler>();
    if (!scheduler.has_timer) {
        in_background(run_timer);
        scheduler.has_timer = true;
    }
    for (Mark& mark : implicit_marks(stream))
        after.push_back(std::move(mark));
    stream.tasks.push_back({std::move(work), std::move(after), Clock::now()});
    ++stream.submitted;
    scheduler.busy.emplace(stream.id, share(stream));
    return tail(stream);
}

void submit(Stream& stream, Work work) {
    if (stream.capture)
        capture_work(stream, std::move(work));
    else
        enqueue(stream, std::move(work));
}

Mark free_in_order(Stream& stream, const std::vector<std::shared_ptr<Resident>>& objects,
                   const std::function<void()>& done) {
    const auto run = [objects, done] {
        for (const auto& object : objects)
            object->free_is_queued = false;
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

Marks tails(Stream& stream) {
    Marks marks = stream.is_legacy() ? implicit_marks(stream) : Marks{};
    marks.push_back(tail(stream));
    return marks;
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

void poll(const Marks& marks) {
    if (std::all_of(marks.begin(), marks.end(), reached))
        return;
    for (const Mark& mark : marks)
        hurry(mark);
    {
        // A caller that spins would otherwise starve the work of the lock.
        const Unlocked unlocked;
        std::this_thread::yield();
    }
    refuse(sys::error_not_ready, "the work has not finished");
}

void call_on_driver_thread(const std::function<void()>& function) {
    const Unlocked unlocked;
    std::thread([&] {
        this_call().in_user_code = true;
        function();
    }).join();
}

void add_finalizer(std::function<void()> function) {
    the<Scheduler>().finalizers.push_back(std::move(function));
}

void run_finalizers() {
    for (const auto& function : std::exchange(the<Scheduler>().finalizers, {}))
        call_on_driver_thread(function);
}

Work host_work(sys::HostFn function, void* data) {
    require(function != nullptr, "the host function is null");
    return {.type = sys::graph_node_type_host, .label = "host function", .run = [=] {
                call_on_driver_thread([=] { function(data); });
            }};
}

void set_fault(sys::Result code, const std::string& cause) {
    auto& process = the<Process>();
    if (process.fault == sys::success) {
        process.fault = code;
        process.fault_cause = cause;
    }
}

void report_fault() {
    const auto& process = the<Process>();
    if (process.fault != sys::success)
        refuse(process.fault, "earlier work faulted: " + process.fault_cause);
}

void control_queue(detail::Controls& controls) {
    controls.set_patience = [](unsigned milliseconds) {
        return control([&] { the<Scheduler>().patience = std::chrono::milliseconds(milliseconds); });
    };
    controls.set_fault = [](sys::Result code) {
        return control([&] {
            if (code != sys::success)
                return set_fault(code, "sim::fault was called");
            if (the<Process>().fault == sys::success)
                return;
            // What the fault dropped must not come back to life.
            Marks dropped;
            for (const auto& [id, stream] : the<Scheduler>().busy)
                dropped.push_back(tail(*stream));
            finish(dropped);
            the<Process>().fault = sys::success;
        });
    };
}

} // namespace latecu::sim
