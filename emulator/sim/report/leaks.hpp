// The `leaks` check.
#pragma once

namespace latecu::emulator {

/// Reports all that the program has yet to destroy, as one finding for each place where such things were made.
void report_leaks();

} // namespace latecu::emulator
