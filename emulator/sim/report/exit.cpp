// How the simulator ends with its process: it shuts down as a driver does, and last of all lists leaks and sums up.
#include "emulator/driver/core/faults.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/report.hpp"
#include "emulator/sim/report/leaks.hpp"
#include "emulator/sim/report/reporter.hpp"
#include "emulator/sim/report/system.hpp"

#include <thread>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_in_use = false;

/// Runs `body` with the lock, if that can be had: Windows may have killed the thread that held it, and a signal handler
/// that calls `exit` may have interrupted a call on this one.
void if_lock_is_free(void (*body)()) noexcept try {
    if (this_call().in_driver_call && !this_call().in_user_code)
        return;
    std::unique_lock lock(driver_lock(), std::defer_lock);
    for (const auto deadline = std::chrono::steady_clock::now() + 2s; !lock.try_lock(); std::this_thread::yield())
        if (std::chrono::steady_clock::now() > deadline)
            return;
    if (!this_process().forked)
        body();
} catch (const std::bad_alloc&) {
    // Nothing more can be said without memory.
}

// What static destructors free from now on is no leak. Queued work is dropped, so that freeing does not wait for it.
void keep_taking_frees() {
    if (!active_checks().leaks)
        return;
    set_fault(sys::error_deinitialized, "the process is exiting");
    this_process().frees_at_exit = true;
}

// Like the real driver, this one shuts down before the exit handlers that were registered before it was loaded.
const struct Shutdown {
    ~Shutdown() {
        exiting = true;
        if (is_in_use && can_check_leaks())
            if_lock_is_free(keep_taking_frees);
    }
} shutdown;

void finish_report() {
    // A program that has had a fault usually gives up there, and what it leaves behind follows from that.
    const sys::Result fault = this_process().fault;
    if (active_checks().leaks && can_check_leaks() && (fault == sys::success || fault == sys::error_deinitialized))
        report_leaks();
    singleton<Reporter>().finish();
}

} // namespace

void report_at_exit() {
    is_in_use = true;
    call_last_at_exit([] { if_lock_is_free(finish_report); });
}

} // namespace latecu::emulator
