// NVML's readings against what CUDA says of the same device, on the simulator and on a GPU.
#include "tests/api/suite.hpp"

#include <latecu/nvml.hpp>
#include <latecu/requirements.hpp>

#include <algorithm>

namespace {

const test::Needs with_nvml{"NVML", [] { return static_cast<bool>(nvml::read(Device().info())); }};

constexpr std::size_t mebibyte = std::size_t{1} << 20;

} // namespace

TEST_SUITE_BEGIN("nvml");

GPU_TEST("readings are of the device that was asked for" * with_nvml) {
    const std::vector<nvml::Readings> all = nvml::read_all();
    for (const Device device : Device::all()) {
        const nvml::Readings now = nvml::read(device.info());
        CHECK(now.name == device.name());
        CHECK(std::any_of(all.begin(), all.end(), [&](const auto& each) { return each.uuid == device.uuid(); }));
        CHECK(now.total_memory >= device.total_memory());
        CHECK(now.free_memory.value() + now.used_memory.value() <= now.total_memory);
        CHECK(now.sm_clock <= now.max_sm_clock);
        CHECK(now.link_width <= now.max_link_width);
    }
    CHECK_CONTAINS(nvml::read(Uuid{{1, 2, 3}}).problem, "NVML cannot reach GPU-01020300-");
}

GPU_TEST("free memory follows an allocation, and so does the choice of a device" * with_nvml) {
    const DeviceInfo& device = gpu.device().info();
    const std::size_t before = nvml::free_memory(device).value();
    const Requirements nearly_all{.free_memory = before - 128 * mebibyte};
    CHECK(choose_device(nearly_all, {&device, 1}));

    const DeviceBuffer<std::byte> taken(gpu, 256 * mebibyte);
    CHECK(static_cast<double>(before - nvml::free_memory(device).value()) ==
          doctest::Approx(256 * mebibyte).epsilon(0.05));
    CHECK_CONTAINS(choose_device(nearly_all, {&device, 1}).summary, " of free memory, has ");
}

TEST_SUITE_END();
