// The threads that take streams through their work, and call the program's callbacks.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <thread>
#include <vector>

namespace latecu::emulator {

/// A job may last for ever, so there are as many threads as there are jobs under way, and a few asleep. It is all
/// guarded by the model's lock.
///
/// Waking a thread costs more than a small launch does. So while jobs keep coming one thread naps instead of sleeping,
/// and a new job waits for the end of its nap.
class Runners {
public:
    Runners() = default;
    Runners(const Runners&) = delete;
    Runners& operator=(const Runners&) = delete;

    /// Throws if it needs a thread and can start none.
    void run(std::function<void()> job);
    /// Cuts a nap short.
    void hasten();
    /// Ends the threads, once their jobs are done. Lets go of the lock meanwhile.
    void stop();

private:
    struct Runner {
        Runners* all = nullptr;
        std::thread thread;
        std::condition_variable_any woken;
        bool has_ended = false;
    };

    void find_watcher();
    void serve(Runner& self);
    bool wait_for_job(Runner& self);

    std::deque<std::function<void()>> jobs_;
    std::list<Runner> runners_;
    Runner* watcher_ = nullptr; ///< The one that will take the next job.
    std::vector<Runner*> asleep_;
    bool has_had_job_ = false; ///< Since the last nap began.
    bool is_stopping_ = false;
};

} // namespace latecu::emulator
