// The CPU device's background threads, which run streams that no thread is waiting for, and the program's callbacks.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <thread>
#include <vector>

namespace latecu::emulator {

/// Unlike a worker pool's task, a job may block for ever, so every running job has a thread of its own, and a few more
/// threads sleep. One of the idle ones is the leader, which takes the next job. The model's lock guards all of it.
///
/// Waking a thread costs more than a small launch does. So while jobs keep coming the leader polls, with the shortest
/// sleep that the system has, and a new job does not wake it.
class BackgroundThreads {
public:
    BackgroundThreads() = default;
    BackgroundThreads(const BackgroundThreads&) = delete;
    BackgroundThreads& operator=(const BackgroundThreads&) = delete;

    /// Throws if it needs a thread and can start none.
    void run(std::function<void()> job);
    /// Wakes the leader now.
    void expedite_background_jobs();
    /// Ends the threads, once their jobs are done. Lets go of the lock meanwhile.
    void stop();

private:
    struct Thread {
        BackgroundThreads* owner = nullptr;
        std::thread thread;
        std::condition_variable_any woken;
        bool has_ended = false;
    };

    void choose_leader();
    void serve(Thread& self);
    bool wait_for_job(Thread& self);

    std::deque<std::function<void()>> jobs_;
    std::list<Thread> threads_;
    Thread* leader_ = nullptr;
    std::vector<Thread*> asleep_;
    bool had_recent_job_ = false; ///< Since the leader last polled.
    bool is_stopping_ = false;
};

} // namespace latecu::emulator
