// The lazy start of the driver and of the devices' primary contexts, and each thread's current device.
//
// A thread's device is that of its current context, whoever made that current. Only a thread with none has a choice
// of the runtime's own, which is the first device unless cudaSetValidDevices says otherwise.
#pragma once

#include "runtime/core/failure.hpp"

#include <optional>

namespace latecu::runtime {

/// Starts the driver if nothing has yet. If there is no device, gives the code that NVIDIA's runtime would.
cudaError_t start_driver() noexcept;

int device_count();

/// Fails unless there is such a device.
void require_device(int device);

/// The device's primary context, started if it is not running. The runtime holds it until exit.
sys::Context primary_context(int device);

/// The thread's current context. If it has none, that of its device becomes current, and stays so.
sys::Context current_context();

/// The device that the thread's calls go to. It starts no context.
int current_device();

/// Sets the device for a thread that has no current context.
void set_default_device(int device) noexcept;

/// Gives a thread that has no context one, or starts again a primary one that has been reset. Returns whether it did.
bool provide_running_context();

/// The device whose primary context the current context is, if it is one. The runtime then holds it.
std::optional<int> device_of_primary(sys::Context current);

/// Destroys all that is in the device's primary context. The next call that needs it starts it again.
void reset_device(int device);

/// Makes a context current while it lives.
class ScopedContext {
public:
    explicit ScopedContext(sys::Context context) { call(&Driver::CtxPushCurrent_v2, context); }
    ScopedContext(const ScopedContext&) = delete;
    ScopedContext& operator=(const ScopedContext&) = delete;
    ~ScopedContext() { driver().CtxPopCurrent_v2(nullptr); }
};

} // namespace latecu::runtime
