// host.hpp for Linux. The memory limits are in memory_linux.cpp.
#include "support/host/host.hpp"

#include "support/host/control_groups.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>

namespace latecu::detail::host {
namespace {

/// Room for 8192 processors, the most that the kernel can be built for.
using CpuSet = std::array<cpu_set_t, 8>;

/// Asks for the main thread's, since the caller may have been bound to a single core.
bool get_process_affinity(CpuSet& cpus) {
    return sched_getaffinity(getpid(), sizeof cpus, cpus.data()) == 0;
}

/// One control group's CPU quota, in whole processors.
std::size_t quota_of(const ControlGroup& group) {
    // Version 2 has both numbers in one file. No limit is "-1" in version 1, and "max" in version 2.
    const std::string numbers =
        group.is_version_1 ? group.read("cpu.cfs_quota_us") + group.read("cpu.cfs_period_us") : group.read("cpu.max");
    char* rest = nullptr;
    const long long quota = std::strtoll(numbers.c_str(), &rest, 10);
    const long long period = std::strtoll(rest, nullptr, 10);
    return quota > 0 && period > 0 ? static_cast<std::size_t>(quota / period) : SIZE_MAX;
}

/// Blocks signals on the calling thread, and so on those that it starts. Faults stay open for crash handlers.
class SignalsBlocked {
public:
    SignalsBlocked() noexcept {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
            sigdelset(&blocked, fault);
        pthread_sigmask(SIG_BLOCK, &blocked, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

std::atomic<const AtUnload*> unload_hooks{nullptr};

// `exit` runs a binary's exit handlers before these functions. `dlclose` runs them after those that have no priority.
std::atomic<bool> has_run_exit_handlers{false}, is_unloading{false};

[[gnu::destructor]] void note_unloading() {
    is_unloading = !has_run_exit_handlers;
}

/// The priority puts this after the destructors of the program's static objects, which may still use latecu.
[[gnu::destructor(101)]] void run_unload_hooks() {
    for (const AtUnload* hook = unload_hooks.load(); hook != nullptr; hook = hook->next)
        hook->run();
}

} // namespace

std::size_t cpu_allowance(std::string_view root) {
    CpuSet cpus{};
    std::size_t usable = get_process_affinity(cpus) ? CPU_COUNT_S(sizeof cpus, cpus.data()) : 1;
    for (const ControlGroup& group : control_groups("cpu", root))
        usable = std::min(usable, quota_of(group));
    return std::max<std::size_t>(usable, 1);
}

std::thread start_worker(const char* name, void (*run)(void*), void* argument) {
    const SignalsBlocked blocked;
    return std::thread([name, run, argument] {
        pthread_setname_np(pthread_self(), name);
        if (CpuSet cpus{}; get_process_affinity(cpus))
            sched_setaffinity(0, sizeof cpus, cpus.data());
        run(argument);
    });
}

std::byte* allocate_pages(std::size_t bytes) noexcept {
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return nullptr;
    // Both only save time: huge pages are quicker to fault in, and a fork would have to copy pinned ones at once.
    madvise(pages, bytes, MADV_HUGEPAGE);
    madvise(pages, bytes, MADV_DONTFORK);
    return static_cast<std::byte*>(pages);
}

void free_pages(std::byte* pages, std::size_t bytes) noexcept {
    munmap(pages, bytes);
}

AtUnload::AtUnload(void (*function)()) noexcept : run(function) {
    next = unload_hooks.exchange(this);
    if (!is_unloading) // Or the handler would outlive its code.
        std::atexit([] { has_run_exit_handlers = true; });
}

bool is_being_unloaded() noexcept {
    return is_unloading;
}

} // namespace latecu::detail::host
