// The parts of a launch that a graph's kernel node and the cluster queries need too.
#pragma once

#include <latecu/kernel.hpp>
#include <latecu/launch.hpp>

#include <string>
#include <vector>

namespace latecu::detail {

/// "8 x 8 x 1".
std::string dim_text(const Dim3& size);

/// Throws for a shape that no device takes. Returns whether there is anything to launch.
bool check_shape(const LaunchConfig& config);

/// Throws the Error for a launch that the driver refused. The kernel's context must be current.
[[noreturn]] void fail_launch(sys::Result result, const char* function, const KernelBase& kernel,
                              const LaunchConfig& config);

/// Whether a launch asks for more than the functions from before CUDA 11.8 can express.
inline bool has_attributes(const LaunchConfig& config) noexcept {
    const LaunchAttributes& wanted = config.attributes;
    return config.cluster != Dim3{} || wanted.priority || wanted.cluster_scheduling != ClusterScheduling::automatic ||
           wanted.preferred_cluster != Dim3{} || wanted.shared_carveout || wanted.cache_window.bytes != 0 ||
           wanted.remote_writes || wanted.overlap_previous || wanted.triggered || wanted.started ||
           !wanted.native.empty();
}

/// All but a launch's shape, `cooperative` included. Throws for what is invalid, or beyond the driver or the device.
std::vector<sys::LaunchAttribute> attributes_of(const LaunchConfig& config, ContextRef context);

/// The driver's form of a launch that has passed check_shape(). It points into `attributes`.
sys::LaunchConfig native_config(const LaunchConfig& config, std::span<sys::LaunchAttribute> attributes = {},
                                sys::Stream stream = nullptr) noexcept;

} // namespace latecu::detail
