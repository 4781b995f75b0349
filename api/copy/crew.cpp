#include "api/copy/crew.hpp"

#include "support/host/host.hpp"

#include <algorithm>
#include <chrono>

namespace latecu::detail {
namespace {

/// How long a worker stays awake without work: enough to bridge the gap between two chunks of a copy, since waking
/// takes about as long as a chunk does.
constexpr std::chrono::microseconds patience{100};

} // namespace

bool Crew::Desk::run_one() noexcept {
    for (std::uint64_t next = claimed; next < offered;) {
        if (claimed.compare_exchange_weak(next, next + 1)) {
            blocks->run(next - first);
            ++finished;
            return true;
        }
    }
    return false;
}

Crew::Crew(std::size_t workers, std::size_t desks) : desks_(desks) {
    try {
        while (workers_.size() < workers) {
            workers_.reserve(workers);
            workers_.push_back(host::start_worker([](void* crew) { static_cast<Crew*>(crew)->work(); }, this));
        }
    } catch (const std::exception&) { // At a limit on threads or memory, a smaller crew does the same work.
    }
}

Crew::~Crew() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    woken_.notify_all();
    for (std::thread& worker : workers_)
        worker.join();
}

void Crew::work() noexcept {
    while (wait_for_work())
        for (Desk& desk : desks_)
            desk.run_one();
}

bool Crew::has_work() const noexcept {
    return std::any_of(desks_.begin(), desks_.end(), [](const Desk& desk) { return desk.claimed < desk.offered; });
}

/// Returns false when the crew is stopping.
bool Crew::wait_for_work() noexcept {
    using Clock = std::chrono::steady_clock;
    for (const auto deadline = Clock::now() + patience; Clock::now() < deadline; std::this_thread::yield())
        if (has_work())
            return true;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait(lock, [this] { return stopping_ || has_work(); });
    --sleepers_;
    return !stopping_;
}

void Crew::wake() noexcept {
    if (sleepers_ == 0)
        return;
    // A sleeper holds the mutex from its last look at the desks until it is asleep.
    { const std::scoped_lock lock(mutex_); }
    woken_.notify_all();
}

Crew::Job::Job(Crew& crew, std::size_t desk, Blocks& blocks) noexcept : crew_(crew), desk_(crew.desks_[desk]) {
    desk_.blocks = &blocks;
    desk_.first = desk_.offered;
}

Crew::Job::~Job() {
    while (desk_.finished != desk_.offered)
        help();
}

void Crew::Job::offer(std::size_t count) noexcept {
    desk_.offered += count;
    crew_.wake();
}

void Crew::Job::help() noexcept {
    if (!desk_.run_one())
        std::this_thread::yield();
}

} // namespace latecu::detail
