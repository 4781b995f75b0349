// The threads over which a kernel's blocks, or a large copy, are spread.
#pragma once

#include "emulator/driver/core/lock.hpp"
#include "emulator/ptx/execution.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

namespace latecu::emulator {

/// Whoever has a job works on it at once, and helpers join if it lasts. They look out for another for a moment, and
/// then sleep. Any number of threads may have jobs at a time. Nothing here takes the model's lock.
class Crew {
public:
    /// Takes parts of a job until none is left.
    using Work = std::function<void(ptx::Workspace&)>;

    /// Helpers start when they are first wanted.
    explicit Crew(std::size_t most_helpers) : most_helpers_(most_helpers) {}
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew();

    /// Runs `work` here and on up to `parts - 1` helpers, and returns when they all have.
    void share(std::uint64_t parts, ptx::Workspace& workspace, const Work& work) noexcept;

private:
    using Clock = std::chrono::steady_clock;

    struct Job {
        const Work& work;
        std::size_t seats;                   ///< How many more helpers may join.
        std::atomic<std::size_t> inside = 0; ///< Once the last has left, the job may be gone.
        Job* next = nullptr;
    };

    void post(Job& job);
    void withdraw(Job& job);
    void call_helpers(std::size_t wanted) noexcept;
    void serve();
    Job* wait_for_job(std::unique_lock<Lock>& lock);
    Job* open_job() const;
    void announce();

    const std::size_t most_helpers_;
    Lock mutex_;
    std::condition_variable_any called_, left_;
    std::vector<std::thread> helpers_;
    Job* jobs_ = nullptr;
    std::size_t looking_ = 0, asleep_ = 0, calls_ = 0; ///< Those that are called count as looking, not as asleep.
    bool is_ending_ = false;
    /// From when there is a seat to take, for those that look without the lock.
    alignas(64) std::atomic<Clock::time_point> opens_ = Clock::time_point::max();
};

} // namespace latecu::emulator
