// The driver's process-wide state, and its teardown.
#include "emulator/driver/core/process.hpp"
#include "emulator/driver/core/personality.hpp"
#include "support/immortal.hpp"

namespace latecu::emulator {
namespace {

std::atomic<const SingletonEntry*> newest_singleton = nullptr;

} // namespace

SingletonEntry::SingletonEntry(void (*destroy)()) noexcept : end(destroy), earlier(newest_singleton.exchange(this)) {}

void end_singletons() {
    for (const SingletonEntry* singleton = newest_singleton.exchange(nullptr); singleton;
         singleton = singleton->earlier)
        singleton->end();
}

int driver_version() {
    return personality().version();
}

AdaptiveMutex& driver_lock() {
    static detail::Immortal<AdaptiveMutex> lock;
    return *lock;
}

Process& this_process() {
    static detail::Immortal<Process> process;
    return *process;
}

Call& this_call() {
    thread_local Call call;
    return call;
}

HostStack current_host_stack() {
    Call& call = this_call();
    if (!call.stack && !call.on_driver_thread)
        call.stack = personality().capture_host_stack();
    return call.stack;
}

} // namespace latecu::emulator
