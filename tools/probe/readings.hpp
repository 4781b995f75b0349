// Adds NVML's readings of a device to the report.
#pragma once

#include "report.hpp"

#include <latecu/capabilities.hpp>

namespace latecu::command {

/// The keys of a device's report that NVML fills in.
Json describe_readings(const DeviceInfo& device);

} // namespace latecu::command
