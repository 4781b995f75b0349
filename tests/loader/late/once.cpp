// Doing things once, with no lock held across the system's loader.
#include "tests/loader/machine.hpp"

#include <latecu/once.hpp>

#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>

using namespace test;

TEST_CASE("a value is made once for all threads, and again after a failure") {
    static constinit latecu::Once<int> once;
    CHECK_ERROR("not yet", once.get([]() -> int { throw std::runtime_error("not yet"); }));
    std::atomic<int> made = 0;
    std::vector<std::future<const int*>> answers(16);
    for (auto& answer : answers)
        answer = std::async(std::launch::async, [&] { return &once.get([&] { return ++made; }); });
    answers.front().wait();
    for (auto& answer : answers)
        CHECK(answer.get() == &once.get([] { return 0; }));
    CHECK(made == 1);
}

TEST_CASE("a maker that waits for another thread's use does not hang, and its late value is destroyed") {
    static constinit latecu::Once<std::shared_ptr<int>> once;
    auto late = std::make_shared<int>(1);
    const int kept = *once.get([&] {
        std::async(std::launch::async, [] { once.get([] { return std::make_shared<int>(2); }); }).get();
        return late;
    });
    CHECK(kept == 2);
    CHECK(late.use_count() == 1);
}

#ifdef __linux__
TEST_CASE("a plugin's constructor can use each part while another thread makes the first use of it") {
    const TempDir folder;
    const std::string plugin = folder.write("plugin.so", fake({}, "helper"));
    const Environment environment{{"LATECU_DRIVER", beside_program("../sim/13.2/libcuda.so.1")},
                                  {"LATECU_DISABLE", std::nullopt},
                                  {"LATECU_NVRTC", plugin},
                                  {"LATECU_CUSPARSE", plugin}};
    std::map<std::string, std::future<Finished>> children;
    for (const char* part :
         {"driver", "probe", "dropin", "dropin-loaded", "tracer", "context", "nvrtc", "sparse", "opengl", "late"})
        children[part] = std::async(std::launch::async, [&, part] {
            return run({beside_program("latecu-in-constructor"), plugin, part}, environment);
        });
    for (auto& child : children) {
        CAPTURE(child.first);
        const Finished finished = child.second.get();
        CHECK(finished.exit_code == 0);
        CHECK_CONTAINS(finished.out, "agreed");
    }
}
#endif
