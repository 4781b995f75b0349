// What a device can do with a kernel's thread-block clusters.
#include "api/core/context_guard.hpp"
#include "api/kernel/launch.hpp"

#include <algorithm>

namespace latecu {

using namespace detail;

namespace {

template <auto entry>
int ask_about_clusters(const KernelBase& kernel, const LaunchConfig& config) {
    const ContextGuard guard(kernel);
    kernel.context().device().require(Feature::cluster_launch);
    if (!check_shape(config))
        return 0;
    std::vector<sys::LaunchAttribute> attributes = attributes_of(config, kernel.context());
    // A launch can leave out a cluster of one block, but these questions must name one unless the kernel does.
    const auto is_shape = [](const auto& attribute) { return attribute.id == sys::launch_attribute_cluster_dimension; };
    if (std::none_of(attributes.begin(), attributes.end(), is_shape) &&
        kernel.attribute(sys::func_attribute_required_cluster_width) == 0)
        attributes.push_back({.id = sys::launch_attribute_cluster_dimension, .value = {.clusterDim = {1, 1, 1}}});

    const sys::LaunchConfig native = native_config(config, attributes);
    int answer = 0;
    if (const sys::Result result = try_call<entry>(&answer, kernel.native(), &native); result != sys::success)
        fail_launch(result, name_of<entry>(), kernel, config);
    return answer;
}

} // namespace

int KernelBase::max_cluster_size(const LaunchConfig& config) const {
    LaunchConfig unclustered = config;
    unclustered.cluster = unclustered.attributes.preferred_cluster = {};
    return ask_about_clusters<&Driver::OccupancyMaxPotentialClusterSize>(*this, unclustered);
}

int KernelBase::clusters_per_device(const LaunchConfig& config) const {
    return ask_about_clusters<&Driver::OccupancyMaxActiveClusters>(*this, config);
}

} // namespace latecu
