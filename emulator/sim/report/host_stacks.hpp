// Captures the program's call stacks, and names their frames when a finding needs that.
#pragma once

#include "emulator/driver/core/finding.hpp"

namespace latecu::emulator {

/// This thread's stack. Null in a build that has no library to read stacks with.
HostStack record_host_stack();

/// The program's own frames, innermost first: not latecu's, CUDA's launch stubs or the C library's start-up. The first
/// call reads the debug information of all that is loaded. Code that has been unloaded by then is named by its offset.
const std::vector<Frame>& frames_of(HostStack stack);

} // namespace latecu::emulator
