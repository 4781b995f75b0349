// Makes the process's first use of one part of latecu on a thread, while a plugin's constructor makes the same use.
// The system's loader holds its lock meanwhile, so this hangs if the thread holds one of ours as it calls the loader.
// Usage: latecu-in-constructor PLUGIN PART
#include "loader/core/table.hpp"

#include <latecu/latecu.hpp>
#include <latecu/nvrtc.hpp>
#include <latecu/opengl.hpp>
#include <latecu/sim.hpp>
#include <latecu/sparse.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

extern "C" int cuInit(unsigned flags);

namespace {

using namespace latecu;

std::string_view part;
std::atomic<bool> in_constructor = false;
const void* constructors_answer = nullptr;

/// Returns what both threads must agree on, which is null only on failure.
const void* use_part() {
    static constinit Once<LateLibrary> late;
    if (part == "driver" || part == "tracer")
        return driver().version() != 0 ? &driver() : nullptr;
    if (part == "probe")
        return probe() ? &probe() : nullptr;
    if (part == "dropin" || part == "dropin-loaded")
        return cuInit(0) == 0 ? &driver() : nullptr;
    if (part == "context")
        return Context().native();
    if (part == "nvrtc")
        return &nvrtc::library();
    if (part == "sparse")
        return &sparse::library();
    if (part == "opengl")
        return opengl::sharing() ? nullptr : &driver();
    if (part == "late")
        return &late.get([] { return LateLibrary({.file_names = {"libanl.so.1"}}); });
    return nullptr;
}

} // namespace

/// The plugin's constructor calls this.
extern "C" [[gnu::visibility("default")]] void fake_is_loading() {
    if (in_constructor.exchange(true))
        return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100)); // for the other thread to get stuck
    if (part == "tracer")
        detail::set_table_hook(nullptr); // as a plugin that links latecu::trace does
    constructors_answer = use_part();
}

int main(int argc, char** argv) {
    if (argc != 3)
        return 2;
    alarm(30);
    part = argv[2];
    if (part == "dropin-loaded")
        driver();
    if (part == "opengl" && probe())
        sim::fail("cuGLGetDevices", sys::error_operating_system); // to explain that, latecu loads OpenGL
    const void* threads_answer = nullptr;
    std::thread thread([&] {
        while (!in_constructor)
            std::this_thread::yield();
        threads_answer = use_part();
    });
    const bool opened = dlopen(argv[1], RTLD_NOW) != nullptr;
    in_constructor = true;
    thread.join();
    std::puts(opened && threads_answer && threads_answer == constructors_answer ? "agreed" : "differed");
}
