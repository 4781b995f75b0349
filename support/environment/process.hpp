// The system's side of reading the environment, with a file for each platform.
#pragma once

namespace latecu::detail {

/// Whether the process has more rights than the user who started it (setuid, setgid, file capabilities).
bool is_privileged_process() noexcept;

/// A variable's exact value, UTF-8 on Windows, for the caller to `free`. Null if it is unset or memory has run out, and
/// always in a privileged process.
char* copy_environment_value(const char* name) noexcept;

} // namespace latecu::detail
