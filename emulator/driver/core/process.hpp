// What the whole driver shares: its lock, its state, and the call that each thread is in.
#pragma once

#include "emulator/driver/core/adaptive_mutex.hpp"
#include "emulator/driver/core/host_stack.hpp"
#include "emulator/driver/core/refusal.hpp"

#include <atomic>

namespace latecu::emulator {

/// The CUDA version that the driver claims: 11040, say.
int driver_version();

/// An entry in the list of all that `singleton` has made.
struct SingletonEntry {
    explicit SingletonEntry(void (*destroy)()) noexcept;

    void (*end)();
    const SingletonEntry* earlier;
};

/// The one T of the process. It outlives static destructors, since programs call the driver from those.
template <class T>
T& singleton() {
    static T* const instance = new T;
    static const SingletonEntry entry([] { delete instance; });
    return *instance;
}

/// Destroys them all, newest first, for a driver that is about to be unloaded.
void end_singletons();

/// One lock guards all the driver's objects. Every call takes it, and releases it only to wait or to run kernels, large
/// copies and callbacks.
AdaptiveMutex& driver_lock();

/// Lets go of the lock for a scope, in which any handle may be destroyed.
struct Unlocked {
    Unlocked() { driver_lock().unlock(); }
    ~Unlocked() { driver_lock().lock(); }
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
};

/// The state of the driver as a whole.
struct Process {
    bool initialized = false;
    bool forked = false;
    bool frees_at_exit =
        false; ///< Whether calls that free, and those that they need, still work once `exiting` is set.
    sys::Result fault = sys::success; ///< The first fault, which later calls report.
    std::string fault_cause;
    std::size_t calls = 0;     ///< How many threads are in a driver call.
    std::size_t callbacks = 0; ///< How many of the program's functions are running.
};

Process& this_process();

/// It is set without the lock: at exit, Windows may have killed a thread that holds the lock.
inline std::atomic<bool> exiting = false;

/// The call that this thread is in. It has no destructor, so it can be used while the thread or the process ends.
struct Call {
    const char* function = "";
    HostStack stack = nullptr;      ///< Once `current_host_stack` has captured it.
    bool per_thread_stream = false; ///< Whether the null stream means the thread's own.
    bool will_fail = false;         ///< Whether it will report a failure whatever it does.
    bool in_user_code = false;      ///< Whether this thread is running a kernel or a callback.
    bool in_driver_call = false;    ///< Whether this thread is in a call, and has not called out of it.
    bool on_driver_thread = false;  ///< Whether this thread is the driver's, and not the program's.
};
Call& this_call();

} // namespace latecu::emulator
