#include "emulator/sim/report.hpp"
#include "emulator/sim/report/system.hpp"

#include <windows.h>

#include <cstdlib>
#include <system_error>

namespace latecu::emulator {

bool can_check_leaks() {
    return false;
}

// A DLL's exit handlers run after the program's.
void call_last_at_exit(void (*function)()) {
    std::atexit(function);
}

void break_into_debugger() {
    if (IsDebuggerPresent())
        DebugBreak();
}

FileLock::FileLock(const std::filesystem::path& file) {
    HANDLE opened = CreateFileW(file.c_str(), GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (opened == INVALID_HANDLE_VALUE)
        throw std::runtime_error(std::system_category().message(static_cast<int>(GetLastError())));
    handle_ = reinterpret_cast<std::intptr_t>(opened);
    // Locked bytes cannot be written through another handle, so this locks one that lies far past the end.
    OVERLAPPED position{};
    position.OffsetHigh = MAXLONG;
    LockFileEx(opened, LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &position);
}

FileLock::~FileLock() {
    CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

} // namespace latecu::emulator
