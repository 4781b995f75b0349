// Device: a view of what the probe found out about one GPU.
#include <latecu/device.hpp>

#include "api/core/context_guard.hpp"

#include <latecu/probe.hpp>

namespace latecu {

using namespace detail;

const Report& detail::require_cuda() {
    if (this_thread.in_callback)
        refuse_in_callback();
    const Report& cuda = probe();
    if (!cuda)
        throw Error(cuda.code(), "probe", text("{}. {}", cuda.summary(), cuda.advice()));
    return cuda;
}

Device::Device(int ordinal) {
    const auto devices = require_cuda().devices();
    if (ordinal < 0 || std::cmp_greater_equal(ordinal, devices.size()))
        refuse("Device", text("there is no device {}; the ordinals run from 0 to {}", ordinal, devices.size() - 1),
               sys::error_invalid_device);
    info_ = &devices[ordinal];
}

Device Device::from_native(sys::Device device) {
    for (const DeviceInfo& info : require_cuda().devices())
        if (info.handle == device)
            return Device(info);
    refuse("from_native", text("no device has the handle {}", device), sys::error_invalid_device);
}

int Device::count() noexcept {
    const Report& cuda = probe();
    return cuda ? static_cast<int>(cuda.devices().size()) : 0;
}

std::vector<Device> Device::all() {
    std::vector<Device> devices;
    for (int ordinal = 0, end = count(); ordinal < end; ++ordinal)
        devices.emplace_back(ordinal);
    return devices;
}

int Device::attribute(sys::DeviceAttribute which) const {
    return ask<int, &Driver::DeviceGetAttribute>(which, native());
}

void Device::require(Feature feature) const {
    if (!supports(feature))
        refuse(latecu::name(feature), text("not available on device {}: {}", ordinal(), info_->why_not(feature)),
               sys::error_not_supported);
}

bool Device::can_access(Device peer) const {
    return ask<int, &Driver::DeviceCanAccessPeer>(native(), peer.native()) != 0;
}

} // namespace latecu
