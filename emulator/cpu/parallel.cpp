#include "emulator/cpu/parallel.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

using detail::WorkerPool;

/// A job that is over sooner is quicker done alone.
constexpr std::chrono::microseconds head_start{4};

/// Each task is one worker's whole share of the job.
class WorkerShares final : public WorkerPool::Tasks {
public:
    WorkerShares(const ParallelExecutor::Work& work, std::span<ptx::Workspace> workspaces)
        : work_(work), workspaces_(workspaces) {}

private:
    void run(std::size_t /*task*/, std::size_t worker) noexcept override { work_(workspaces_[worker]); }

    const ParallelExecutor::Work& work_;
    std::span<ptx::Workspace> workspaces_;
};

} // namespace

ParallelExecutor::ParallelExecutor(std::size_t thread_count)
    : worker_workspaces_(thread_count - 1), pool_("latecu-cpu", thread_count - 1, thread_count) {}

void ParallelExecutor::run(std::uint64_t parts, const Work& work) noexcept {
    std::list<ptx::Workspace> borrowed;
    if (const std::lock_guard lock(mutex_); !spare_workspaces_.empty())
        borrowed.splice(borrowed.end(), spare_workspaces_, spare_workspaces_.begin());
    ptx::Workspace& own = borrowed.empty() ? borrowed.emplace_back() : borrowed.front();

    if (const auto workers = static_cast<std::size_t>(std::min<std::uint64_t>(parts - 1, pool_.size())); workers != 0)
        run_with_workers(workers, work, own);
    else
        work(own);

    if (const std::lock_guard lock(mutex_); spare_workspaces_.size() < thread_count())
        spare_workspaces_.splice(spare_workspaces_.begin(), borrowed);
}

void ParallelExecutor::run_with_workers(std::size_t workers, const Work& work, ptx::Workspace& own) noexcept {
    WorkerShares shares(work, worker_workspaces_);
    WorkerPool::Job job(pool_, shares, workers, head_start);
    job.submit(workers);
    work(own);
    job.cancel_unstarted(); // No part is left for them.
}

} // namespace latecu::emulator
