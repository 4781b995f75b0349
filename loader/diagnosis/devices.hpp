// Reading the devices of an initialised driver, for the probe.
#pragma once

#include <latecu/capabilities.hpp>

#include <vector>

namespace latecu::detail {

/// Replaces `devices` with what the driver reports, creating no context. A function that the driver lacks leaves a
/// field blank, and a device count that cannot be true is error_invalid_value. On failure `devices` is empty.
sys::Result describe_devices(std::vector<DeviceInfo>& devices);

/// The features of a device whose other fields are filled in.
FeatureSet find_features(const DeviceInfo& device);

} // namespace latecu::detail
