// Work lies in its stream until somebody needs it, so that a missing synchronisation gives wrong data every time. A
// timer starts it in the end, for programs and kernels that wait without telling the driver.
#include "emulator/driver/stream/queue.hpp"
#include "emulator/sim/simulator.hpp"

#include <algorithm>
#include <thread>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

struct Timer {
    std::chrono::milliseconds patience = 1s;
    bool is_running = false;
};

// A kernel that takes this long may be spinning on what another stream has yet to write.
bool may_be_spinning(const Stream& stream) {
    return stream.running_since && stream.tasks.front().work.launch && Clock::now() - *stream.running_since > 250ms;
}

void start_overdue_work() {
    const auto due = Clock::now() - singleton<Timer>().patience;
    bool any_may_be_spinning = false;
    for (const auto& [id, stream] : busy_streams()) {
        const auto fresh = std::partition_point(stream->tasks.begin(), stream->tasks.end(),
                                                [&](const Task& task) { return task.submitted <= due; });
        hurry({stream, stream->completed + (fresh - stream->tasks.begin())});
        any_may_be_spinning |= may_be_spinning(*stream);
    }
    if (any_may_be_spinning)
        hurry_idle_streams();
}

void run_timer() {
    const std::lock_guard lock(driver_lock());
    while (!busy_streams().empty() && !exiting) {
        const auto start = Clock::now();
        start_overdue_work();
        // Looking at very many streams must not take most of the program's time.
        const auto pause = std::max<Clock::duration>(20ms, 4 * (Clock::now() - start));
        const Unlocked unlocked;
        std::this_thread::sleep_for(pause);
    }
    singleton<Timer>().is_running = false;
}

} // namespace

void Simulator::on_work_queued(const Mark&) {
    if (singleton<Timer>().is_running)
        return;
    std::thread(run_timer).detach();
    singleton<Timer>().is_running = true;
}

void control_patience(Controls& controls) {
    controls.set_patience = [](unsigned milliseconds) {
        return control([&] { singleton<Timer>().patience = std::chrono::milliseconds(milliseconds); });
    };
}

} // namespace latecu::emulator
