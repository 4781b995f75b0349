// Unloading a plugin whose stream callbacks need the dynamic linker's lock, which dlclose() holds.
#include "tests/api/suite.hpp"

#include <latecu/sim.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace {

// The plugin's report stays on the heap, as docs/building.md says.
const test::Environment no_leak_check{{"LSAN_OPTIONS", "detect_leaks=0"}};

std::atomic<int> lines_logged = 0;

/// A thread's first use of a thread_local object that has a destructor takes the linker's lock, and so does dladdr().
void log_line() {
    thread_local std::string line;
    Dl_info info{};
    line = dladdr(&lines_logged, &info) != 0 ? info.dli_fname : "";
    ++lines_logged;
}

class Plugin {
public:
    Plugin() {
        alarm(120); // A deadlock fails the test, and does not hang it.
        REQUIRE(handle_ != nullptr);
    }

    void run_callbacks(bool as_graph, bool synchronize) {
        using Function = void(const std::atomic<bool>*, std::atomic<int>*, void (*)(), bool, bool);
        reinterpret_cast<Function*>(dlsym(handle_, "run_callbacks"))(&go, &calls, log_line, as_graph, synchronize);
    }

    void log_at_unload() { reinterpret_cast<void (*)(void (*)())>(dlsym(handle_, "log_at_unload"))(log_line); }

    void close() { dlclose(handle_); }

    /// If it is, this opens and closes it, which unloads it unless it is still pinned.
    bool is_loaded() const {
        void* const again = dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD);
        if (again != nullptr)
            dlclose(again);
        return again != nullptr;
    }

    std::atomic<bool> go = false;
    std::atomic<int> calls = 0;

private:
    std::string path_ = test::beside_program(PLUGIN_NAME);
    void* handle_ = dlopen(path_.c_str(), RTLD_NOW);
};

void check_no_leaks() {
    if (sim::active())
        CHECK(sim::leaks().empty());
}

} // namespace

TEST_CASE("a plugin that has waited for its callbacks is unloaded at once, and leaves nothing behind") {
    if (!test::isolated(no_leak_check))
        return;
    for (const bool as_graph : {true, false}) {
        Plugin plugin;
        plugin.go = true;
        plugin.run_callbacks(as_graph, true);
        plugin.close();
        CHECK_FALSE(plugin.is_loaded());
        CHECK(plugin.calls == 2);
        check_no_leaks();
    }
}

TEST_CASE("a plugin that is closed with callbacks queued stays until they have run, and leaves nothing behind") {
    if (!test::isolated(no_leak_check))
        return;
    for (const bool as_graph : {true, false}) {
        Plugin plugin;
        plugin.run_callbacks(as_graph, false);
        plugin.close();
        CHECK(plugin.is_loaded());
        plugin.go = true;
        while (plugin.is_loaded())
            usleep(1000);
        CHECK(plugin.calls == 2);
        check_no_leaks();
    }
}

TEST_CASE("a plugin stays loaded with a static stream on which another thread has enqueued a callback") {
    if (!test::isolated(no_leak_check))
        return;
    Plugin plugin;
    std::thread([&] { plugin.run_callbacks(false, false); }).join();
    plugin.close();
    plugin.go = true;
    while (plugin.calls != 2)
        usleep(1000);
    CHECK(plugin.is_loaded());
}

TEST_CASE("a plugin's static destructor may enqueue a callback") {
    if (!test::isolated(no_leak_check))
        return;
    Plugin plugin;
    plugin.log_at_unload();
    plugin.close();
    CHECK(lines_logged == 1);
    CHECK_FALSE(plugin.is_loaded());
}
