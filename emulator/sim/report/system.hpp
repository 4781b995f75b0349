// What reporting needs from the operating system.
#pragma once

#include <cstdint>
#include <filesystem>

namespace latecu::emulator {

/// Has a function called as late in the process's exit as can be: after the destructors of the static objects of the
/// program and all its libraries. There can be one such function.
void call_last_at_exit(void (*function)());

/// Stops in the debugger, and does nothing if there is none.
void break_into_debugger();

/// Makes a file if it is missing, and keeps out other processes that lock it. Throws std::runtime_error.
class FileLock {
public:
    explicit FileLock(const std::filesystem::path& file);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

private:
    std::intptr_t handle_;
};

} // namespace latecu::emulator
