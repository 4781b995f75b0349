// A handle to the program's call stack, which a finding can show later.
#pragma once

namespace latecu::emulator {

/// The personality keeps each distinct stack once, until exit. So a handle is one pointer, and equal stacks have equal
/// handles. It is null if no stack was captured.
struct HostStackRecord;
using HostStack = const HostStackRecord*;

/// Where the program made the driver call that this thread is in. Only the first use in a call unwinds the stack. It is
/// null on the CPU device, with the checks off, and on the driver's own threads. For a caller that holds the lock.
HostStack current_host_stack();

} // namespace latecu::emulator
