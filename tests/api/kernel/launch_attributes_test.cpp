// Launches with clusters and other attributes.
#include "tests/api/tally.hpp"

#include "cluster_ptx.h"

#include <latecu/graph.hpp>

#include <cstdlib>

using test::one_thread;

namespace {

const auto& clusters = test::supported<Feature::cluster_launch>;
const auto& attributes = test::supported<Feature::launch_attributes>;

const test::Needs overlapping_kernels{"kernels that run at once, which a sanitizer does not allow",
                                      [] { return std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") == nullptr; }};

} // namespace

TALLY_TEST("a launch without attributes does not go through cuLaunchKernelEx" * test::simulator) {
    const auto before = sim::call_count("cuLaunchKernel");
    stream.launch(tally, {.block = 3, .cluster = 1}, total, 1);
    CHECK(sim::call_count("cuLaunchKernel") == before + 1);
    CHECK(take_total() == 3);
}

TALLY_TEST("each launch attribute works, or names the driver that it needs") {
    const sys::LaunchAttribute ignored{.id = sys::launch_attribute_ignore};
    const std::pair<LaunchAttributes, int> cases[] = {
        {{.priority = -1}, 11080},          {{.cache_window = {total.data(), total.size_bytes(), 0.5F}}, 11080},
        {{.native = {&ignored, 1}}, 11080}, {{.remote_writes = true}, 12000},
        {{.shared_carveout = 50}, 12050},
    };
    for (const auto& [wanted, version] : cases) {
        const LaunchConfig config{.grid = 2, .block = 3, .attributes = wanted};
        if (driver().version() < version) {
            const int needed = gpu.device().supports(Feature::launch_attributes) ? version : 11080;
            const std::string words =
                "needs a driver for CUDA " + std::to_string(needed / 1000) + "." + std::to_string(needed % 1000 / 10);
            CHECK_ERROR(words.c_str(), stream.launch(tally, config, total, 1));
            continue;
        }
        stream.launch(tally, config, total, 1);
        CHECK(take_total() == 6);
    }
}

TALLY_TEST("attributes reach the driver, from a stream and from a node" * attributes) {
    const int urgent = gpu.priority_range().highest;
    const LaunchConfig config{.block = 2,
                              .cooperative = gpu.device().supports(Feature::cooperative_launch),
                              .attributes = {.priority = urgent, .cache_window = {total.data(), 4, 0.25F}}};
    const Graph built(gpu);
    built.add_kernel({}, tally, config, total, 1);
    const Graph captured = Graph::capture(stream, [&] { stream.launch(tally, config, total, 1); });
    for (const GraphRef graph : {GraphRef(built), GraphRef(captured)}) {
        const auto read = [&](sys::LaunchAttributeID id) {
            sys::LaunchAttributeValue value{};
            CHECK(driver().GraphKernelNodeGetAttribute(graph.nodes().at(0).native(), id, &value) == sys::success);
            return value;
        };
        CHECK(read(sys::launch_attribute_priority).priority == urgent);
        CHECK((read(sys::launch_attribute_cooperative).cooperative != 0) == config.cooperative);
        CHECK(read(sys::launch_attribute_access_policy_window).accessPolicyWindow.base_ptr == total.data());
        stream.launch(ExecutableGraph(graph));
        CHECK(take_total() == 2);
    }
}

TALLY_TEST("attributes out of range are refused" * attributes) {
    const auto launch = [&](const LaunchAttributes& wanted) { stream.launch(tally, {.attributes = wanted}, total, 1); };
    if (driver().version() >= 12050)
        CHECK_ERROR("shared_carveout is 101", launch({.shared_carveout = 101}));
    CHECK_ERROR("cache_window", launch({.cache_window = {total.data(), 4, 2}}));
    CHECK_ERROR("cache_window", launch({.cache_window = {nullptr, 4}}));
    CHECK_ERROR("cache_window", launch({.cache_window = {total.data(), std::size_t{1} << 40}}));
    CHECK(take_total() == 0);
}

TALLY_TEST("clusters launch, or say what they need") {
    const LaunchConfig config{.grid = {4, 2}, .cluster = {2, 2}};
    if (!gpu.device().supports(Feature::cluster_launch)) {
        CHECK_ERROR("cluster_launch needs", stream.launch(tally, config, total, 1));
        CHECK_ERROR("cluster_launch needs", tally.max_cluster_size(config));
        return;
    }
    stream.launch(tally, config, total, 1);
    CHECK(take_total() == 8);
    CHECK(tally.max_cluster_size({.grid = 64, .block = 32}) >= 8);
    const int singles = tally.clusters_per_device({.grid = 8, .block = 256});
    const int fours = tally.clusters_per_device({.grid = 8, .block = 256, .cluster = 4});
    CHECK(fours > 0);
    CHECK(fours < singles);
}

TALLY_TEST("clusters must divide the grid and fit the device" * clusters) {
    CHECK_ERROR("5 x 1 x 1 blocks cannot be divided", stream.launch(tally, {.grid = 5, .cluster = 2}, total, 1));
    CHECK_ERROR("cannot be divided", stream.launch(tally, {.grid = 4, .cluster = 0}, total, 1));
    CHECK_ERROR("see max_cluster_size()", stream.launch(tally, {.grid = 64, .cluster = 64}, total, 1));
    stream.launch(tally, {.grid = 0, .cluster = 2}, total, 1);
    CHECK(take_total() == 0);

    const LaunchConfig preferring{.grid = 8, .cluster = 2, .attributes = {.preferred_cluster = 4}};
    if (driver().version() < 12080) {
        CHECK_ERROR("needs a driver for CUDA 12.8", stream.launch(tally, preferring, total, 1));
    } else {
        stream.launch(tally, preferring, total, 1);
        CHECK(take_total() == 8);
    }
}

GPU_TEST("the blocks of a cluster read each other's shared memory" * clusters) {
    const auto neighbour = Module(gpu, cluster_ptx).kernel<int*>("neighbour");
    const DeviceBuffer<int> found(gpu, 8);
    const DeviceBuffer<int> unused(gpu, 8);
    LaunchConfig config{.grid = 8, .cluster = 4};
    SUBCASE("on a stream") {
        config.attributes.cluster_scheduling = ClusterScheduling::spread;
        stream.launch(neighbour, config, found);
    }
    SUBCASE("captured") {
        stream.launch(ExecutableGraph(Graph::capture(stream, [&] { stream.launch(neighbour, config, found); })));
    }
    SUBCASE("as a node that was updated") {
        const Graph graph(gpu);
        const auto node = graph.add_kernel({}, neighbour, config, unused);
        const ExecutableGraph replay(graph);
        replay.update(node, found);
        stream.launch(replay);
    }
    stream.synchronize();
    CHECK(test::download(found) == std::vector{1, 2, 3, 0, 5, 6, 7, 4});
}

TALLY_TEST("work that a launch lets start early runs while it does" * test::real_gpu * clusters * overlapping_kernels) {
    const auto listen = Module(gpu, cluster_ptx).kernel<int*, int*>("trigger_and_listen");
    const DeviceBuffer<int> seen(gpu, {0});
    const Event event(gpu, {.timing = false});
    const Stream side(gpu);
    SUBCASE("overlap_previous") {
        stream.launch(listen, one_thread, total, seen);
        stream.launch(tally, {.attributes = {.overlap_previous = true}}, total, 7);
    }
    SUBCASE("started") {
        stream.launch(listen, {.attributes = {.started = event}}, total, seen);
        side.wait(event);
        side.launch(tally, one_thread, total, 7);
    }
    gpu.synchronize();
    CHECK(test::download(seen) == std::vector{7});
}

TALLY_TEST("a launch records its events" * clusters) {
    const Event event(gpu, {.timing = false});
    LaunchConfig config;
    SUBCASE("triggered") {
        config.attributes.triggered = event;
    }
    SUBCASE("started") {
        config.attributes.started = event;
        if (driver().version() < 12030) {
            CHECK_ERROR("started needs a driver for CUDA 12.3", stream.launch(tally, config, total, 1));
            return;
        }
    }
    test::Gate gate(stream);
    stream.launch(tally, config, total, 1);
    CHECK_FALSE(event.query());
    gate.open();
    CHECK(take_total() == 1);
    CHECK(event.query());
}
