// Checks that a GPU can run at least one of the kernel images that are built into the program.
#pragma once

#include "loader/core/device_check.hpp"

#include <latecu/image_info.hpp>

namespace latecu::detail {

class BuiltInKernelsCheck final : public DeviceCheck {
public:
    /// Notes what the images that are registered now hold, and does not need them afterwards.
    BuiltInKernelsCheck();

    /// Whether there are no images, so that any GPU passes.
    bool empty() const noexcept { return images_.empty(); }

    std::vector<std::string> shortfalls(const DeviceInfo& device) const override;

private:
    std::vector<ImageInfo> images_;
};

} // namespace latecu::detail
