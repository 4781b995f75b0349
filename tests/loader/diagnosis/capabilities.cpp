// Capabilities and requirements, on simulated devices that are shaped for each test.
#include "tests/harness/test.hpp"

#include <latecu/probe.hpp>
#include <latecu/requirements.hpp>
#include <latecu/sim.hpp>

#include <algorithm>
#include <random>
#include <set>

using namespace latecu;

namespace {

constexpr std::size_t gib = std::size_t{1} << 30;

void shape(int device, ComputeCapability capability, int multiprocessors, std::size_t memory) {
    sim::set_device_attribute(device, sys::device_attribute_compute_capability_major, capability.major);
    sim::set_device_attribute(device, sys::device_attribute_compute_capability_minor, capability.minor);
    sim::set_device_attribute(device, sys::device_attribute_multiprocessor_count, multiprocessors);
    sim::set_device_memory(device, memory);
}

const DeviceInfo& first_device() {
    REQUIRE_MESSAGE(probe(), probe().summary());
    return probe().devices().front();
}

Requirements parsed(std::string_view text) {
    const ParsedRequirements result = parse_requirements(text);
    CHECK_MESSAGE(result, result.error);
    return result.requirements;
}

} // namespace

TEST_CASE("the newest PTX follows the driver's version") {
    const std::pair<int, const char*> known[] = {{0, "0.0"},     {10020, "0.0"}, {11000, "7.0"}, {11040, "7.4"},
                                                 {11080, "7.8"}, {12000, "8.0"}, {12050, "8.5"}, {12060, "8.5"},
                                                 {12070, "8.6"}, {12080, "8.7"}, {12090, "8.8"}, {13000, "9.0"},
                                                 {13020, "9.2"}, {13050, "9.2"}, {15000, "9.2"}};
    for (const auto& [cuda, ptx] : known)
        CHECK(to_string(newest_ptx(cuda)) == ptx);
}

TEST_CASE("a UUID prints in its usual groups") {
    CHECK(to_string(Uuid{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}}) ==
          "00010203-0405-0607-0809-0a0b0c0d0eff");
}

TEST_CASE("every feature is listed in order under a name of its own") {
    std::set<std::string> names;
    for (const Feature feature : all_features()) {
        CHECK(static_cast<std::size_t>(feature) == names.size());
        names.insert(name(feature));
    }
    CHECK(all_features().back() == Feature::shareable_virtual_memory);
    CHECK(std::string(name(static_cast<Feature>(names.size()))) == "unknown");
}

TEST_CASE("the probe describes each device cheaply, with no context") {
    if (!test::isolated())
        return;
    sim::set_device_count(2);
    sim::set_device_name(1, "Second");
    shape(1, {8, 6}, 84, 48 * gib);
    const auto devices = probe().devices();
    REQUIRE(devices.size() == 2);
    CHECK(devices[1].ordinal == 1);
    CHECK(devices[1].name == "Second");
    CHECK(devices[1].total_memory == 48 * gib);
    CHECK(devices[1].compute_capability == ComputeCapability{8, 6});
    CHECK(devices[1].multiprocessors == 84);
    CHECK(devices[1].uuid != devices[0].uuid);
    CHECK(devices[1].pci_bus_id != devices[0].pci_bus_id);
    CHECK(devices[1].peers == std::vector{0});
    CHECK(sim::call_count("cuDeviceGetAttribute") <= 2 * 16);
    CHECK(sim::call_count("cuDevicePrimaryCtxRetain") + sim::call_count("cuCtxCreate") == 0);

    // No rule names a function that is no entry, or this would fail.
    for (const Feature feature : all_features())
        CHECK(devices[0].why_not(feature).find("lacks") == std::string::npos);
}

