#pragma once

#include "report.hpp"

#include <latecu/capabilities.hpp>

namespace latecu::command {

/// The keys of a device's report that NVML fills in.
Json live_part(const DeviceInfo& device);

} // namespace latecu::command
