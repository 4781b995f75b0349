// Whether a working GPU will do for this program: for its requirements, and for the kernels that are built into it.
#pragma once

#include "loader/core/device_check.hpp"

#include <latecu/capabilities.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace latecu::detail {

struct Suitability {
    std::optional<int> first_suitable; ///< The lowest ordinal that passes every check.
    std::string reasons;               ///< A sentence for each device before that one.
};

/// Null checks are skipped.
Suitability check_devices(std::span<const DeviceInfo> devices, std::initializer_list<const DeviceCheck*> checks);

/// "Device 0: one reason; another."
std::string shortfall_sentence(int ordinal, std::span<const std::string> reasons);

} // namespace latecu::detail
