// What each feature asks of the driver and of the device. One table answers both "whether" and "why not".
#include "loader/core/find_driver.hpp"
#include "loader/diagnosis/devices.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>

#include <array>

namespace latecu {
namespace {

bool is_attribute_set(const DeviceInfo& device, sys::DeviceAttribute attribute) {
    return device.attribute(attribute).value_or(0) > 0;
}

template <sys::DeviceAttribute attribute>
bool has_attribute(const DeviceInfo& device) {
    return is_attribute_set(device, attribute);
}

bool any_device(const DeviceInfo& /*device*/) {
    return true;
}

bool shares_handles(const DeviceInfo& device) {
    // The attribute came with CUDA 12. Before that, every discrete card with unified addressing could.
    if (const auto answer = device.attribute(sys::device_attribute_ipc_event_supported))
        return *answer > 0;
    return is_attribute_set(device, sys::device_attribute_unified_addressing) &&
           !is_attribute_set(device, sys::device_attribute_integrated);
}

bool runs_memory_operations(const DeviceInfo& device) {
    return driver().version() >= 12000 || is_attribute_set(device, sys::device_attribute_can_use_stream_mem_ops_v1);
}

bool has_peer(const DeviceInfo& device) {
    return !device.peers.empty();
}

bool can_be_split(const DeviceInfo& device) {
    return device.compute_capability.major >= 6;
}

bool exports_virtual_memory(const DeviceInfo& device) {
    return is_attribute_set(device, sys::device_attribute_virtual_memory_management_supported) &&
           (is_attribute_set(device, sys::device_attribute_handle_type_posix_file_descriptor_supported) ||
            is_attribute_set(device, sys::device_attribute_handle_type_win32_handle_supported));
}

struct FeatureRule {
    Feature feature;
    const char* name;
    int cuda_version;
    const char* function; ///< The export that stands for the feature: drivers gain a feature's functions together.
    bool (*is_supported_by)(const DeviceInfo&);
    const char* device_requirement; ///< Completes "NAME needs ...".
};

constexpr FeatureRule rules[] = {
    {Feature::memory_pools, "memory_pools", 11020, "cuMemAllocAsync",
     has_attribute<sys::device_attribute_memory_pools_supported>, "a device with stream-ordered allocation"},
    {Feature::virtual_memory, "virtual_memory", 10020, "cuMemAddressReserve",
     has_attribute<sys::device_attribute_virtual_memory_management_supported>,
     "a device with virtual memory management"},
    {Feature::cooperative_launch, "cooperative_launch", 9000, "cuLaunchCooperativeKernel",
     has_attribute<sys::device_attribute_cooperative_launch>,
     "a device with grid-wide synchronisation (compute capability 6.0)"},
    {Feature::cluster_launch, "cluster_launch", 11080, "cuLaunchKernelEx",
     has_attribute<sys::device_attribute_cluster_launch>,
     "a device with thread-block clusters (compute capability 9.0)"},
    {Feature::managed_memory, "managed_memory", 6000, "cuMemAllocManaged",
     has_attribute<sys::device_attribute_managed_memory>, "a device with unified memory"},
    {Feature::ipc, "ipc", 4010, "cuIpcGetMemHandle", shares_handles, "a device that shares handles between processes"},
    {Feature::stream_memory_operations, "stream_memory_operations", 8000, "cuStreamWriteValue32",
     runs_memory_operations, "a driver for CUDA 12.0, or the kernel module's option NVreg_EnableStreamMemOPs=1"},
    {Feature::peer_access, "peer_access", 4000, "cuCtxEnablePeerAccess", has_peer,
     "a second device that this one can address"},
    {Feature::graphs, "graphs", 11040, "cuGraphInstantiateWithFlags", any_device, ""},
    {Feature::libraries, "libraries", 12000, "cuLibraryLoadData", any_device, ""},
    {Feature::green_contexts, "green_contexts", 12040, "cuGreenCtxCreate", can_be_split,
     "a device that can be partitioned (compute capability 6.0)"},
    {Feature::external_memory, "external_memory", 10000, "cuImportExternalMemory", any_device, ""},
    {Feature::external_semaphores, "external_semaphores", 10000, "cuImportExternalSemaphore", any_device, ""},
    {Feature::timeline_semaphores, "timeline_semaphores", 11020, "cuImportExternalSemaphore",
     has_attribute<sys::device_attribute_timeline_semaphore_interop_supported>, "a device that imports them"},
    {Feature::launch_attributes, "launch_attributes", 11080, "cuLaunchKernelEx", any_device, ""},
    {Feature::shareable_virtual_memory, "shareable_virtual_memory", 10020, "cuMemExportToShareableHandle",
     exports_virtual_memory, "a device that exports memory as a file descriptor or handle"},
};

constexpr auto features = [] {
    std::array<Feature, std::size(rules)> list{};
    for (std::size_t i = 0; i < list.size(); ++i)
        list[i] = rules[i].feature;
    return list;
}();

/// The emulator has these features' functions, which give 801, and no attribute by which it could deny them.
bool is_unmodelled(Feature feature) {
    const bool has_no_attribute = feature == Feature::green_contexts || feature == Feature::external_memory ||
                                  feature == Feature::external_semaphores ||
                                  (feature == Feature::ipc && driver().version() < 12000);
    return has_no_attribute && detail::emulated_driver() != nullptr;
}

const FeatureRule* rule_for(Feature feature) {
    for (const FeatureRule& rule : rules)
        if (rule.feature == feature)
            return &rule;
    return nullptr;
}

} // namespace

std::span<const Feature> all_features() noexcept {
    return features;
}

const char* name(Feature feature) noexcept {
    const FeatureRule* rule = rule_for(feature);
    return rule ? rule->name : "unknown";
}

FeatureSet detail::find_features(const DeviceInfo& device) {
    FeatureSet found;
    for (const FeatureRule& rule : rules)
        if (driver().version() >= rule.cuda_version && driver().has(rule.function) && rule.is_supported_by(device) &&
            !is_unmodelled(rule.feature))
            found.insert(rule.feature);
    return found;
}

std::string DeviceInfo::why_not(Feature feature) const {
    const FeatureRule* rule = rule_for(feature);
    if (!rule)
        return "there is no such feature";
    if (supports(feature))
        return {};
    if (driver().version() < rule->cuda_version)
        return detail::text("{} needs a driver for CUDA {}, and this one is for CUDA {}", rule->name,
                            detail::version_text(rule->cuda_version), detail::version_text(driver().version()));
    if (!driver().has(rule->function))
        return detail::text("{} needs {}, which this driver lacks", rule->name, rule->function);
    if (!rule->is_supported_by(*this))
        return detail::text("{} needs {}", rule->name, rule->device_requirement);
    if (is_unmodelled(feature))
        return detail::text("{} needs a real GPU, not {}", rule->name, detail::emulated_driver());
    return detail::text("{} was not there when this device was probed", rule->name);
}

} // namespace latecu
