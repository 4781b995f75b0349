#include "support/host/worker_pool.hpp"

#include "support/host/host.hpp"

#include <algorithm>
#include <new>
#include <utility>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <emmintrin.h>
#define LATECU_HAS_PAUSE
#endif

namespace latecu::detail {
namespace {

/// How long a thread polls before it sleeps: enough to bridge the gap between two copies or kernels in a row. Waking
/// takes about as long as copying a mebibyte does.
constexpr std::chrono::microseconds polling_time{250};

/// How often an owner spins before it yields. A worker's task often ends within microseconds, and beside a busy thread
/// a yield gives away milliseconds.
constexpr unsigned most_spins = 4000;

void pause_processor() noexcept {
#ifdef LATECU_HAS_PAUSE
    _mm_pause();
#endif
}

} // namespace

bool WorkerPool::JobSlot::run_one(std::size_t worker) noexcept {
    for (std::uint64_t task = claimed; task < submitted;) {
        if (claimed.compare_exchange_weak(task, task + 1)) {
            tasks->run(task - first, worker);
            ++finished;
            return true;
        }
    }
    return false;
}

WorkerPool::WorkerPool(const char* thread_name, std::size_t workers, std::size_t processors)
    : thread_name_(thread_name), processors_(processors), size_(workers) {
    threads_.reserve(workers);
    slots_ = new JobSlot;
}

WorkerPool::~WorkerPool() {
    {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
    }
    worker_woken_.notify_all();
    for (std::thread& thread : threads_)
        thread.join();
    for (JobSlot* slot = slots_; slot != nullptr;)
        delete std::exchange(slot, slot->next);
}

void WorkerPool::start_workers() noexcept {
    const std::scoped_lock lock(mutex_);
    while (start_worker()) {
    }
}

/// The mutex is held.
bool WorkerPool::start_worker() noexcept {
    if (is_stopping_ || threads_.size() == size_)
        return false;
    try {
        threads_.push_back(host::start_worker(
            thread_name_, [](void* pool) { static_cast<WorkerPool*>(pool)->serve(); }, this));
        return true;
    } catch (const std::exception&) { // At a limit on threads or memory, fewer do the same work.
        size_ = threads_.size();
        return false;
    }
}

/// Without memory for another, it waits for a job to end.
WorkerPool::JobSlot& WorkerPool::take_slot() noexcept {
    for (;; std::this_thread::yield()) {
        for (JobSlot* slot = slots_; slot != nullptr; slot = slot->next)
            if (!slot->is_taken && !slot->is_taken.exchange(true))
                return *slot;
        if (auto* const slot = new (std::nothrow) JobSlot{.is_taken = true, .next = slots_}) {
            while (!slots_.compare_exchange_weak(slot->next, slot)) {
            }
            return *slot;
        }
    }
}

std::size_t WorkerPool::spare_processors() const noexcept {
    return processors_ - std::min(jobs_.load(), processors_);
}

void WorkerPool::wake(std::size_t most) noexcept {
    const std::size_t useful = std::min({wanted_.load(), spare_processors(), size()});
    for (std::size_t awake = awake_; most != 0 && awake < useful;) {
        if (!awake_.compare_exchange_weak(awake, awake + 1))
            continue;
        {
            const std::scoped_lock lock(mutex_);
            while (threads_.size() <= awake) {
                if (!start_worker()) {
                    --awake_;
                    return;
                }
            }
            ++wake_ups_;
        }
        worker_woken_.notify_one();
        --most;
    }
}

void WorkerPool::serve() noexcept {
    std::unique_lock lock(mutex_);
    const std::size_t worker = numbered_++;
    lock.unlock();
    while (sleep())
        poll_for_tasks(worker);
}

/// Returns false when the pool is stopping.
bool WorkerPool::sleep() noexcept {
    std::unique_lock lock(mutex_);
    worker_woken_.wait(lock, [this] { return is_stopping_ || wake_ups_ != 0; });
    if (is_stopping_)
        return false;
    --wake_ups_;
    return true;
}

/// Returns with this worker no longer counted as awake.
void WorkerPool::poll_for_tasks(std::size_t worker) noexcept {
    for (auto now = Clock::now(), deadline = now + polling_time; now < deadline;) {
        if (std::size_t awake = awake_; awake > spare_processors() && awake_.compare_exchange_strong(awake, awake - 1))
            return;
        const bool has_worked = run_open_tasks(worker, now);
        if (!has_worked) // Whoever wants the processor should have it now, and not in the middle of a task.
            std::this_thread::yield();
        now = Clock::now();
        if (has_worked)
            deadline = now + polling_time;
    }
    --awake_;
    // An owner may have counted on this worker just now, and woken no other.
    for (const JobSlot* slot = slots_; slot != nullptr; slot = slot->next)
        if (slot->has_task())
            return wake(1);
}

/// Runs one task of each job that has one.
bool WorkerPool::run_open_tasks(std::size_t worker, Clock::time_point now) noexcept {
    bool has_worked = false;
    for (JobSlot* slot = slots_; slot != nullptr; slot = slot->next) {
        if (!slot->has_task() || now < slot->opens.load())
            continue;
        wake(2); // Waking takes the waker's time too, so the owners leave most of it to the workers.
        has_worked |= slot->run_one(worker);
        if (slot->owner_sleeps) {
            const std::scoped_lock lock(mutex_);
            task_finished_.notify_all();
        }
    }
    return has_worked;
}

WorkerPool::Job::Job(WorkerPool& pool, Tasks& tasks, std::size_t max_workers, Clock::duration head_start) noexcept
    : pool_(pool), slot_(pool.take_slot()), max_workers_(max_workers) {
    slot_.tasks = &tasks;
    slot_.first = slot_.submitted;
    slot_.opens = Clock::now() + head_start;
    ++pool_.jobs_;
    pool_.wanted_ += max_workers_;
    wake_a_worker();
}

WorkerPool::Job::~Job() {
    while (slot_.has_task())
        help();
    for (const auto deadline = Clock::now() + polling_time; !slot_.is_done() && Clock::now() < deadline;)
        std::this_thread::yield();
    if (!slot_.is_done()) {
        std::unique_lock lock(pool_.mutex_);
        slot_.owner_sleeps = true;
        pool_.task_finished_.wait(lock, [this] { return slot_.is_done(); });
        slot_.owner_sleeps = false;
    }
    pool_.wanted_ -= max_workers_;
    --pool_.jobs_;
    slot_.is_taken = false;
    pool_.wake(1); // The other jobs can have this thread's processor.
}

/// One is enough, since it wakes more if the job lasts. None is needed if more are awake than the other jobs can use.
void WorkerPool::Job::wake_a_worker() noexcept {
    if (pool_.awake_ + max_workers_ <= pool_.wanted_)
        pool_.wake(1);
}

void WorkerPool::Job::submit(std::size_t count) noexcept {
    slot_.submitted += count;
    wake_a_worker();
}

void WorkerPool::Job::cancel_unstarted() noexcept {
    const std::uint64_t submitted = slot_.submitted;
    slot_.finished += submitted - slot_.claimed.exchange(submitted);
}

void WorkerPool::Job::help() noexcept {
    if (slot_.run_one(not_a_worker)) {
        ++run_by_owner_;
        spins_ = 0;
    } else if (++spins_ < most_spins) {
        pause_processor();
    } else {
        std::this_thread::yield();
    }
}

bool WorkerPool::Job::is_alone() const noexcept {
    return max_workers_ == 0 || pool_.awake_ < pool_.jobs_;
}

bool WorkerPool::Job::was_helped() const noexcept {
    return 5 * run_by_owner_ < 3 * (slot_.claimed - slot_.first);
}

} // namespace latecu::detail
