// A common GPU of each architecture, as far as it differs from the default H100.
#include "emulator/sim/gpu_models.hpp"
#include "emulator/sim/readings.hpp"
#include "support/environment/variable.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

struct GpuModel {
    int major, minor;
    const char* name;
    int multiprocessors;
    int threads, blocks, shared_kib; ///< The most that a multiprocessor holds.
    int megahertz, memory_megahertz, bus_bits, l2_mib;
    int floats_per_double; ///< The ratio of their speeds.
    int watts;
    bool is_integrated = false;
};

// clang-format off
constexpr GpuModel models[] = {
    // name                    SMs  threads blocks KiB  MHz   memory bus   L2  f32/f64 W
    {7, 5, "Tesla T4",         40,  1024,   16,    64,  1590, 5001,  256,  4,  32,     70},
    {8, 0, "A100",             108, 2048,   32,    164, 1410, 1215,  5120, 40, 2,      400},
    {8, 6, "GeForce RTX 3090", 82,  1536,   16,    100, 1695, 9751,  384,  6,  64,     350},
    {8, 7, "Jetson AGX Orin",  16,  1536,   16,    164, 1300, 3200,  256,  4,  64,     60, true},
    {8, 9, "GeForce RTX 4090", 128, 1536,   24,    100, 2520, 10501, 384,  72, 64,     450},
    {9, 0, "H100",             132, 2048,   32,    228, 1980, 2619,  5120, 50, 2,      700}};
// clang-format on

struct ChosenGpu {
    const GpuModel* model = nullptr;
};

void set_attributes(std::map<int, int>& attributes, const GpuModel& model) {
    using namespace sys;
    const int reserved_kib = model.major >= 8 ? 1 : 0;
    attributes[device_attribute_compute_capability_major] = model.major;
    attributes[device_attribute_compute_capability_minor] = model.minor;
    attributes[device_attribute_multiprocessor_count] = model.multiprocessors;
    attributes[device_attribute_max_threads_per_multiprocessor] = model.threads;
    attributes[device_attribute_max_blocks_per_multiprocessor] = model.blocks;
    attributes[device_attribute_max_shared_memory_per_multiprocessor] = model.shared_kib << 10;
    attributes[device_attribute_max_shared_memory_per_block_optin] = (model.shared_kib - reserved_kib) << 10;
    attributes[device_attribute_reserved_shared_memory_per_block] = reserved_kib << 10;
    attributes[device_attribute_clock_rate] = 1000 * model.megahertz;
    attributes[device_attribute_memory_clock_rate] = 1000 * model.memory_megahertz;
    attributes[device_attribute_global_memory_bus_width] = model.bus_bits;
    attributes[device_attribute_l2_cache_size] = model.l2_mib << 20;
    attributes[device_attribute_single_to_double_precision_perf_ratio] = model.floats_per_double;
    attributes[device_attribute_integrated] = model.is_integrated;
    if (model.major < 9) {
        attributes[device_attribute_cluster_launch] = 0;
        attributes[device_attribute_mem_sync_domain_count] = 1;
        attributes[device_attribute_max_persisting_l2_cache_size] = (model.l2_mib << 20) / 4 * 3;
    }
    if (model.major < 8) {
        attributes[device_attribute_max_persisting_l2_cache_size] = 0;
        attributes[device_attribute_max_access_policy_window_size] = 0;
    }
}

void set_limits(sim::Readings& readings, const GpuModel& model) {
    readings.max_sm_clock = model.megahertz;
    readings.sm_clock = std::min(readings.sm_clock, readings.max_sm_clock);
    readings.memory_clock = readings.max_memory_clock = model.memory_megahertz;
    readings.max_milliwatts = std::int64_t{1000} * model.watts;
    readings.milliwatts = std::min(readings.milliwatts, readings.max_milliwatts);
}

} // namespace

void choose_gpu_model(std::string_view architecture) {
    for (const GpuModel& model : models) {
        const std::string digits = detail::text("{}{}", model.major, model.minor);
        for (const std::string& spelling : {digits, "sm_" + digits, detail::text("{}.{}", model.major, model.minor)})
            if (detail::is_word(architecture, spelling)) {
                singleton<ChosenGpu>().model = &model;
                return;
            }
    }
    refuse(sys::error_invalid_value, "sm_75, sm_80, sm_86, sm_87, sm_89 or sm_90 was expected");
}

void apply_gpu_model(Device& device) {
    const GpuModel* const model = singleton<ChosenGpu>().model;
    if (!model)
        return;
    device.name = std::string("latecu simulated ") + model->name;
    set_attributes(device.attributes, *model);
    set_limits(singleton<NvmlSettings>().readings[device.ordinal], *model);
}

} // namespace latecu::emulator
