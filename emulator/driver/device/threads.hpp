// What the driver keeps for each thread of the program.
#pragma once

#include "emulator/driver/device/devices.hpp"

namespace latecu::emulator {

/// It lives on the heap, since a thread_local would be gone by the time that static destructors call the driver.
struct ThreadState {
    sys::Context top() const { return contexts.empty() ? nullptr : contexts.back(); }

    Id id = 0; ///< No other thread has had it.
    std::vector<sys::Context> contexts;
    std::map<Id, std::shared_ptr<ContextObject>> streams; ///< Its own default stream, by context.
    ThreadState* next_ended = nullptr;
};

ThreadState& this_thread_state();

/// Counts the calling thread among those that have ended.
void end_this_thread();
/// Destroys what was kept for threads that have ended. Work in their streams still runs.
void forget_ended_threads();

/// The calling thread's context, which it must have.
std::shared_ptr<Context> current_context();

} // namespace latecu::emulator
