#include "emulator/cpu/runners.hpp"
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/core/process.hpp"
#include "support/host/host.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

constexpr std::size_t most_asleep = 16;

} // namespace

void Runners::run(std::function<void()> job) {
    if (!watcher_)
        find_watcher();
    jobs_.push_back(std::move(job));
    has_had_job_ = true;
}

void Runners::hasten() {
    if (watcher_ && !jobs_.empty())
        watcher_->woken.notify_one();
}

void Runners::stop() {
    is_stopping_ = true;
    for (Runner& runner : runners_)
        runner.woken.notify_one();
    const Unlocked unlocked;
    for (Runner& runner : runners_)
        runner.thread.join();
}

void Runners::find_watcher() {
    if (!asleep_.empty()) {
        watcher_ = asleep_.back();
        asleep_.pop_back();
        watcher_->woken.notify_one();
        return;
    }
    std::erase_if(runners_, [](Runner& runner) {
        if (runner.has_ended)
            runner.thread.join();
        return runner.has_ended;
    });
    asleep_.reserve(most_asleep);
    std::list<Runner> fresh(1);
    Runner& runner = fresh.front();
    runner.all = this;
    runner.thread = detail::host::start_worker(
        "latecu-stream", [](void* self) { static_cast<Runner*>(self)->all->serve(*static_cast<Runner*>(self)); },
        &runner);
    runners_.splice(runners_.end(), fresh);
    watcher_ = &runner;
}

void Runners::serve(Runner& self) {
    const std::lock_guard lock(model_lock());
    this_call().on_own_thread = true;
    while (wait_for_job(self)) {
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        watcher_ = nullptr;
        try {
            if (!jobs_.empty())
                find_watcher();
        } catch (const std::exception&) { // The others wait until this thread is free again.
        }
        job();
    }
    self.has_ended = true;
}

bool Runners::wait_for_job(Runner& self) {
    while (!is_stopping_) {
        if (!watcher_)
            watcher_ = &self;
        if (watcher_ == &self) {
            if (!jobs_.empty())
                return true;
            if (std::exchange(has_had_job_, false) && platform::shortest_sleep().count() != 0) {
                self.woken.wait_for(model_lock(), platform::shortest_sleep());
                continue;
            }
            watcher_ = nullptr;
        }
        if (asleep_.size() == most_asleep)
            return false;
        asleep_.push_back(&self);
        self.woken.wait(model_lock(), [&] { return watcher_ == &self || is_stopping_; });
    }
    return false;
}

} // namespace latecu::emulator
