// Checks a launch's clusters and other attributes, and translates them for cuLaunchKernelEx.
#include "api/core/call.hpp"
#include "api/kernel/launch.hpp"

#include <climits>

namespace latecu::detail {
namespace {

using Attributes = std::vector<sys::LaunchAttribute>;

sys::LaunchAttributeValue& add(Attributes& attributes, sys::LaunchAttributeID id) {
    attributes.push_back({.id = id});
    return attributes.back().value;
}

/// Throws unless `whole` is made of clusters of the shape `part`.
void require_multiple(const Dim3& whole, const Dim3& part) {
    const auto divides = [](std::size_t a, std::size_t b) { return a != 0 && a <= INT_MAX && b % a == 0; };
    if (!divides(part.x, whole.x) || !divides(part.y, whole.y) || !divides(part.z, whole.z))
        refuse("launch", text("{} blocks cannot be divided into clusters of {}", dim_text(whole), dim_text(part)),
               sys::error_invalid_cluster_size);
}

template <class Native>
void assign(Native& native, const Dim3& checked) {
    native = {static_cast<unsigned>(checked.x), static_cast<unsigned>(checked.y), static_cast<unsigned>(checked.z)};
}

void add_clusters(Attributes& attributes, const LaunchConfig& config, Device device) {
    const LaunchAttributes& wanted = config.attributes;
    if (config.cluster != Dim3{} || wanted.preferred_cluster != Dim3{}) {
        device.require(Feature::cluster_launch);
        require_multiple(config.grid, config.cluster);
        assign(add(attributes, sys::launch_attribute_cluster_dimension).clusterDim, config.cluster);
    }
    if (wanted.preferred_cluster != Dim3{}) {
        require_version("launch", "preferred_cluster", 12080);
        require_multiple(config.grid, wanted.preferred_cluster);
        require_multiple(wanted.preferred_cluster, config.cluster);
        assign(add(attributes, sys::launch_attribute_preferred_cluster_dimension).preferredClusterDim,
               wanted.preferred_cluster);
    }
    if (wanted.cluster_scheduling != ClusterScheduling::automatic) {
        device.require(Feature::cluster_launch);
        add(attributes, sys::launch_attribute_cluster_scheduling_policy_preference).clusterSchedulingPolicyPreference =
            wanted.cluster_scheduling == ClusterScheduling::spread ? sys::cluster_scheduling_policy_spread
                                                                   : sys::cluster_scheduling_policy_load_balancing;
    }
}

void add_memory_hints(Attributes& attributes, const LaunchAttributes& wanted, Device device) {
    if (const std::optional<int> percent = wanted.shared_carveout) {
        require_version("launch", "shared_carveout", 12050);
        if (*percent < 0 || *percent > 100)
            refuse("launch", text("shared_carveout is {}, not 0 to 100", *percent));
        add(attributes, sys::launch_attribute_preferred_shared_memory_carveout).sharedMemCarveout = *percent;
    }
    if (const CacheWindow& window = wanted.cache_window; window.bytes != 0) {
        const std::size_t most = device.attribute(sys::device_attribute_max_access_policy_window_size);
        if (window.address == nullptr || window.bytes > most || !(window.hit_ratio >= 0 && window.hit_ratio <= 1))
            refuse("launch",
                   text("cache_window needs an address, a hit ratio from 0 to 1, and on this device at most {}",
                        size_text(most)));
        add(attributes, sys::launch_attribute_access_policy_window).accessPolicyWindow = {
            const_cast<void*>(window.address), window.bytes, window.hit_ratio, sys::access_property_persisting,
            sys::access_property_streaming};
    }
    if (wanted.remote_writes) {
        require_version("launch", "remote_writes", 12000);
        add(attributes, sys::launch_attribute_mem_sync_domain).memSyncDomain = sys::launch_mem_sync_domain_remote;
    }
}

void add_ordering(Attributes& attributes, const LaunchAttributes& wanted) {
    if (wanted.priority)
        add(attributes, sys::launch_attribute_priority).priority = *wanted.priority;
    if (wanted.overlap_previous)
        add(attributes, sys::launch_attribute_programmatic_stream_serialization)
            .programmaticStreamSerializationAllowed = 1;
    if (wanted.triggered)
        add(attributes, sys::launch_attribute_programmatic_event).programmaticEvent = {wanted.triggered.native(), 0, 0};
    if (wanted.started) {
        require_version("launch", "started", 12030);
        add(attributes, sys::launch_attribute_launch_completion_event).launchCompletionEvent = {wanted.started.native(),
                                                                                                0};
    }
}

} // namespace

Attributes attributes_of(const LaunchConfig& config, ContextRef context) {
    const Device device = context.device();
    Attributes attributes(config.attributes.native.begin(), config.attributes.native.end());
    if (config.cooperative) {
        device.require(Feature::cooperative_launch);
        add(attributes, sys::launch_attribute_cooperative).cooperative = 1;
    }
    add_clusters(attributes, config, device);
    if (has_attributes(config))
        device.require(Feature::launch_attributes);
    add_memory_hints(attributes, config.attributes, device);
    add_ordering(attributes, config.attributes);
    return attributes;
}

sys::LaunchConfig native_config(const LaunchConfig& config, std::span<sys::LaunchAttribute> attributes,
                                sys::Stream stream) noexcept {
    const auto u = [](std::size_t checked) { return static_cast<unsigned>(checked); };
    return {u(config.grid.x),  u(config.grid.y),       u(config.grid.z), u(config.block.x), u(config.block.y),
            u(config.block.z), u(config.shared_bytes), stream,           attributes.data(), u(attributes.size())};
}

} // namespace latecu::detail
