// The controls that configure the simulated devices.
#include "emulator/driver/device/devices.hpp"
#include "emulator/sim/gpu_models.hpp"
#include "emulator/sim/simulator.hpp"

#include <algorithm>

namespace latecu::emulator {

void Simulator::configure_device(Device& device) {
    device.name = "latecu simulated GPU";
    device.uuid_stem = "latecu sim GPU ";
    device.total_memory = static_cast<std::size_t>(std::min<std::uint64_t>(16ULL << 30, SIZE_MAX));
    apply_gpu_model(device);
}

void control_machine(Controls& controls) {
    controls.set_device_count = [](int count) { return control([&] { set_device_count(count); }); };
    controls.set_device_memory = [](int gpu, std::size_t bytes) {
        return control([&] { device(gpu).total_memory = bytes; });
    };
    controls.set_device_name = [](int gpu, const char* name) { return control([&] { device(gpu).name = name; }); };
    controls.set_device_attribute = [](int gpu, sys::DeviceAttribute attribute, int value) {
        return control([&] { device(gpu).attributes[attribute] = value; });
    };
    controls.set_peer_access = [](bool possible) { return control([&] { allow_peer_access(possible); }); };
    controls.primary_context_holds = [](int gpu, int* count) {
        return control([&] { *count = device(gpu).primary_retain_count; });
    };
}

} // namespace latecu::emulator
