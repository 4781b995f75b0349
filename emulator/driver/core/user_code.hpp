// Calling the program's own functions, which never run under the lock.
#pragma once

#include <functional>

namespace latecu::emulator {

/// Calls the user's function on a thread that may not use the driver, and waits for it without the lock.
void call_on_driver_thread(const std::function<void()>& function);

/// Defers such a call, of a user object's destructor for example, until `run_finalizers`. That runs at the end of a
/// driver call or a task, when it is safe to release the lock.
void add_finalizer(std::function<void()> function);
void run_finalizers();

} // namespace latecu::emulator
