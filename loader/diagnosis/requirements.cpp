// Holds devices to a program's requirements, for choose_device and for configure_driver.
#include <latecu/requirements.hpp>

#include "loader/core/table.hpp"
#include "loader/diagnosis/free_memory.hpp"
#include "loader/diagnosis/suitability.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>
#include <latecu/image_info.hpp>
#include <latecu/probe.hpp>

#include <new>
#include <tuple>
#include <utility>

namespace latecu {
namespace {

using detail::FreeMemory;
using detail::size_text;
using detail::text;
using detail::version_text;

std::string why_not_run(ImageInfo info, const DeviceInfo& device) {
    if (info && driver().is_cpu()) {
        std::erase_if(info.entries, [](const ImageEntry& entry) { return entry.kind != CodeKind::ptx; });
        if (!info.runs_on(device.compute_capability))
            return text("the CPU runs only PTX for sm_90 or older, and the image is {}", info.summary);
    }
    return info.why_not(device.compute_capability, driver().version());
}

std::string memory_reason(const char* what, std::size_t needed, std::size_t total) {
    // A card sold as 16 GB has slightly less, and "needs 16.0 GiB, has 16.0 GiB" would explain nothing.
    if (size_text(needed) == size_text(total))
        return text("needs {} bytes of {}, has {}", needed, what, total);
    return text("needs {} of {}, has {}", size_text(needed), what, size_text(total));
}

/// A copy of a program's requirements that does not need the bytes of their image.
class RequirementsCheck final : public detail::DeviceCheck {
public:
    explicit RequirementsCheck(const Requirements& needs) : needs_(needs) {
        if (const std::optional<Image> image = std::exchange(needs_.image, std::nullopt))
            image_ = inspect_image(*image);
    }

    std::vector<std::string> shortfalls(const DeviceInfo& device) const override {
        return shortfalls(device, needs_.free_memory != 0 ? detail::free_memory_of(device) : FreeMemory());
    }

    std::vector<std::string> shortfalls(const DeviceInfo& device, const FreeMemory& free) const;

private:
    Requirements needs_;
    std::optional<ImageInfo> image_;
};

std::vector<std::string> RequirementsCheck::shortfalls(const DeviceInfo& device, const FreeMemory& free) const {
    std::vector<std::string> reasons;
    if (driver().version() < needs_.cuda_version)
        reasons.push_back(text("needs a driver for CUDA {}, has one for CUDA {}", version_text(needs_.cuda_version),
                               version_text(driver().version())));
    if (device.compute_capability < needs_.compute_capability)
        reasons.push_back(text("needs compute capability {}, has {}", to_string(needs_.compute_capability),
                               to_string(device.compute_capability)));
    if (device.total_memory < needs_.memory)
        reasons.push_back(memory_reason("memory", needs_.memory, device.total_memory));
    if (needs_.free_memory != 0 && !free.bytes)
        reasons.push_back(text("needs {} of free memory, and how much is free is unknown ({})",
                               size_text(needs_.free_memory), free.why_not));
    else if (free.bytes.value_or(0) < needs_.free_memory)
        reasons.push_back(memory_reason("free memory", needs_.free_memory, *free.bytes));
    for (const Feature feature : all_features())
        if (needs_.features.contains(feature) && !device.supports(feature))
            reasons.push_back(device.why_not(feature));
    if (std::string reason = image_ ? why_not_run(*image_, device) : ""; !reason.empty())
        reasons.push_back(std::move(reason));
    if (device.attribute(sys::device_attribute_compute_mode) == sys::computemode_prohibited)
        reasons.emplace_back("its compute mode is \"prohibited\" (see nvidia-smi --compute-mode)");
    return reasons;
}

/// Multiprocessors count before the architecture: a small card of the newest architecture is slower than a large one of
/// the last.
auto rank_of(const DeviceInfo& device, std::optional<std::size_t> free_memory) {
    return std::tuple(free_memory, device.multiprocessors, device.compute_capability, device.total_memory,
                      -device.ordinal);
}

std::string summarise(const DeviceChoice& choice) {
    if (choice)
        return text("Device {} meets the requirements.", choice.device->ordinal);
    std::string summary = "No device meets the requirements.";
    for (const Shortfall& shortfall : choice.shortfalls)
        summary.append(" ").append(detail::shortfall_sentence(shortfall.ordinal, shortfall.reasons));
    return summary;
}

} // namespace

bool configure_driver(const DriverOptions& options, const Requirements& needs) noexcept try {
    const RequirementsCheck* const check = new RequirementsCheck(needs);
    const bool is_accepted = detail::configure(options, check);
    if (!is_accepted)
        delete check;
    return is_accepted;
} catch (const std::bad_alloc&) {
    return false;
}

DeviceChoice choose_device(const Requirements& needs) {
    const Report& report = probe();
    if (!report)
        return {.summary = report.summary()};
    return choose_device(needs, report.devices());
}

DeviceChoice choose_device(const Requirements& needs, std::span<const DeviceInfo> devices) {
    const RequirementsCheck check(needs);
    DeviceChoice choice;
    decltype(rank_of({}, {})) best;
    for (const DeviceInfo& device : devices) {
        const FreeMemory free =
            needs.free_memory != 0 || needs.most_free_memory ? detail::free_memory_of(device) : FreeMemory();
        const auto rank = rank_of(device, needs.most_free_memory ? free.bytes : std::nullopt);
        if (auto reasons = check.shortfalls(device, free); !reasons.empty()) {
            choice.shortfalls.push_back({device.ordinal, std::move(reasons)});
        } else if (!choice || rank > best) {
            choice.device = &device;
            best = rank;
        }
    }
    choice.summary = summarise(choice);
    return choice;
}

} // namespace latecu
