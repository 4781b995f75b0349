// Threads that help other threads with work that can be divided: staged copies, and the CPU device's kernels.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace latecu::detail {

/// The thread that owns a job works on it too, so no job depends on the workers. They fill only the processors that
/// the owners leave free. A worker that runs out of tasks polls for a moment, and then sleeps.
class WorkerPool {
    using Clock = std::chrono::steady_clock;
    struct JobSlot;

public:
    /// Work in numbered tasks, which may run in any order and on any thread.
    class Tasks {
    public:
        /// `worker` numbers the calling thread, from 0. For a job's owner it is `not_a_worker`.
        virtual void run(std::size_t task, std::size_t worker) noexcept = 0;

    protected:
        ~Tasks() = default;
    };

    static constexpr std::size_t not_a_worker = SIZE_MAX;

    /// Workers start when they are first needed.
    WorkerPool(const char* thread_name, std::size_t workers, std::size_t processors);
    WorkerPool(const WorkerPool&) = delete;
    WorkerPool& operator=(const WorkerPool&) = delete;
    ~WorkerPool();

    /// Starts them all now.
    void start_workers() noexcept;

    /// How many workers there can be. It drops if the system refuses a thread.
    std::size_t size() const noexcept { return size_; }

    /// Tasks on their way through the pool. Any number of threads may have a job at once.
    class Job {
    public:
        /// `max_workers` is how many are worth waking for it. None joins during the owner's `head_start`.
        Job(WorkerPool& pool, Tasks& tasks, std::size_t max_workers, Clock::duration head_start = {}) noexcept;
        Job(const Job&) = delete;
        Job& operator=(const Job&) = delete;
        /// Returns when every task that was submitted, and not cancelled, has run.
        ~Job();

        /// Lets the next `count` tasks run.
        void submit(std::size_t count) noexcept;
        /// Drops the tasks that no thread has started.
        void cancel_unstarted() noexcept;
        /// Runs a task on the calling thread, or pauses briefly if all have been started.
        void help() noexcept;

        /// Whether the owner can expect to run most tasks itself.
        bool is_alone() const noexcept;
        /// Whether workers have run a fair part of the tasks so far.
        bool was_helped() const noexcept;

    private:
        void wake_a_worker() noexcept;

        WorkerPool& pool_;
        JobSlot& slot_;
        std::size_t max_workers_;
        std::uint64_t run_by_owner_ = 0;
        unsigned spins_ = 0;
    };

private:
    /// Where one job's tasks are handed out, without a lock. The counts run on from job to job, so a claim that a
    /// worker prepared during one job cannot succeed during the next.
    struct alignas(64) JobSlot {
        bool has_task() const noexcept { return claimed < submitted; }
        bool is_done() const noexcept { return finished == submitted; }
        bool run_one(std::size_t worker) noexcept;

        std::atomic<std::uint64_t> submitted{0}, claimed{0}, finished{0};
        std::atomic<Clock::time_point> opens{}; ///< When the owner's head start ends.
        std::atomic<bool> is_taken{false};
        std::atomic<bool> owner_sleeps{false};
        Tasks* tasks = nullptr;
        std::uint64_t first = 0; ///< The count that stands for the job's task 0.
        JobSlot* next = nullptr;
    };

    JobSlot& take_slot() noexcept;
    void wake(std::size_t most) noexcept;
    bool start_worker() noexcept;
    void serve() noexcept;
    bool sleep() noexcept;
    void poll_for_tasks(std::size_t worker) noexcept;
    bool run_open_tasks(std::size_t worker, Clock::time_point now) noexcept;
    std::size_t spare_processors() const noexcept;

    const char* const thread_name_;
    const std::size_t processors_;
    std::atomic<std::size_t> size_;
    std::atomic<JobSlot*> slots_; ///< A list that only grows, to the most jobs that there have been at once.

    alignas(64) std::atomic<std::size_t> jobs_{0};
    std::atomic<std::size_t> wanted_{0}; ///< The sum of the jobs' `max_workers`.
    std::atomic<std::size_t> awake_{0};  ///< Counting those that are being woken.

    std::mutex mutex_; ///< Guards the rest.
    std::condition_variable worker_woken_, task_finished_;
    std::vector<std::thread> threads_;
    std::size_t numbered_ = 0; ///< How many of those have taken their number.
    std::size_t wake_ups_ = 0; ///< That no worker has yet answered.
    bool is_stopping_ = false;
};

} // namespace latecu::detail
