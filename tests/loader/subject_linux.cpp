// The test subject's steps that need Linux: forks, dlopen and privileges.
#include "tests/loader/subject.hpp"

#include "loader/core/table.hpp"

#include <dlfcn.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace {

/// The child takes the remaining steps, and the parent passes on how it ended.
bool fork_and_follow() {
    const pid_t child = fork();
    if (child == 0) {
        say("event", latecu::detail::forked() ? "marked child" : "child");
        return true;
    }
    int status = 1;
    waitpid(child, &status, 0);
    std::_Exit(status == 0 ? 0 : 3);
}

/// Forks while another thread is inside the loader, holding its lock.
bool fork_while_loading() {
    static int entered[2];
    static const pid_t parent = getpid();
    const auto stall = [](const char*) {
        if (getpid() == parent && write(entered[1], "", 1) == 1)
            for (;;)
                pause();
    };
    if (pipe(entered) != 0 || !latecu::configure_driver({.on_open = stall}))
        return false;
    std::thread([] { latecu::driver(); }).detach();
    char byte = 0;
    return read(entered[0], &byte, 1) == 1 && fork_and_follow();
}

/// File modes then bind this process even if it is root's.
bool drop_capabilities() {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    __user_cap_data_struct none[2] = {};
    return syscall(SYS_capset, &header, none) == 0;
}

/// The bound is too high to matter, so that sanitizers still work.
bool limit_address_space() {
    const rlimit limit{.rlim_cur = rlim_t{1} << 50, .rlim_max = RLIM_INFINITY};
    return setrlimit(RLIMIT_AS, &limit) == 0;
}

} // namespace

bool platform_step(std::string_view name, const std::string& argument) {
    if (name == "preload")
        return dlopen(argument.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
    if (name == "chdir")
        return chdir(argument.c_str()) == 0;
    if (name == "library-path")
        return setenv("LD_LIBRARY_PATH", argument.c_str(), 1) == 0;
    if (name == "delete")
        return unlink(argument.c_str()) == 0;
    if (name == "is-loaded") {
        say("is loaded", dlopen(argument.c_str(), RTLD_LAZY | RTLD_NOLOAD) ? "yes" : "no");
        return true;
    }
    if (name == "no-dlerror")
        return dlerror() == nullptr;
    return (name == "fork" && fork_and_follow()) || (name == "fork-while-loading" && fork_while_loading()) ||
           (name == "unprivileged" && drop_capabilities()) || (name == "limit" && limit_address_space());
}

/// The thread sanitizer cannot see the linker's own lock, which orders dl_iterate_phdr() with what dlclose() frees.
extern "C" const char* __tsan_default_suppressions() { // NOLINT(*-reserved-identifier, *-identifier-naming)
    return "race:latecu::detail::os::close_library\nrace:latecu::detail::os::find_loaded\n";
}
