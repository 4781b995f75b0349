#include "loader/diagnosis/devices.hpp"

#include <latecu/driver.hpp>

#include <algorithm>
#include <array>
#include <cstring>

namespace latecu::detail {
namespace {

/// Far beyond any machine, yet small enough that asking about every pair of devices ends.
constexpr int most_devices = 1024;

bool failed(sys::Result result) {
    return result != sys::success && result != sys::error_not_supported;
}

/// The text that `get` writes, which a driver may leave unwritten or unterminated.
std::string read_text(sys::Result (*get)(char*, int, sys::Device), sys::Device device) {
    std::array<char, 257> buffer{};
    if (get(buffer.data(), static_cast<int>(buffer.size() - 1), device) != sys::success)
        return {};
    buffer.back() = '\0';
    return buffer.data();
}

Uuid read_uuid(sys::Device device) {
    // Only the second variant tells the MIG instances of one card apart.
    const auto get = driver().has(&Driver::DeviceGetUuid_v2) ? driver().DeviceGetUuid_v2 : driver().DeviceGetUuid;
    Uuid uuid;
    if (sys::Uuid native{}; get(&native, device) == sys::success)
        std::memcpy(uuid.bytes.data(), native.bytes, uuid.bytes.size());
    return uuid;
}

int read_count(const DeviceInfo& device, sys::DeviceAttribute attribute) {
    return std::max(device.attribute(attribute).value_or(0), 0);
}

sys::Result read_identity(DeviceInfo& device) {
    device.handle = device.ordinal;
    if (const sys::Result result = driver().DeviceGet(&device.handle, device.ordinal); failed(result))
        return result;
    if (const sys::Result result = driver().DeviceTotalMem_v2(&device.total_memory, device.handle); failed(result))
        return result;
    device.name = read_text(driver().DeviceGetName, device.handle);
    device.pci_bus_id = read_text(driver().DeviceGetPCIBusId, device.handle);
    device.uuid = read_uuid(device.handle);
    device.compute_capability = {read_count(device, sys::device_attribute_compute_capability_major),
                                 read_count(device, sys::device_attribute_compute_capability_minor)};
    device.multiprocessors = read_count(device, sys::device_attribute_multiprocessor_count);
    return sys::success;
}

bool can_access(const DeviceInfo& device, const DeviceInfo& peer) {
    int answer = 0;
    return driver().DeviceCanAccessPeer(&answer, device.handle, peer.handle) == sys::success && answer > 0;
}

} // namespace

sys::Result describe_devices(std::vector<DeviceInfo>& devices) {
    devices.clear();
    int count = -1;
    if (const sys::Result result = driver().DeviceGetCount(&count); result != sys::success)
        return result;
    if (count < 0 || count > most_devices)
        return sys::error_invalid_value;

    std::vector<DeviceInfo> found(count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        found[ordinal].ordinal = ordinal;
        if (const sys::Result result = read_identity(found[ordinal]); result != sys::success)
            return result;
    }
    for (DeviceInfo& device : found) {
        for (const DeviceInfo& other : found)
            if (&other != &device && can_access(device, other))
                device.peers.push_back(other.ordinal);
        device.features = find_features(device);
    }
    devices.swap(found);
    return sys::success;
}

} // namespace latecu::detail
