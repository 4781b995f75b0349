// Threads that help the caller of a copy to move bytes. They never call the driver, so nothing on them can fail.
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

class Crew {
    /// Where one job's blocks are handed out. The counts run on from job to job, so a claim that was prepared during
    /// one can never succeed during the next by mistake.
    struct Desk {
        std::atomic<std::uint64_t> offered{0};
        std::atomic<std::uint64_t> claimed{0};
        std::atomic<std::uint64_t> finished{0};
        Blocks* blocks = nullptr;
        std::uint64_t first = 0;

        bool run_one() noexcept;
    };

public:
    /// Starts as many of the workers as the system allows. There can be a job at each desk at once.
    Crew(std::size_t workers, std::size_t desks);
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew();

    std::size_t size() const noexcept { return workers_.size(); }

    /// Blocks on their way through the crew.
    class Job {
    public:
        /// The desk must be free.
        Job(Crew& crew, std::size_t desk, Blocks& blocks) noexcept;
        Job(const Job&) = delete;
        Job& operator=(const Job&) = delete;
        /// Returns when every block on offer has run.
        ~Job();

        /// Lets the next `count` blocks run.
        void offer(std::size_t count) noexcept;

        /// Runs a block on the calling thread, or lets another thread run if all are taken.
        void help() noexcept;

    private:
        Crew& crew_;
        Desk& desk_;
    };

private:
    void work() noexcept;
    bool has_work() const noexcept;
    bool wait_for_work() noexcept;
    void wake() noexcept;

    std::vector<Desk> desks_;
    std::vector<std::thread> workers_;
    std::mutex mutex_;
    std::condition_variable woken_;
    std::atomic<unsigned> sleepers_{0};
    bool stopping_ = false;
};

} // namespace latecu::detail
