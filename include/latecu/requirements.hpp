// State what a program needs, and get the best device or the reason why each falls short. Nothing here throws.
#pragma once

#include <latecu/capabilities.hpp>
#include <latecu/driver.hpp>
#include <latecu/image.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace latecu {

/// The least that a program can work with. A field that is left out asks for nothing.
struct Requirements {
    int cuda_version = 0; ///< Of the driver: 12040 is CUDA 12.4.
    ComputeCapability compute_capability{};
    std::size_t memory = 0; ///< The device's total, in bytes, however much of it is in use.
    FeatureSet features{};

    /// In bytes, at the moment of choosing. NVML is loaded to ask, and a device of which it cannot tell falls short.
    std::size_t free_memory = 0;

    /// Ranks the devices by their free memory before all else. Those of which NVML cannot tell come last.
    bool most_free_memory = false;
    /// Kernels that must run on the device and its driver. The bytes must outlive the call.
    std::optional<Image> image{};

    friend bool operator==(const Requirements&, const Requirements&) = default;
};

/// `configure_driver`, for a program that has no use for a GPU that lacks something. Where no GPU meets the needs, a
/// program that links latecu::cpu gets the CPU device, which is not held to them, and any other gets the status
/// `unsuitable_gpu` from `probe()`. The needs are copied. Also false if memory runs out.
bool configure_driver(const DriverOptions& options, const Requirements& needs) noexcept;

/// Why one device will not do.
struct Shortfall {
    int ordinal = 0;
    std::vector<std::string> reasons; ///< One for each need that it misses.
};

/// The outcome of `choose_device`.
struct DeviceChoice {
    const DeviceInfo* device = nullptr; ///< The best of those that meet every need, if any does.
    std::vector<Shortfall> shortfalls;  ///< The devices that do not.
    std::string summary;                ///< One line: the device chosen, or why there is none.

    explicit operator bool() const noexcept { return device != nullptr; }
};

/// Probes, then picks among the devices that meet the needs the one with the most multiprocessors; ties go to the
/// newer architecture, then to more memory, then to the lower ordinal. The device stays valid until exit.
DeviceChoice choose_device(const Requirements& needs = {});

/// The same among some of the probe's devices, say those that are not yet busy. The result points into `devices`.
DeviceChoice choose_device(const Requirements& needs, std::span<const DeviceInfo> devices);

/// The outcome of `parse_requirements`.
struct ParsedRequirements {
    Requirements requirements;
    std::string error; ///< Names the item that is wrong, and how to write it. Empty on success.

    explicit operator bool() const noexcept { return error.empty(); }
};

/// Reads needs such as "cuda>=12.4, cc>=8.0, memory>=16GiB, memory_pools", separated by commas or lines.
ParsedRequirements parse_requirements(std::string_view text);

} // namespace latecu
