// The `leaks` check, which runs at exit. tests/tools/run has programs that use the CUDA runtime.
#include "tests/emulator/driver/fixture.hpp"

#include <latecu/graph.hpp>
#include <latecu/latecu.hpp>

#ifdef PLUGIN_PATH
#include <dlfcn.h>
#endif

namespace {

#ifdef _WIN32
constexpr bool has_leak_check = false;
#else
constexpr bool has_leak_check = true;
#endif

/// What the check says of a child that is one of the tests below.
std::string leaks_of(const char* name, const char* checks = "all,leaks") {
    // These children leak on purpose, and an unloaded plugin leaves its report on the heap.
    const test::Environment environment{{"LATECU_SIM_CHECK", checks}, {"LSAN_OPTIONS", "detect_leaks=0"}};
    const test::Finished child =
        test::run({test::own_path(), "--no-skip", std::string("--test-case=") + name}, environment);
    CHECK_CONTAINS(child.out, "1 passed, 0 failed");
    CHECK(child.exit_code == 0);
    return child.err;
}

void enter_primary_context() {
    OK(Init(0));
    OK(CtxSetCurrent(make<sys::Context>(cu().DevicePrimaryCtxRetain, 0)));
}

// These are made before the driver is loaded, and so are destroyed after it has shut down.
struct FreedAtExit {
    ~FreedAtExit() {
        if (address != 0)
            cu().MemFree_v2(address);
    }
    sys::Deviceptr address = 0;
} freed_at_exit;
latecu::DeviceBuffer<int> static_buffer, static_pooled_buffer;

} // namespace

TEST_CASE("leak memory and objects" * doctest::skip()) {
    enter_primary_context();
    for (int turn = 0; turn < 3; ++turn)
        Gpu::allocate(100);
    Gpu::new_stream();
    OK(MemFree_v2(Gpu::allocate(5)));
    sim::ignore_leak(Gpu::allocate(7));
    sim::ignore_leak(make<sys::Event>(cu().EventCreate, 0));
    freed_at_exit.address = Gpu::allocate(9);
}

TEST_CASE("leak a wrapper's buffer" * doctest::skip()) {
    const latecu::Context gpu;
    static_cast<void>(latecu::DeviceBuffer<int>(gpu, 25).release());
}

TEST_CASE("leave the wrappers with pools, staging and deferred work" * doctest::skip()) {
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    static_buffer = latecu::DeviceBuffer<int>(gpu, 4);
    static_pooled_buffer = latecu::DeviceBuffer<int>(stream, std::vector<int>(std::size_t{1} << 21));
    const latecu::Stream other(gpu);
    const latecu::ExecutableGraph graph(latecu::Graph::capture(other, [&] { other.fill(static_buffer, 1); }));
    other.launch(graph);
}

TEST_CASE("leaks are listed at exit, each place once" * simulator) {
    const std::string errors = leaks_of("leak memory and objects");
    if (!has_leak_check) {
        CHECK_CONTAINS(errors, "leaks are not checked on this system");
        return;
    }
    CHECK_CONTAINS(errors, "a device allocation was never freed, nor were 2 more");
    CHECK_CONTAINS(errors, "(300 bytes in all)");
    CHECK_CONTAINS(errors, "a stream was never destroyed [leaks]");
    CHECK_CONTAINS(errors, "summary: 2 findings");
    const std::string wrappers = leaks_of("leak a wrapper's buffer");
    CHECK_CONTAINS(wrappers, "(100 bytes) [leaks]");
    CHECK(wrappers.find("latecu::") == std::string::npos);
    CHECK(leaks_of("leak memory and objects", "all") == "");
}

TEST_CASE("what the wrappers keep for themselves is no leak" * simulator) {
    if (has_leak_check)
        CHECK(leaks_of("leave the wrappers with pools? staging and deferred work") == "");
}

#ifdef PLUGIN_PATH
namespace {

void* use_plugin() {
    void* const plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
    REQUIRE(plugin != nullptr);
    reinterpret_cast<std::size_t (*)()>(dlsym(plugin, "stage_some_copies"))();
    return plugin;
}

} // namespace

TEST_CASE("keep a plugin" * doctest::skip()) {
    use_plugin();
}

TEST_CASE("unload a plugin" * doctest::skip()) {
    dlclose(use_plugin());
}

TEST_CASE("nor is what they keep in a plugin" * simulator) {
    CHECK(leaks_of("keep a plugin") == "");
    CHECK(leaks_of("unload a plugin") == "");
}
#endif
