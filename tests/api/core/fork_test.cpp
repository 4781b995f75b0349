// The wrappers in a forked child.
#include "tests/api/suite.hpp"

#include <latecu/sim.hpp>

#include <sys/wait.h>
#include <unistd.h>

GPU_TEST("in a forked child, wrappers say why they fail and die in silence") {
    DeviceBuffer<int> buffer(stream, {1, 2});
    const test::ScaleKernel scale = test::scale_kernel(gpu);
    Event event(gpu);
    stream.synchronize();
    const pid_t child = fork();
    if (child == 0) {
        const auto explains = [](auto action) { return test::error_of(action).find("fork") != std::string::npos; };
        // NVIDIA's driver would answer the last three with success, so it must not be asked.
        const auto calls = [] { return sim::active() ? sim::call_count() : 0; };
        const auto calls_before = calls();
        const bool explained = explains([] { Context(); }) && explains([&] { stream.query(); }) &&
                               explains([&] { event.record(stream); }) &&
                               explains([&] { stream.launch(scale, cover(2), buffer, buffer, 2, buffer.size()); });
        buffer.reset();
        stream.reset();
        _exit(explained && calls() == calls_before && take_reports().empty() ? 0 : 1);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    CHECK(test::download(buffer) == std::vector{1, 2});
}
