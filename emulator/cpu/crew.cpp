#include "emulator/cpu/crew.hpp"
#include "support/host/host.hpp"

#include <algorithm>
#include <utility>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

/// A job that is over sooner is quicker done alone.
constexpr auto head_start = 4us;
/// Waking a thread takes a good part of this, and kernels tend to come in runs.
constexpr auto patience = 200us;

/// False if patience ran out first.
template <class Condition>
bool stay_awake_until(const Condition& holds) {
    const auto start = std::chrono::steady_clock::now();
    for (auto now = start; !holds(now); now = std::chrono::steady_clock::now()) {
        if (now - start > patience)
            return false;
        std::this_thread::yield();
    }
    return true;
}

} // namespace

Crew::~Crew() {
    {
        const std::lock_guard lock(mutex_);
        is_ending_ = true;
    }
    called_.notify_all();
    for (std::thread& helper : helpers_)
        helper.join();
}

void Crew::share(std::uint64_t parts, ptx::Workspace& workspace, const Work& work) noexcept {
    Job job{work, static_cast<std::size_t>(std::min<std::uint64_t>(parts - 1, most_helpers_))};
    if (job.seats == 0)
        return work(workspace);
    post(job);
    work(workspace);
    withdraw(job);
}

void Crew::post(Job& job) {
    const std::lock_guard lock(mutex_);
    job.next = std::exchange(jobs_, &job);
    opens_ = std::min(opens_.load(), Clock::now() + head_start);
    call_helpers(1); // It calls the others, if the job lasts.
}

void Crew::withdraw(Job& job) {
    std::unique_lock lock(mutex_);
    Job** link = &jobs_;
    while (*link != &job)
        link = &(*link)->next;
    *link = job.next;
    announce();
    lock.unlock();
    if (job.inside == 0 || stay_awake_until([&](auto) { return job.inside == 0; }))
        return;
    lock.lock();
    left_.wait(lock, [&] { return job.inside == 0; });
}

void Crew::call_helpers(std::size_t wanted) noexcept {
    for (; looking_ < wanted && asleep_ > 0; ++looking_, ++calls_, --asleep_)
        called_.notify_one();
    try {
        helpers_.reserve(most_helpers_);
        for (; looking_ < wanted && helpers_.size() < most_helpers_ && !is_ending_; ++looking_)
            helpers_.push_back(detail::host::start_worker(
                "latecu-cpu", [](void* crew) { static_cast<Crew*>(crew)->serve(); }, this));
    } catch (const std::exception&) { // Fewer threads do the same work.
    }
}

void Crew::serve() {
    ptx::Workspace workspace;
    std::unique_lock lock(mutex_);
    while (Job* const job = wait_for_job(lock)) {
        --looking_;
        --job->seats;
        ++job->inside;
        announce();
        // Each that joins calls a few more, so that none spends long in waking the rest.
        call_helpers(std::min<std::size_t>(job->seats, looking_ + 2) + (job->seats == 0 && open_job() ? 1 : 0));
        lock.unlock();
        job->work(workspace);
        lock.lock();
        ++looking_;
        job->seats = 0; // No part is left.
        announce();
        if (--job->inside == 0)
            left_.notify_all();
    }
}

Crew::Job* Crew::wait_for_job(std::unique_lock<Lock>& lock) {
    while (!is_ending_) {
        if (opens_.load() <= Clock::now())
            return open_job();
        lock.unlock();
        const bool is_wanted = stay_awake_until([&](Clock::time_point now) { return opens_.load() <= now; });
        lock.lock();
        if (is_wanted || open_job())
            continue;
        --looking_;
        ++asleep_;
        called_.wait(lock, [&] { return calls_ > 0 || is_ending_; });
        calls_ -= is_ending_ ? 0 : 1;
    }
    return nullptr;
}

// The oldest, which is last.
Crew::Job* Crew::open_job() const {
    Job* oldest = nullptr;
    for (Job* job = jobs_; job; job = job->next)
        if (job->seats > 0)
            oldest = job;
    return oldest;
}

void Crew::announce() {
    if (!open_job())
        opens_ = Clock::time_point::max();
}

} // namespace latecu::emulator
