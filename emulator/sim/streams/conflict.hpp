// Words the finding for two tasks that use the same bytes in no order.
#pragma once

#include "emulator/driver/core/finding.hpp"
#include "emulator/sim/streams/task.hpp"

namespace latecu::emulator {

/// It is the same whichever of the two ran first. `offset` is into `memory`, which is an allocation or an array.
Finding describe_conflict(const TaskUse& one, const TaskUse& other, const ContextObject& memory, std::uint64_t offset);

} // namespace latecu::emulator
