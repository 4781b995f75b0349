// Threads that help the callers of copies to move bytes. They never call the driver, so nothing on them can fail.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace latecu::detail {

/// Work in numbered blocks, which may run in any order and on any thread.
class Blocks {
public:
    virtual void run(std::size_t block) noexcept = 0;

protected:
    ~Blocks() = default;
};

/// Every caller works on its own job, so none depends on the crew. Workers fill the processors that the callers leave.
class Crew {
    /// Where one job's blocks are handed out. The counts run on from job to job, so a claim that was prepared during
    /// one can never succeed during the next by mistake.
    struct alignas(64) Desk {
        std::atomic<std::uint64_t> offered{0};
        std::atomic<std::uint64_t> claimed{0};
        std::atomic<std::uint64_t> finished{0};
        std::atomic<bool> taken{false};
        Blocks* blocks = nullptr;
        std::uint64_t first = 0;

        bool run_one() noexcept;
    };

public:
    /// Starts as many of the workers as the system allows.
    Crew(std::size_t workers, std::size_t processors);
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew();

    std::size_t size() const noexcept { return workers_.size(); }

    /// Blocks on their way through the crew. There may be any number of jobs at once.
    class Job {
    public:
        /// `hands` is how many workers it is worth waking for this one.
        Job(Crew& crew, Blocks& blocks, std::size_t hands) noexcept;
        Job(const Job&) = delete;
        Job& operator=(const Job&) = delete;
        /// Returns when every block on offer has run.
        ~Job();

        /// Lets the next `count` blocks run.
        void offer(std::size_t count) noexcept;

        /// Runs a block on the calling thread, or waits a moment if all are taken.
        void help() noexcept;

        /// Whether the caller can expect to run most blocks itself.
        bool is_alone() const noexcept;

        /// Whether workers have run a fair part of the blocks so far.
        bool was_helped() const noexcept;

    private:
        Desk& take_desk() noexcept;

        Desk own_desk_; ///< For when the crew's are all taken. No worker sees it.
        Crew& crew_;
        Desk& desk_;
        std::size_t hands_;
        std::uint64_t run_here_ = 0;
        unsigned spins_ = 0;
    };

private:
    void work() noexcept;
    void work_while_needed() noexcept;
    bool sleep() noexcept;
    void wake(std::size_t most) noexcept;
    std::size_t spare_processors() const noexcept;

    const std::size_t processors_;
    std::vector<Desk> desks_;
    std::vector<std::thread> workers_;
    std::atomic<std::size_t> jobs_{0};
    std::atomic<std::size_t> wanted_{0}; ///< The sum of the jobs' hands.
    std::atomic<std::size_t> awake_{0};  ///< With those that have been called.

    std::mutex mutex_;
    std::condition_variable woken_;
    std::size_t calls_ = 0; ///< Not yet answered.
    bool stopping_ = false;
};

} // namespace latecu::detail
