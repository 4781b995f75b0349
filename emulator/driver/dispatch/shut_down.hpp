// Ending a driver that leaves the process with the binary that it is linked into.
#pragma once

namespace latecu::emulator {

/// Once `exiting` is set: cancels running kernels, drops queued work, and waits for the driver's threads and the
/// program's to come out. Unless it `waits_for_callbacks`, it gives up on one after a second and returns false: nothing
/// may be freed then. For a caller that holds the lock.
bool quiesce(bool waits_for_callbacks);

/// Frees all that a driver at rest holds, except what the host can address: the program may still be reading that.
void free_everything();

} // namespace latecu::emulator
