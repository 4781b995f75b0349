// Streams, and when their work runs.
//
// A thread that waits for work runs it there and then, with what it depends on and nothing more. Work that no thread
// waits for is run by a runner: a background thread of the driver's. Polling asks for a runner. Whether work gets one
// with nobody asking is up to the Personality.
#pragma once

#include "emulator/driver/core/faults.hpp"
#include "emulator/driver/core/user_code.hpp"
#include "emulator/driver/device/threads.hpp"
#include "emulator/driver/stream/capture.hpp"
#include "emulator/driver/stream/task_record.hpp"

#include <any>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <optional>

namespace latecu::emulator {

using Clock = std::chrono::steady_clock;

struct Capture;
struct Launch;

/// A position in a stream, as an event records one: just after the stream's first `count` tasks.
struct Mark {
    std::shared_ptr<Stream> stream;
    std::uint64_t count = 0;
    std::shared_ptr<TaskRecord> record{}; ///< Of the last of those, if it has one.
};
using Marks = std::vector<Mark>;

/// What a node was made from, for a program to read back. The function that makes each type of node chooses its type.
using NodeParams = std::any;

/// Something for a stream to do, now or as a node of a graph. Its functions are called with the lock held.
struct Work {
    template <class Params>
    const Params& params_as() const {
        const Params* const found = std::any_cast<Params>(params.get());
        require(found != nullptr, "the node is of another type");
        return *found;
    }

    sys::GraphNodeType type = sys::graph_node_type_empty;
    std::string label;
    std::function<void()> run;   ///< A refusal from it is a fault.
    std::function<bool()> ready; ///< If set, the stream stalls until it is true.
    /// If set, it is called until it returns no marks, and the stream waits for those that it returns. So work can
    /// queue more work and wait for it, to any depth, with no thread's stack to hold its place.
    std::function<Marks()> resume;
    bool despite_fault = false;               ///< Whether it runs even after a fault, which drops other work.
    std::shared_ptr<const Launch> launch;     ///< If it is a kernel.
    std::vector<std::uint64_t> fixed;         ///< What updating an executable graph may not change.
    std::shared_ptr<const NodeParams> params; ///< If it is a node.
};

/// Work in a stream's queue.
struct Task {
    Work work;
    Marks after; ///< What it waits for in other streams.
    Clock::time_point submitted;
    std::shared_ptr<TaskRecord> record;
    std::size_t marks_reached = 0; ///< How many of `after`, from the first, are known to have been reached.
};

/// A call that would leave more than this many in one stream waits, as on a GPU.
constexpr std::size_t max_queued_tasks = 1 << 16;

constexpr int least_priority = 0, greatest_priority = -5;

struct Stream : ContextObject {
    using Handle = sys::Stream;

    /// Abandons its capture.
    void on_destroy() override;
    bool is_legacy() const { return this == context->legacy_stream.get(); }
    bool is_blocking() const { return (flags & sys::stream_non_blocking) == 0; }

    unsigned flags = 0;
    int priority = 0;
    std::map<int, sys::StreamAttrValue> attributes; ///< Those that have been set, but for the priority.
    std::deque<Task> tasks;
    std::uint64_t submitted = 0, completed = 0;
    std::uint64_t hurried = 0; ///< How far a runner has been asked to take it.
    bool has_runner = false;   ///< Whether a runner has it, or it is in line for one.
    bool is_parked = false;    ///< Whether it is in another stream's `parked`.
    /// Streams that wait for this one, and get a runner once it has completed so many tasks.
    std::multimap<std::uint64_t, std::shared_ptr<Stream>> parked;
    std::multiset<std::uint64_t> awaited; ///< For each thread that waits for it, how many tasks that thread needs.
    std::condition_variable_any progress; ///< Wakes those threads.
    std::size_t staged_bytes = 0;         ///< Of pageable memory, held for copies that are still queued.
    std::optional<Clock::time_point> running_since; ///< Set while some thread is in the first task.
    Clock::time_point clock;       ///< When a GPU that started each task on time would have ended the last one.
    std::shared_ptr<Stream> trunk; ///< If it is a branch of a graph: the stream that the graph was launched in.
    /// Of the last task queued and the last one ended, until the host has waited for all of them.
    std::shared_ptr<TaskRecord> last_record, last_ended_record;
    std::shared_ptr<Capture> capture;
    Edges capture_tails; ///< The nodes that the next captured one follows.
};

/// The stream behind a handle, which may name one of the current context's default streams.
std::shared_ptr<Stream> get_stream(sys::Stream stream);

/// A non-blocking stream for the driver's own use. It has no handle, and lasts as long as its work.
std::shared_ptr<Stream> make_internal_stream(const std::shared_ptr<Context>& context);

/// The same for a branch of a graph that is launched in `stream`, or that is nested in a node of it.
std::shared_ptr<Stream> make_branch(Stream& stream);

void record_event(sys::Event which, sys::Stream where);

/// Queues work, behind `after` and what the legacy stream's rules add.
Mark enqueue(Stream& stream, Work work, Marks after = {});
/// Queues work, or makes it a node if the stream is being captured. As on a GPU, it waits if the queue is very long.
void submit(Stream& stream, Work work);
/// What a launch does last: it waits if launches block, or if the stream is too far behind.
void finish_launch(Stream& stream);
/// Destroys objects now, but lets the work that is already in a stream go on using them; then calls `done`.
Mark free_in_order(Stream& stream, const std::vector<std::shared_ptr<ContextObject>>& objects,
                   const std::function<void()>& done = {});

/// What new work in this stream would wait for.
Marks predecessors(Stream& stream);
/// What synchronising this stream waits for.
Marks tails(Stream& stream);
/// The end of every stream of a context.
Marks tails(const Context& context);

bool is_reached(const Mark& mark);
bool are_reached(const Marks& marks);
/// Runs the work up to a mark, for a reason of the driver's own. Lets go of the lock meanwhile.
void reach(const Mark& goal);
/// The same for a wait that the program can count on.
void finish(const Marks& marks);
/// The same, and then reports any fault.
void wait_for(const Marks& marks);
/// Refuses as not ready unless the marks have been reached, and then sets the work going.
void poll(const Marks& marks);

/// Asks for a runner to run the work up to a mark.
void hurry(const Mark& mark);
/// The same for every stream in which nothing is running, since one of them may be what running work waits for.
void hurry_idle_streams();
/// The streams that have work, destroyed ones too.
const std::map<Id, std::shared_ptr<Stream>>& busy_streams();

Work host_work(sys::HostFn function, void* data);

} // namespace latecu::emulator
