// Runs the program's callbacks on a thread of the driver's.
#include "emulator/driver/core/user_code.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/core/process.hpp"

#include <condition_variable>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace latecu::emulator {
namespace {

struct Finalizers {
    std::vector<std::function<void()>> due;
};

void call_here(const std::function<void()>& function) noexcept {
    ++this_process().callbacks;
    this_call().in_user_code = true;
    {
        const Unlocked unlocked;
        function();
    }
    this_call().in_user_code = false;
    --this_process().callbacks;
}

} // namespace

void Personality::run_in_background(std::function<void()> job) {
    std::thread([job = std::move(job)] {
        const std::lock_guard lock(driver_lock());
        this_call().on_driver_thread = true;
        job();
    }).detach();
}

void call_on_driver_thread(const std::function<void()>& function) {
    if (exiting)
        return;
    if (this_call().on_driver_thread)
        return call_here(function);
    std::condition_variable_any returned;
    bool has_returned = false;
    const auto job = [&] {
        call_here(function);
        has_returned = true;
        returned.notify_one();
    };
    try {
        personality().run_in_background(job);
    } catch (const std::system_error&) { // No thread is to be had.
        return call_here(function);
    }
    personality().expedite_background_jobs();
    returned.wait(driver_lock(), [&] { return has_returned; });
}

void add_finalizer(std::function<void()> function) {
    singleton<Finalizers>().due.push_back(std::move(function));
}

void run_finalizers() {
    for (const auto& function : std::exchange(singleton<Finalizers>().due, {}))
        call_on_driver_thread(function);
}

} // namespace latecu::emulator
