// One launch of an executable graph: its steps become tasks of streams.
#pragma once

#include "emulator/driver/graph/schedule.hpp"

namespace latecu::emulator {

/// Queues the first branch on `stream`, behind `after`, and each other on a stream of its own, which `stream` then
/// waits for. Returns the end of the launch. With `frees_first`, allocations that an earlier launch left are reused.
Mark launch(const std::shared_ptr<const Executable>& executable, Stream& stream, Marks after, bool frees_first);

/// Takes the memory that a launch needs from the device, as `launch` would.
void upload(const Executable& executable);

} // namespace latecu::emulator
