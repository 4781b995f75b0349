// Ending a driver that leaves the process with the binary that it is linked into.
#pragma once

namespace latecu::emulator {

/// Refuses all later calls, cancels running kernels, drops queued work, and waits for the driver's threads and the
/// program's to come out. False if one stays in a callback, which need never return: nothing may be freed then.
/// For a caller that holds the lock.
bool bring_to_rest();

/// Frees all that a driver at rest holds, except what the host can address: the program may still be reading that.
void free_everything();

} // namespace latecu::emulator
