// Turns what the executor finds into the driver's findings and error codes.
#pragma once

#include "emulator/driver/core/finding.hpp"
#include "emulator/ptx/host/fault.hpp"

namespace latecu::emulator {

std::vector<Frame> kernel_frames(std::span<const ptx::StackFrame> stack);

/// With the stacks of the launch and of the memory's allocation. For a caller that holds the lock.
Finding translate(const ptx::Finding& found, HostStack launch);

} // namespace latecu::emulator
