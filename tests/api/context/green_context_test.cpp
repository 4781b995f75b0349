// Splitting a device into green contexts, and running work on the parts.
#include "tests/api/suite.hpp"

#include "multiprocessor_ptx.h"

#include <latecu/graph.hpp>
#include <latecu/green_context.hpp>
#include <latecu/sim.hpp>

#include <atomic>
#include <set>
#include <thread>

namespace {

/// The multiprocessors that a large grid runs on.
std::set<int> multiprocessors_of(StreamRef stream) {
    constexpr std::size_t blocks = 4096;
    const auto kernel = Module(stream.context(), multiprocessor_ptx).kernel<int*>("note_multiprocessor");
    const DeviceBuffer<int> ids(stream, blocks);
    stream.launch(kernel, {.grid = blocks, .block = 256}, ids);
    const std::vector<int> all = test::download(ids);
    return {all.begin(), all.end()};
}

} // namespace

GPU_TEST("the parts of a split run on multiprocessors of their own" * test::real_gpu *
         test::supported<Feature::green_contexts>) {
    const int total = gpu.device().info().multiprocessors;
    std::vector sizes{total / 4, total / 4};
    SplitOptions options;
    SUBCASE("equal") {}
    SUBCASE("unequal") {
        sizes = {1, total / 4, total / 3};
    }
    SUBCASE("in fine steps") {
        sizes = {2, 6};
        options.fine_grained = true;
    }
    Split split = split_multiprocessors(gpu.device(), sizes, options);
    REQUIRE(split.parts.size() == sizes.size());
    for (std::size_t index = 0; index < sizes.size(); ++index)
        CHECK(split.parts[index].multiprocessors() >= sizes[index]);

    REQUIRE(split.rest);
    split.parts.push_back(std::move(split.rest));
    std::set<int> seen;
    for (const GreenContext& part : split.parts) {
        CHECK(part.context() == gpu);
        const std::set<int> ids = multiprocessors_of(Stream(part));
        CHECK(std::ssize(ids) == part.multiprocessors());
        CHECK(multiprocessors_of(Stream(part, {.priority = -1})) == ids);
        const std::size_t before = seen.size();
        seen.insert(ids.begin(), ids.end());
        CHECK(seen.size() == before + ids.size());
    }
    CHECK(std::ssize(seen) == total);
    CHECK(multiprocessors_of(stream) == seen);
}

GPU_TEST("a part's streams mix with the primary context's objects" * test::real_gpu *
         test::supported<Feature::green_contexts>) {
    const Split split = split_multiprocessors(gpu.device(), {1});
    const GreenContextRef part = GreenContextRef::from_native(gpu, split.parts[0].native());
    const Stream green(part, {.priority = gpu.priority_range().highest});
    CHECK(green.options() == StreamOptions{.priority = gpu.priority_range().highest});
    const auto scale = test::scale_kernel(gpu);
    const DeviceBuffer<int> values(gpu, {0, 0, 0});

    test::delay(stream);
    stream.fill(values, 2);
    green.wait(stream);
    test::delay(green);
    green.launch(scale, cover(3), values, values, 3, values.size());
    const ExecutableGraph graph(
        Graph::capture(green, [&] { green.launch(scale, cover(3), values, values, 7, values.size()); }));
    green.launch(graph);
    test::delay(green);
    part.synchronize();
    CHECK(green.query());
    CHECK(test::download(values) == std::vector{42, 42, 42});

    std::thread([&] { Stream(part).copy(std::vector{1, 2, 3}, values); }).join();
    part.synchronize();
    CHECK(test::download(values) == std::vector{1, 2, 3});
    CHECK_ERROR("cannot be blocking", Stream(part, {.blocking = true}));
}

GPU_TEST("a stream keeps its green context alive, and its work is finished" * test::real_gpu *
         test::supported<Feature::green_contexts>) {
    const DeviceBuffer<int> values(gpu, {0, 0});
    std::atomic<bool> finished = false;
    {
        const Stream green(split_multiprocessors(gpu.device(), {1}).parts[0]);
        test::delay(green);
        green.fill(values, 5);
        green.enqueue([&] { finished = true; });
    }
    CHECK(finished);
    CHECK(test::download(values) == std::vector{5, 5});
}

GPU_TEST("parts that do not fit once rounded up are refused" * test::real_gpu *
         test::supported<Feature::green_contexts>) {
    const int total = gpu.device().info().multiprocessors;
    CHECK_ERROR("this device has room for", split_multiprocessors(gpu.device(), std::vector(total, 1)));
    const Split whole = split_multiprocessors(gpu.device(), {total});
    CHECK(whole.parts[0].multiprocessors() == total);
    CHECK_FALSE(whole.rest);
}

GPU_TEST("a split says what is wrong with its sizes, or what the driver lacks") {
    const Device device = gpu.device();
    CHECK_ERROR("green context holds nothing", Stream(GreenContext()));
    CHECK_ERROR("green context holds nothing", GreenContextRef().multiprocessors());
    if (driver().version() < 12040) {
        CHECK_FALSE(device.supports(Feature::green_contexts));
        CHECK_ERROR("green_contexts needs a driver for CUDA 12.4", split_multiprocessors(device, {8}));
    }
    CHECK_ERROR("at least one part", split_multiprocessors(device, {}));
    CHECK_ERROR("at least one multiprocessor", split_multiprocessors(device, {8, 0}));
    CHECK_ERROR("at least one multiprocessor", split_multiprocessors(device, {-8}));
    CHECK_ERROR("add up to", split_multiprocessors(device, {device.info().multiprocessors, 1}));
}
