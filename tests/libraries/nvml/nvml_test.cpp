// latecu::nvml and the choice of a device by free memory, on the simulator. Each test has a process of its own.
#include "support/generated/nvml.hpp"
#include "support/host/host.hpp"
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

TEST_CASE("variables work as people type them") {
    if (!on_simulator({{"LATECU_SIM_NVML", " Temperature = 90 , 1 . LINK_WIDTH=4,\r\n"},
                       {"LATECU_NVML", ' ' + test::simulator_of("13.2") + " \r\n"}}))
        return;
    const nvml::Readings now = nvml::read(probe().devices()[1]);
    CHECK(now.temperature == 90);
    CHECK(now.link_width == 4);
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

TEST_CASE("a GPU that shares the host's memory, and has no reading, has the host's free memory") {
    if (!on_simulator({{"LATECU_SIM_NVML", "memory_of_others=-1"}}))
        return;
    constexpr std::size_t more_than_the_host = std::size_t{1} << 46;
    sim::set_device_attribute(1, sys::device_attribute_integrated, 1);
    sim::set_device_memory(1, more_than_the_host);
    const DeviceInfo& integrated = probe().devices()[1];
    CHECK_FALSE(nvml::read(integrated).free_memory);
    CHECK(nvml::free_memory(integrated).value() <= detail::host::memory().total);
    CHECK(choose_device({.free_memory = 1 << 20}).device == &integrated);
    const DeviceChoice too_much = choose_device({.free_memory = more_than_the_host});
    CHECK_CONTAINS(too_much.summary, "Device 1: needs 64.0 TiB of free memory, has ");
    CHECK_CONTAINS(too_much.summary, "is unknown (NVML does not tell it: ");

    // NVML's own reading comes first, and having no NVML is the same as having no reading.
    sim::set_readings(1, {.memory_of_others = gibibyte});
    CHECK(nvml::free_memory(integrated) == more_than_the_host - gibibyte);
    sim::set_nvml_failure(9);
    CHECK(choose_device({.free_memory = 1 << 20}).device == &integrated);
}

TEST_CASE("readings go on after the program has shut NVML down once too often") {
    if (!on_simulator())
        return;
    const DeviceInfo& device = probe().devices()[0];
    const auto shut_down = nvml::library().find<sys::nvml::Return()>("nvmlShutdown");
    REQUIRE(nvml::read(device));
    REQUIRE(shut_down() == 0);
    CHECK(nvml::read(device).temperature == 35);
    REQUIRE(shut_down() == 0);
    CHECK(nvml::read_all().size() == 3);
    REQUIRE(shut_down() == 0);
    CHECK(nvml::free_memory(device) == 16 * gibibyte);
}

TEST_CASE("each MIG instance follows its card, with its own memory") {
    if (!on_simulator({{"LATECU_NVML", test::fake("nvml-with-mig")}}))
        return;
    const std::vector<nvml::Readings> all = nvml::read_all();
    std::vector<std::size_t> free_bytes;
    free_bytes.reserve(all.size());
    for (const nvml::Readings& each : all)
        free_bytes.push_back(each.free_memory.value());
    REQUIRE(free_bytes == std::vector<std::size_t>{8000, 1000, 2000, 4000});
    CHECK_FALSE(all[0].mig_parent);
    CHECK_FALSE(all[3].mig_parent);
    for (const nvml::Readings& instance : {all[1], all[2]}) {
        CHECK(instance.mig_parent == all[0].uuid);
        CHECK(nvml::read(instance.uuid).free_memory == instance.free_memory);
    }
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
