// latecu::nvml and the choice of a device by free memory, on the simulator. Each test has a process of its own.
#include "tests/libraries/fakes.hpp"

#include <latecu/latecu.hpp>
#include <latecu/nvml.hpp>
#include <latecu/requirements.hpp>
#include <latecu/sim.hpp>

using namespace latecu;

namespace {

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

bool on_simulator(test::Environment more = {}, const std::string& cuda_version = "13.2") {
    more.insert({{"LATECU_DRIVER", test::simulator_of(cuda_version)}, {"LATECU_SIM_DEVICES", "3"}});
    return test::isolated(more);
}

void check_every_reading() {
    sim::set_readings(
        0, {3 * gibibyte, 97, 41, 83, 250'500, 300'000, 1200, 1900, 2000, 2600, 0x64, 3, 5, 8, 16, 0, 12, 1, 1});
    const nvml::Readings now = nvml::read(probe().devices()[0]);
    REQUIRE(now);
    CHECK(now.name == "latecu simulated GPU");
    CHECK(now.total_memory == 16 * gibibyte);
    CHECK(now.free_memory == 13 * gibibyte);
    CHECK(now.used_memory == 3 * gibibyte);
    CHECK(std::vector{now.utilization, now.memory_utilization, now.temperature, now.sm_clock, now.max_sm_clock,
                      now.memory_clock, now.max_memory_clock, now.link_generation, now.max_link_generation,
                      now.link_width, now.max_link_width} ==
          std::vector<std::optional<int>>{97, 41, 83, 1200, 1900, 2000, 2600, 3, 5, 8, 16});
    CHECK(now.power == 250.5);
    CHECK(now.power_limit == 300);
    CHECK(now.throttling == std::vector{nvml::Throttle::power_limit, nvml::Throttle::thermal});
    CHECK(now.ecc_enabled == false);
    CHECK(now.corrected_errors == 12);
    CHECK(now.uncorrected_errors == 1);
    CHECK(now.mig_enabled == true);
    CHECK(now.processes == std::vector<nvml::Process>{{1, "another process", 3 * gibibyte}});
    CHECK(sim::primary_context_holds(0) == 0);
}

/// What holds whenever NVML has nothing to say.
void check_no_readings(const char* reason) {
    const nvml::Readings now = nvml::read(probe().devices()[0]);
    CHECK_FALSE(now);
    CHECK_CONTAINS(now.problem, reason);
    CHECK_FALSE(now.free_memory);
    CHECK(nvml::read_all().empty());
    const DeviceChoice choice = choose_device({.free_memory = 1});
    CHECK_FALSE(choice);
    CHECK_CONTAINS(choice.summary, reason);
    CHECK(choose_device({.most_free_memory = true}).device == choose_device().device);
}

const test::Needs nvidia_stub{"NVIDIA's link stub in LATECU_NVIDIA_DIR",
                              [] { return !std::string_view(NVML_STUB).empty(); }};

} // namespace

TEST_CASE("every reading arrives, with no context") {
    if (on_simulator())
        check_every_reading();
}

TEST_CASE("and from the older functions that CUDA 11.4 has") {
    if (on_simulator({}, "11.4"))
        check_every_reading();
}

TEST_CASE("a reading that the GPU does not support is empty, and the rest remain") {
    if (!on_simulator({{"LATECU_SIM_NVML", "temperature=-1,throttle_reasons=-1,mig_enabled=-1,2.sm_clock=7"}}))
        return;
    const nvml::Readings now = nvml::read(probe().devices()[2]);
    CHECK_FALSE(now.temperature);
    CHECK_FALSE(now.throttling);
    CHECK_FALSE(now.mig_enabled);
    CHECK(now.sm_clock == 7);
}

TEST_CASE("all GPUs are read without starting CUDA, and matched by UUID although their order differs") {
    if (!on_simulator({{"LATECU_SIM_NVML", "0.temperature=10,1.temperature=11,2.temperature=12"}}))
        return;
    const std::vector<nvml::Readings> all = nvml::read_all();
    CHECK(sim::call_count("cuInit") == 0);
    REQUIRE(all.size() == 3);
    CHECK(all[0].uuid == probe().devices()[2].uuid);
    for (const DeviceInfo& device : probe().devices())
        CHECK(nvml::read(device).temperature == 10 + device.ordinal);
}

TEST_CASE("a device is chosen by its free memory") {
    if (!on_simulator())
        return;
    sim::set_readings(0, {.memory_of_others = 15 * gibibyte});
    sim::set_readings(1, {.memory_of_others = 6 * gibibyte});
    sim::set_readings(2, {.memory_of_others = 2 * gibibyte});
    CHECK(choose_device().device->ordinal == 0);
    CHECK(choose_device({.free_memory = 10 * gibibyte}).device->ordinal == 1);
    CHECK(choose_device({.most_free_memory = true}).device->ordinal == 2);
    CHECK_CONTAINS(choose_device({.free_memory = 15 * gibibyte}).summary,
                   "Device 0: needs 15.0 GiB of free memory, has 1.0 GiB.");
    CHECK(parse_requirements("Free-Memory >= 2GiB, free>=1GiB, most_free_memory").requirements ==
          Requirements{.free_memory = 2 * gibibyte, .most_free_memory = true});
    CHECK_CONTAINS(parse_requirements("free_memory>=2").error, "as in free_memory>=16GiB");

    CHECK_ERROR("memory", DeviceBuffer<std::byte>(Context(), 2 * gibibyte));
    CHECK_ERROR("all of it", sim::set_readings(0, {.memory_of_others = 17 * gibibyte}));
}

TEST_CASE("with no NVML the answer says so") {
    if (on_simulator({{"LATECU_NVML", test::fake("missing")}}))
        check_no_readings("Could not load NVML");
}

TEST_CASE("an NVML that does not start is tried again") {
    if (!on_simulator({{"LATECU_SIM_NVML", "failure=18"}}))
        return;
    check_no_readings("NVML did not start: a simulated failure (18)");
    sim::set_nvml_failure(0);
    CHECK(nvml::read(probe().devices()[0]));
}

TEST_CASE("NVIDIA's stub is known outside its folder, and gets no call to print a warning from" * nvidia_stub) {
    const test::TempDir folder;
    if (on_simulator({{"LATECU_NVML", folder.write("libnvidia-ml.so.1", test::read_file(NVML_STUB))}}))
        check_no_readings("is a stub, which is only for linking");
}
