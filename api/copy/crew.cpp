#include "api/copy/crew.hpp"

#include "api/copy/move_bytes.hpp"
#include "support/host/host.hpp"

#include <algorithm>
#include <chrono>

namespace latecu::detail {
namespace {

/// How long a worker stays awake without work: enough to bridge the gap between two chunks, or two copies in a row.
/// Waking takes about as long as a copy of a mebibyte does.
constexpr std::chrono::microseconds patience{250};

/// How often a caller spins before it yields. A worker's block ends within microseconds, and beside a busy thread a
/// yield gives away milliseconds.
constexpr unsigned most_spins = 4000;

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

Crew::Crew(std::size_t workers, std::size_t processors) : processors_(processors), desks_(workers + 1) {
    try {
        while (workers_.size() < workers) {
            workers_.reserve(workers);
            workers_.push_back(host::start_worker(
                "latecu-copy", [](void* crew) { static_cast<Crew*>(crew)->work(); }, this));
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
    while (sleep()) {
        wake(2); // Waking takes the waker's time too, so the callers leave most of it to the crew.
        work_while_needed();
    }
}

/// Returns with this worker no longer counted as awake.
void Crew::work_while_needed() noexcept {
    using Clock = std::chrono::steady_clock;
    for (auto deadline = Clock::now() + patience;;) {
        if (std::size_t awake = awake_; awake > spare_processors() && awake_.compare_exchange_strong(awake, awake - 1))
            return;
        bool worked = false;
        for (Desk& desk : desks_)
            worked |= desk.run_one();
        const auto now = Clock::now();
        if (worked)
            deadline = now + patience;
        else if (now >= deadline)
            break;
        else // Whoever wants the processor should have it now, and not in the middle of a block.
            std::this_thread::yield();
    }
    --awake_;
}

/// Returns false when the crew is stopping.
bool Crew::sleep() noexcept {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return stopping_ || calls_ != 0; });
    if (stopping_)
        return false;
    --calls_;
    return true;
}

/// A call that is missed, as a worker nods off, costs only its help until the next offer.
void Crew::wake(std::size_t most) noexcept {
    const std::size_t useful = std::min({wanted_.load(), spare_processors(), size()});
    for (std::size_t awake = awake_; most != 0 && awake < useful;) {
        if (!awake_.compare_exchange_weak(awake, awake + 1))
            continue;
        {
            const std::scoped_lock lock(mutex_);
            ++calls_;
        }
        woken_.notify_one();
        --most;
    }
}

std::size_t Crew::spare_processors() const noexcept {
    return processors_ - std::min(jobs_.load(), processors_);
}

Crew::Job::Job(Crew& crew, Blocks& blocks, std::size_t hands) noexcept
    : crew_(crew), desk_(take_desk()), hands_(&desk_ != &own_desk_ ? hands : 0) {
    desk_.blocks = &blocks;
    desk_.first = desk_.offered;
    ++crew_.jobs_;
    crew_.wanted_ += hands_;
    crew_.wake(1);
}

Crew::Job::~Job() {
    while (desk_.finished != desk_.offered)
        help();
    crew_.wanted_ -= hands_;
    --crew_.jobs_;
    desk_.taken = false;
}

Crew::Desk& Crew::Job::take_desk() noexcept {
    for (Desk& desk : crew_.desks_)
        if (!desk.taken && !desk.taken.exchange(true))
            return desk;
    return own_desk_;
}

void Crew::Job::offer(std::size_t count) noexcept {
    desk_.offered += count;
    crew_.wake(1);
}

void Crew::Job::help() noexcept {
    if (desk_.run_one()) {
        ++run_here_;
        spins_ = 0;
    } else if (++spins_ < most_spins) {
        relax();
    } else {
        std::this_thread::yield();
    }
}

bool Crew::Job::was_helped() const noexcept {
    return 5 * run_here_ < 3 * (desk_.claimed - desk_.first);
}

bool Crew::Job::is_alone() const noexcept {
    return hands_ == 0 || crew_.awake_ < crew_.jobs_;
}

} // namespace latecu::detail
