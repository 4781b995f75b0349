#include "emulator/cpu/background_threads.hpp"
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/core/process.hpp"
#include "support/host/host.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

constexpr std::size_t most_asleep = 16;

} // namespace

void BackgroundThreads::run(std::function<void()> job) {
    if (!leader_)
        choose_leader();
    jobs_.push_back(std::move(job));
    had_recent_job_ = true;
}

void BackgroundThreads::expedite_background_jobs() {
    if (leader_ && !jobs_.empty())
        leader_->woken.notify_one();
}

void BackgroundThreads::stop() {
    is_stopping_ = true;
    for (Thread& each : threads_)
        each.woken.notify_one();
    const Unlocked unlocked;
    for (Thread& each : threads_)
        each.thread.join();
}

void BackgroundThreads::choose_leader() {
    if (!asleep_.empty()) {
        leader_ = asleep_.back();
        asleep_.pop_back();
        leader_->woken.notify_one();
        return;
    }
    std::erase_if(threads_, [](Thread& each) {
        if (each.has_ended)
            each.thread.join();
        return each.has_ended;
    });
    asleep_.reserve(most_asleep);
    std::list<Thread> fresh(1);
    Thread& leader = fresh.front();
    leader.owner = this;
    leader.thread = detail::host::start_worker(
        "latecu-stream", [](void* self) { static_cast<Thread*>(self)->owner->serve(*static_cast<Thread*>(self)); },
        &leader);
    threads_.splice(threads_.end(), fresh);
    leader_ = &leader;
}

void BackgroundThreads::serve(Thread& self) {
    const std::lock_guard lock(driver_lock());
    this_call().on_driver_thread = true;
    while (wait_for_job(self)) {
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        leader_ = nullptr;
        try {
            if (!jobs_.empty())
                choose_leader();
        } catch (const std::exception&) { // The others wait until this thread is free again.
        }
        job();
    }
    self.has_ended = true;
}

bool BackgroundThreads::wait_for_job(Thread& self) {
    while (!is_stopping_) {
        if (!leader_)
            leader_ = &self;
        if (leader_ == &self) {
            if (!jobs_.empty())
                return true;
            if (std::exchange(had_recent_job_, false) && platform::shortest_sleep().count() != 0) {
                self.woken.wait_for(driver_lock(), platform::shortest_sleep());
                continue;
            }
            leader_ = nullptr;
        }
        if (asleep_.size() == most_asleep)
            return false;
        asleep_.push_back(&self);
        self.woken.wait(driver_lock(), [&] { return leader_ == &self || is_stopping_; });
    }
    return false;
}

} // namespace latecu::emulator
