#include "emulator/sim/report.hpp"
#include "emulator/sim/report/system.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace latecu::emulator {
namespace {

std::atomic<void (*)()> last_function = nullptr;

// Other libraries may be finalised after this one. glibc finalises them all from one exit handler, and then runs any
// handler that was registered meanwhile.
[[gnu::destructor]] void on_finalization() {
    if (!last_function)
        return;
#ifdef __GLIBC__
    if (abi::__cxa_atexit([](void*) { last_function.load()(); }, nullptr, nullptr) == 0)
        return;
#endif
    last_function.load()();
}

} // namespace

bool can_check_leaks() {
    return true;
}

void call_last_at_exit(void (*function)()) {
    last_function = function;
}

// A debugger sees even a signal that is ignored, but not one that is blocked.
void break_into_debugger() {
    struct sigaction ignore {
    }, programs_action{};
    ignore.sa_handler = SIG_IGN;
    sigset_t trap, programs_mask;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);

    sigaction(SIGTRAP, &ignore, &programs_action);
    pthread_sigmask(SIG_UNBLOCK, &trap, &programs_mask);
    raise(SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
    sigaction(SIGTRAP, &programs_action, nullptr);
}

FileLock::FileLock(const std::filesystem::path& file)
    : handle_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (handle_ < 0)
        throw std::runtime_error(std::generic_category().message(errno));
    // On a file system that has no locks, it is better to write without one than not at all.
    while (flock(static_cast<int>(handle_), LOCK_EX) != 0 && errno == EINTR) {
    }
}

FileLock::~FileLock() {
    close(static_cast<int>(handle_));
}

} // namespace latecu::emulator
