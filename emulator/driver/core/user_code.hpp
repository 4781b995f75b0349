// Calling the program's own functions, which never run under the lock.
#pragma once

#include <functional>

namespace latecu::emulator {

/// Calls the user's function on a thread that may not use the driver, and waits for it without the lock.
void call_on_driver_thread(const std::function<void()>& function);

/// Has the user's function called like that once the model is at rest, which is when `run_finalizers` is called.
void add_finalizer(std::function<void()> function);
void run_finalizers();

} // namespace latecu::emulator
