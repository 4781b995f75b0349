// What choosing a device needs of NVML. libraries/nvml/session.cpp supplies it.
#pragma once

#include <latecu/capabilities.hpp>

namespace latecu::detail {

struct FreeMemory {
    std::optional<std::size_t> bytes;
    std::string why_not; ///< A sentence without its full stop; empty if there are `bytes`.
};

/// Asks now, and creates no context.
FreeMemory free_memory_of(const DeviceInfo& device);

} // namespace latecu::detail
