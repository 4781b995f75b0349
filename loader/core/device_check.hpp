// One thing that a program asks of a GPU. The core only keeps these; loader/diagnosis/suitability.hpp applies them.
#pragma once

#include <string>
#include <vector>

namespace latecu {
struct DeviceInfo;
}

namespace latecu::detail {

/// It is an interface so that a program links only the checks that it uses: the check of free memory, for one, brings
/// in the search for NVML.
class DeviceCheck {
public:
    virtual ~DeviceCheck() = default;

    /// A clause for each way in which the device falls short.
    virtual std::vector<std::string> shortfalls(const DeviceInfo& device) const = 0;
};

} // namespace latecu::detail