TEST_CASE("attributes are read by enumerator, by name and all at once") {
    const DeviceInfo& device = first_device();
    CHECK(device.attribute(sys::device_attribute_warp_size) == 32);
    CHECK(device.attribute("warp_size") == 32);
    CHECK_FALSE(device.attribute("warp"));
    CHECK_FALSE(device.attribute(static_cast<sys::DeviceAttribute>(100'000)));
    const std::vector<AttributeValue> all = device.attributes();
    CHECK(all.size() == sys::device_attribute_max - 1);
    for (const AttributeValue& attribute : all)
        CHECK(attribute.value == device.attribute(attribute.name));
}

TEST_CASE("a feature follows the device's attribute") {
    if (!test::isolated())
        return;
    const std::pair<Feature, sys::DeviceAttribute> switches[] = {
        {Feature::memory_pools, sys::device_attribute_memory_pools_supported},
        {Feature::virtual_memory, sys::device_attribute_virtual_memory_management_supported},
        {Feature::cooperative_launch, sys::device_attribute_cooperative_launch},
        {Feature::cluster_launch, sys::device_attribute_cluster_launch},
        {Feature::managed_memory, sys::device_attribute_managed_memory},
        {Feature::ipc, sys::device_attribute_ipc_event_supported},
        {Feature::timeline_semaphores, sys::device_attribute_timeline_semaphore_interop_supported}};
    // Device N has every one of them but the Nth.
    const int count = std::size(switches);
    sim::set_device_count(count);
    sim::set_peer_access(false);
    for (int device = 0; device < count; ++device)
        for (int i = 0; i < count; ++i)
            sim::set_device_attribute(device, switches[i].second, i != device);

    REQUIRE(probe().devices().size() == count);
    for (const DeviceInfo& device : probe().devices()) {
        for (int i = 0; i < count; ++i) {
            CHECK(device.supports(switches[i].first) == (i != device.ordinal));
            CHECK(device.why_not(switches[i].first).empty() == (i != device.ordinal));
        }
        CHECK_CONTAINS(device.why_not(Feature::peer_access), "peer_access needs a second device");
    }
    CHECK_CONTAINS(probe().devices()[3].why_not(Feature::cluster_launch), "compute capability 9.0");
}

TEST_CASE("a device whose memory cannot be read fails the probe, and so the choice") {
    if (!test::isolated())
        return;
    sim::fail("cuDeviceTotalMem", sys::error_unknown);
    CHECK(probe().status() == ProbeStatus::init_failed);
    CHECK(probe().devices().empty());
    CHECK(choose_device().summary == probe().summary());
    CHECK_FALSE(choose_device());
}

TEST_CASE("the driver's functions are listed with their first versions") {
    const std::vector<DriverFunction> functions = driver_functions();
    CHECK(functions.size() == sys::entry_count);
    const auto found = std::find_if(functions.begin(), functions.end(), [](const DriverFunction& function) {
        return function.name == std::string_view("cuMemAllocAsync");
    });
    REQUIRE(found != functions.end());
    CHECK(found->since == 11020);
    CHECK(found->present);
}

TEST_CASE("the best device that meets the needs is chosen, and the others say why not") {
    if (!test::isolated())
        return;
    sim::set_device_count(5);
    shape(0, {12, 0}, 20, 8 * gib);
    shape(1, {9, 0}, 132, 40 * gib);
    shape(2, {9, 0}, 132, 80 * gib);
    shape(3, {9, 0}, 132, 80 * gib);
    shape(4, {9, 0}, 200, 80 * gib);
    sim::set_device_attribute(4, sys::device_attribute_compute_mode, sys::computemode_prohibited);
    sim::set_device_attribute(0, sys::device_attribute_managed_memory, 0);

    const DeviceChoice any = choose_device();
    REQUIRE(any);
    CHECK(any.device == &probe().devices()[2]);
    REQUIRE(any.shortfalls.size() == 1);
    CHECK_CONTAINS(any.shortfalls[0].reasons.at(0), "prohibited");

    CHECK(choose_device({.compute_capability = {10, 0}}).summary == "Device 0 meets the requirements.");
    CHECK(choose_device({.memory = 80 * gib}));
    CHECK(choose_device({}, probe().devices().first(2)).device == &probe().devices()[1]);
    CHECK_CONTAINS(choose_device({.memory = 80 * gib + 1}).summary, "85899345921 bytes of memory, has 85899345920");

    const DeviceChoice none = choose_device({.cuda_version = 14010,
                                             .compute_capability = {12, 1},
                                             .memory = 16 * gib,
                                             .features = {Feature::managed_memory}});
    CHECK_FALSE(none);
    REQUIRE(none.shortfalls.size() == 5);
    CHECK(none.shortfalls[0].reasons == std::vector<std::string>{"needs a driver for CUDA 14.1, has one for CUDA 13.2",
                                                                 "needs compute capability 12.1, has 12.0",
                                                                 "needs 16.0 GiB of memory, has 8.0 GiB",
                                                                 first_device().why_not(Feature::managed_memory)});
    CHECK(none.shortfalls[1].reasons.size() == 2);
    CHECK_CONTAINS(none.summary, "Device 3: needs a driver for CUDA 14.1");
}

TEST_CASE("needs are read from text as people write it") {
    const Requirements expected{12040, {8, 6}, 16 * gib, {Feature::memory_pools, Feature::ipc}};
    CHECK(parsed("cuda>=12.4,cc>=8.6,memory>=16GiB,memory_pools,ipc") == expected);
    CHECK(parsed(" Driver = 12.4 , compute-capability >= 8.6, MEMORY>=16 gib, memory-pools, IPC, ") == expected);
    CHECK(parsed("\xEF\xBB\xBF"
                 "cuda>=12.4\r\ncc=8.6\r\n\r\nmemory>=16384MiB\r\nmemory_pools\r\nipc\r\n") == expected);
    CHECK(parsed("") == Requirements{});
    CHECK(parsed("cuda>=13").cuda_version == 13000);
    CHECK(parsed("cuda>=12.10").cuda_version == 12100);
    CHECK(parsed("cuda>=12.4,cuda>=11.8,cc>=9,cc>=8.6") == Requirements{12040, {9, 0}});
    CHECK(parsed("memory>=1.5GiB").memory == gib + gib / 2);
    CHECK(parsed("memory>=2.25GB").memory == 2'250'000'000);
    CHECK(parsed("memory>=7B").memory == 7);
    for (const Feature feature : all_features())
        CHECK(parsed(name(feature)).features == FeatureSet{feature});
}

TEST_CASE("a need that cannot be read is quoted, with the way to write it") {
    const std::pair<const char*, const char*> mistakes[] = {
        {"cuda", "cuda>=12.4"},          {"cuda>12", "cuda>=12.4"},
        {"cuda<=12.4", "cuda>=12.4"},    {"driver>=550.54", "CUDA version"},
        {"cuda>=12.", "cuda>=12.4"},     {"cuda>=-12", "cuda>=12.4"},
        {"cc>=86", "cc>=8.6"},           {"cc>=8.0 ipc", "cc>=8.6"},
        {"memory>=16", "with its unit"}, {"memory>=16G", "with its unit"},
        {"memory>=GiB", "16GiB"},        {"memory>=99999999999TiB", "16GiB"},
        {"pools", " memory_pools "},     {"ipc>=1", "one of these features"}};
    for (const auto& [item, advice] : mistakes) {
        const ParsedRequirements result = parse_requirements(std::string("graphs, ") + item);
        CHECK_FALSE(result);
        CHECK(result.requirements == Requirements{});
        CHECK_CONTAINS(result.error, ('"' + std::string(item) + '"').c_str());
        CHECK_CONTAINS(result.error, advice);
    }
}

TEST_CASE("any version and size survives being written and read") {
    std::mt19937 random(7);
    for (int round = 0; round < 500; ++round) {
        const int major = static_cast<int>(random() % 20);
        const int minor = static_cast<int>(random() % 20);
        const std::size_t quarters = random() % 1'000'000;
        const std::string version = std::to_string(major) + '.' + std::to_string(minor);
        const std::string size = std::to_string(quarters / 4) + '.' + std::to_string(quarters % 4 * 25);
        CHECK(parsed(std::string("cuda>=").append(version).append(",cc>=").append(version).append(",memory>=") + size +
                     "MiB") == Requirements{major * 1000 + minor * 10, {major, minor}, quarters << 18});
    }
}
