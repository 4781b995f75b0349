// A program that links latecu::trace and never mentions it. Its argument says how it ends.
#include <latecu/driver.hpp>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

using latecu::driver;

void count_devices(int times) {
    for (int i = 0, count = 0; i < times; ++i)
        driver().DeviceGetCount(&count);
}

/// Calls the driver before main and after it.
struct Early {
    Early() { driver().Init(0); }
    ~Early() { driver().CtxSynchronize(); }
} early;

void run_posix_ending([[maybe_unused]] std::string_view ending) {
#ifndef _WIN32
    if (ending == "killed")
        std::raise(SIGKILL);
    if (ending == "forks") {
        if (fork() == 0) {
            int version = 0;
            driver().DriverGetVersion(&version);
            std::_Exit(0);
        }
        wait(nullptr);
    }
    if (ending == "fills-disk") {
        std::signal(SIGXFSZ, SIG_IGN);
        const rlimit limit{4000, 4000};
        setrlimit(RLIMIT_FSIZE, &limit);
        count_devices(100);
    }
    if (ending == "says-if-privileged")
        std::puts(getegid() != getgid() ? "privileged" : "plain");
#endif
}

} // namespace

int main(int argc, char** argv) {
    const std::string_view ending = argc > 1 ? argv[1] : "";
    latecu::sys::Device device = 0;
    driver().DeviceGet(&device, 0);
    driver().DeviceGetByPCIBusId(&device, "\"a\\b\"\n\x1b[31m\xff");

    if (ending == "threads") {
        std::vector<std::thread> threads(4);
        for (std::thread& thread : threads)
            thread = std::thread(count_devices, 50);
        for (std::thread& thread : threads)
            thread.join();
    }
    if (ending == "exit")
        std::exit(0);
    if (ending == "_Exit")
        std::_Exit(0);
    run_posix_ending(ending);
}
