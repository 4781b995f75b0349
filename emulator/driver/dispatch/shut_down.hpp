// Shutting down a driver that is linked into a program or a plugin, as the CPU device is.
#pragma once

namespace latecu::emulator {

/// Once `exiting` is set: cancels running kernels, drops queued work, and waits for the driver's threads and the
/// program's to leave it. Unless `waits_for_callbacks`, it gives up on a callback after a second and returns false:
/// nothing may be freed then. For a caller that holds the lock.
bool quiesce(bool waits_for_callbacks);

/// Frees all that a quiescent driver holds, except what the host can address: the program may still be reading that.
void free_everything();

} // namespace latecu::emulator
