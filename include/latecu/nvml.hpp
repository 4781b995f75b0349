// Live readings of each GPU, from NVML. Link latecu::nvml. Nothing here creates a context or starts CUDA, and only
// std::bad_alloc is thrown. It is all safe from any thread.
#pragma once

#include <latecu/capabilities.hpp>
#include <latecu/late_library.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace latecu::nvml {

/// Why a GPU's clocks are lower than they could be.
enum class Throttle {
    idle,              ///< It has nothing to do.
    clock_setting,     ///< Someone has set its clocks.
    power_limit,       ///< It would draw more than its limit.
    hardware_slowdown, ///< The board has cut its clocks by half or more, for heat or power.
    sync_boost,        ///< It keeps step with a slower GPU.
    thermal,           ///< It is too hot.
    power_brake,       ///< The power supply has asked it to slow down.
    display,           ///< A display's clock holds it back.
};

/// The enumerator's spelling: "power_limit".
const char* name(Throttle reason) noexcept;

/// A process that has a context on the GPU.
struct Process {
    unsigned id = 0;                   ///< As the host counts them, which a container may not.
    std::string name;                  ///< Empty if it cannot be seen.
    std::optional<std::size_t> memory; ///< In bytes. Windows does not tell.

    friend bool operator==(const Process&, const Process&) = default;
};

/// A GPU at one moment. A reading that it does not support, or that this user may not take, is empty.
struct Readings {
    std::string problem; ///< Why there are no readings at all; empty if NVML knows the GPU.

    std::string name;
    Uuid uuid;

    // In bytes. The total includes what the driver reserves, which is neither free nor used.
    std::optional<std::size_t> total_memory, free_memory, used_memory;

    // The percentage of the last second or less in which a kernel ran, and in which memory was read or written.
    std::optional<int> utilization, memory_utilization;

    std::optional<int> temperature;           ///< In degrees Celsius.
    std::optional<double> power, power_limit; ///< In watts.

    // In MHz.
    std::optional<int> sm_clock, max_sm_clock, memory_clock, max_memory_clock;
    std::optional<std::vector<Throttle>> throttling;

    // The PCIe link as it is, and the best that this GPU can have in this system. An idle GPU lowers its generation.
    std::optional<int> link_generation, max_link_generation, link_width, max_link_width;

    std::optional<bool> ecc_enabled;
    std::optional<std::uint64_t> corrected_errors, uncorrected_errors; ///< Since the driver was loaded.

    std::optional<bool> mig_enabled;
    std::optional<std::vector<Process>> processes;
    std::optional<Uuid> mig_parent; ///< For a MIG instance, the GPU that it is part of.

    explicit operator bool() const noexcept { return problem.empty(); }
};

/// Searches for NVML, once. Its absence is a result to ask about. With the simulator as the driver, it is simulated.
const LateLibrary& library();

/// Reads the GPU with this UUID. Of a MIG instance, the memory and processes are its own and the rest its card's.
Readings read(const Uuid& uuid);

/// Reads one of the probe's devices. It is matched by UUID, since NVML counts GPUs in an order of its own.
inline Readings read(const DeviceInfo& device) {
    return read(device.uuid);
}

/// Reads every GPU of the machine, in NVML's order, including those that CUDA_VISIBLE_DEVICES hides. Each is followed
/// by its MIG instances, if it has any. None without NVML.
std::vector<Readings> read_all();

/// That one reading, for a fraction of the cost of all. For a GPU that shares the host's memory, where NVML has no
/// reading, it is the host's available memory.
std::optional<std::size_t> free_memory(const DeviceInfo& device);

} // namespace latecu::nvml
