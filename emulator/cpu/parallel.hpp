// Spreads a kernel's blocks, or a large copy, over the host's processors.
#pragma once

#include "emulator/driver/core/adaptive_mutex.hpp"
#include "emulator/ptx/execution.hpp"
#include "support/host/worker_pool.hpp"

#include <functional>
#include <list>
#include <vector>

namespace latecu::emulator {

/// A worker pool in which every thread has a workspace to run kernels in. Nothing here takes the model's lock.
class ParallelExecutor {
public:
    /// Takes parts of a job until none is left.
    using Work = std::function<void(ptx::Workspace&)>;

    explicit ParallelExecutor(std::size_t thread_count);

    /// The most threads that work on one job, its caller included.
    std::size_t thread_count() const { return worker_workspaces_.size() + 1; }

    /// Runs `work` here, and on up to `parts - 1` workers if it lasts. Returns when they all have.
    void run(std::uint64_t parts, const Work& work) noexcept;

private:
    void run_with_workers(std::size_t workers, const Work& work, ptx::Workspace& own) noexcept;

    std::vector<ptx::Workspace> worker_workspaces_;
    AdaptiveMutex mutex_;
    /// Callers borrow one of these, since a `thread_local` would keep a plugin from being unloaded.
    std::list<ptx::Workspace> spare_workspaces_;
    detail::WorkerPool pool_;
};

} // namespace latecu::emulator
