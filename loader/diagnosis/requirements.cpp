#include <latecu/requirements.hpp>

#include "support/text.hpp"

#include <latecu/driver.hpp>
#include <latecu/probe.hpp>

#include <tuple>

namespace latecu {
namespace {

using detail::size_text;
using detail::text;
using detail::version_text;

std::string memory_reason(std::size_t needed, std::size_t total) {
    // A card sold as 16 GB has slightly less, and "needs 16.0 GiB, has 16.0 GiB" would explain nothing.
    if (size_text(needed) == size_text(total))
        return text("needs {} bytes of memory, has {}", needed, total);
    return text("needs {} of memory, has {}", size_text(needed), size_text(total));
}

std::vector<std::string> reasons_against(const DeviceInfo& device, const Requirements& needs) {
    std::vector<std::string> reasons;
    if (driver().version() < needs.cuda_version)
        reasons.push_back(text("needs a driver for CUDA {}, has one for CUDA {}", version_text(needs.cuda_version),
                               version_text(driver().version())));
    if (device.compute_capability < needs.compute_capability)
        reasons.push_back(text("needs compute capability {}, has {}", to_string(needs.compute_capability),
                               to_string(device.compute_capability)));
    if (device.total_memory < needs.memory)
        reasons.push_back(memory_reason(needs.memory, device.total_memory));
    for (const Feature feature : all_features())
        if (needs.features.contains(feature) && !device.supports(feature))
            reasons.push_back(device.why_not(feature));
    if (device.attribute(sys::device_attribute_compute_mode) == sys::computemode_prohibited)
        reasons.emplace_back("its compute mode is \"prohibited\" (see nvidia-smi --compute-mode)");
    return reasons;
}

/// Size comes before age: a small card of the newest architecture is slower than a large one of the last.
auto rank(const DeviceInfo& device) {
    return std::tuple(device.multiprocessors, device.compute_capability, device.total_memory, -device.ordinal);
}

std::string summarise(const DeviceChoice& choice) {
    if (choice)
        return text("Device {} meets the requirements.", choice.device->ordinal);
    std::string summary = "No device meets the requirements.";
    for (const Shortfall& shortfall : choice.shortfalls) {
        summary += text(" Device {}: ", shortfall.ordinal);
        for (const std::string& reason : shortfall.reasons)
            summary.append(reason).append(&reason == &shortfall.reasons.back() ? "." : "; ");
    }
    return summary;
}

} // namespace

DeviceChoice choose_device(const Requirements& needs) {
    const Report& report = probe();
    if (!report)
        return {.summary = report.summary()};
    return choose_device(needs, report.devices());
}

DeviceChoice choose_device(const Requirements& needs, std::span<const DeviceInfo> devices) {
    DeviceChoice choice;
    for (const DeviceInfo& device : devices) {
        if (auto reasons = reasons_against(device, needs); !reasons.empty())
            choice.shortfalls.push_back({device.ordinal, std::move(reasons)});
        else if (!choice || rank(device) > rank(*choice.device))
            choice.device = &device;
    }
    choice.summary = summarise(choice);
    return choice;
}

} // namespace latecu
