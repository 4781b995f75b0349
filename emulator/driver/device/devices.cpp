// The list of devices, the accounting of their memory, and the cuDevice queries.
#include "emulator/driver/device/devices.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/device/attributes.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>

namespace latecu::emulator {
namespace {

struct Machine {
    Machine() { devices.emplace_back(0); }

    std::deque<Device> devices; // Never shrinks: objects point into it.
    int count = 1;
    bool peer_access = true;
};

constexpr int max_devices = 64;

void require_known(sys::DeviceAttribute attribute) {
    const sys::DeviceAttribute last = driver_version() < 12000   ? sys::device_attribute_mempool_supported_handle_types
                                      : driver_version() < 13020 ? sys::device_attribute_unified_function_pointers
                                                                 : sys::device_attribute_atomic_reduction_supported;
    require(attribute >= 1 && attribute <= last, "this version of the driver has no such device attribute");
}

void write_text(char* buffer, int size, const std::string& text) {
    require(buffer != nullptr && size > 0, "there is no room for the text");
    buffer[text.copy(buffer, static_cast<std::size_t>(size) - 1)] = '\0';
}

std::string pci_bus_id(const Device& gpu) {
    char text[32];
    std::snprintf(text, sizeof text, "%04X:%02X:%02X.0", gpu.attribute(sys::device_attribute_pci_domain_id),
                  gpu.attribute(sys::device_attribute_pci_bus_id), gpu.attribute(sys::device_attribute_pci_device_id));
    return text;
}

sys::Devprop properties_of(const Device& gpu) {
    using namespace sys;
    const auto of = [&](DeviceAttribute which) { return gpu.attribute(which); };
    return {.maxThreadsPerBlock = of(device_attribute_max_threads_per_block),
            .maxThreadsDim = {of(device_attribute_max_block_dim_x), of(device_attribute_max_block_dim_y),
                              of(device_attribute_max_block_dim_z)},
            .maxGridSize = {of(device_attribute_max_grid_dim_x), of(device_attribute_max_grid_dim_y),
                            of(device_attribute_max_grid_dim_z)},
            .sharedMemPerBlock = of(device_attribute_max_shared_memory_per_block),
            .totalConstantMemory = of(device_attribute_total_constant_memory),
            .SIMDWidth = of(device_attribute_warp_size),
            .memPitch = of(device_attribute_max_pitch),
            .regsPerBlock = of(device_attribute_max_registers_per_block),
            .clockRate = of(device_attribute_clock_rate),
            .textureAlign = of(device_attribute_texture_alignment)};
}

} // namespace

Device::Device(int index) : ordinal(index), attributes(default_attributes()) {
    attributes[sys::device_attribute_pci_bus_id] = index + 1;
    personality().configure_device(*this);
}

int Device::attribute(sys::DeviceAttribute which) const {
    const auto found = attributes.find(which);
    return found == attributes.end() ? 0 : found->second;
}

void Device::require_feature(sys::DeviceAttribute which) const {
    if (attribute(which) == 0)
        refuse(sys::error_not_supported, "the device lacks the feature: attribute " + std::to_string(which) + " is 0");
}

sys::Uuid Device::uuid() const {
    sys::Uuid id{};
    uuid_stem.copy(id.bytes, sizeof id.bytes - 1);
    id.bytes[sizeof id.bytes - 1] = static_cast<char>(ordinal);
    return id;
}

int Device::architecture() const {
    return 10 * attribute(sys::device_attribute_compute_capability_major) +
           attribute(sys::device_attribute_compute_capability_minor);
}

void Device::require_room(std::size_t bytes) const {
    if (bytes > free_memory())
        refuse(sys::error_out_of_memory,
               std::to_string(bytes) + " bytes were asked of a device with " + std::to_string(free_memory()) + " free");
}

std::size_t Personality::free_memory(const Device& device) {
    return device.free_memory();
}

void MemoryCharge::set(Device& device, std::size_t bytes) {
    if (bytes > bytes_)
        device.require_room(bytes - bytes_);
    clear();
    device_ = &device;
    bytes_ = bytes;
    device.used_memory += bytes;
}

void MemoryCharge::clear() {
    if (device_)
        device_->used_memory -= bytes_;
    bytes_ = 0;
}

int device_count() {
    return singleton<Machine>().count;
}

Device& device(int ordinal) {
    if (ordinal < 0 || ordinal >= device_count())
        refuse(sys::error_invalid_device, "there is no device " + std::to_string(ordinal));
    return singleton<Machine>().devices[ordinal];
}

bool can_be_peers(const Device& a, const Device& b) {
    return &a != &b && singleton<Machine>().peer_access;
}

void set_device_count(int count) {
    require(count >= 0 && count <= max_devices, "the number of devices must be from 0 to 64");
    for (const auto& [id, object] : singleton<Objects>())
        if (const auto* context = dynamic_cast<const Context*>(object.get()))
            require(!context->active || context->device->ordinal < count, "a device to be removed has a context");
    auto& machine = singleton<Machine>();
    while (std::ssize(machine.devices) < count)
        machine.devices.emplace_back(static_cast<int>(machine.devices.size()));
    machine.count = count;
}

void allow_peer_access(bool possible) {
    singleton<Machine>().peer_access = possible;
}

std::size_t& Context::limit(sys::Limit which) {
    const std::size_t shared_bytes = device->limit(sys::device_attribute_max_shared_memory_per_block_optin);
    const std::size_t defaults[] = {1024, 8650752, 8 << 20, 2, 2048, 64, 0, shared_bytes, 0};
    const sys::Limit last = driver_version() < 12050 ? sys::limit_persisting_l2_cache_size : sys::limit_cig_enabled;
    require(which >= 0 && which < sys::limit_max, "there is no such limit");
    require(which <= last, sys::error_unsupported_limit, "this version of the driver has no such limit");
    require(which != sys::limit_dev_runtime_sync_depth || device->architecture() < 90, sys::error_unsupported_limit,
            "from compute capability 9.0 a kernel cannot wait for those that it launches");
    return limits.try_emplace(which, defaults[which]).first->second;
}

std::shared_ptr<Context> get_context(sys::Context context) {
    auto found = get<Context>(context, sys::error_invalid_context);
    require(found->active, sys::error_context_is_destroyed, "the primary context has been released or reset");
    return found;
}

void model_devices(Model& cu) {
    cu.DeviceGetCount = [](int* count) { required(count) = device_count(); };
    cu.DeviceGet = [](sys::Device* out, int ordinal) { required(out) = device(ordinal).ordinal; };
    cu.DeviceGetName = [](char* name, int size, sys::Device gpu) { write_text(name, size, device(gpu).name); };
    cu.DeviceTotalMem_v2 = [](std::size_t* bytes, sys::Device gpu) { required(bytes) = device(gpu).total_memory; };
    cu.DeviceGetPCIBusId = [](char* id, int size, sys::Device gpu) { write_text(id, size, pci_bus_id(device(gpu))); };

    cu.DeviceGetUuid =
        cu.DeviceGetUuid_v2 = [](sys::Uuid* uuid, sys::Device gpu) { required(uuid) = device(gpu).uuid(); };
    cu.DeviceGetByPCIBusId = [](sys::Device* out, const char* id) {
        std::string wanted = &required(id);
        for (char& c : wanted)
            c = c >= 'a' && c <= 'f' ? static_cast<char>(c - 'a' + 'A') : c;
        for (int ordinal = 0; ordinal < device_count(); ++ordinal) {
            const std::string full = pci_bus_id(device(ordinal));
            // The domain or the function may be left out.
            if (wanted == full || wanted == full.substr(5) || wanted + ".0" == full) {
                required(out) = ordinal;
                return;
            }
        }
        refuse(sys::error_invalid_device, "no device is at " + wanted);
    };
    cu.DeviceGetAttribute = [](int* value, sys::DeviceAttribute attribute, sys::Device gpu) {
        require_known(attribute);
        required(value) = device(gpu).attribute(attribute);
    };
    cu.DeviceComputeCapability = [](int* major, int* minor, sys::Device gpu) {
        required(major) = device(gpu).attribute(sys::device_attribute_compute_capability_major);
        required(minor) = device(gpu).attribute(sys::device_attribute_compute_capability_minor);
    };
    cu.DeviceGetProperties = [](sys::Devprop* out, sys::Device gpu) { required(out) = properties_of(device(gpu)); };
    cu.DeviceCanAccessPeer = [](int* can, sys::Device gpu, sys::Device peer) {
        required(can) = can_be_peers(device(gpu), device(peer));
    };
    cu.DeviceGetP2PAttribute = [](int* value, sys::DeviceP2PAttribute attribute, sys::Device from, sys::Device to) {
        int& result = required(value);
        require(from != to, sys::error_invalid_device, "a device is not its own peer");
        result = can_be_peers(device(from), device(to)) &&
                 (attribute == sys::device_p2p_attribute_access_supported ||
                  attribute == sys::device_p2p_attribute_cuda_array_access_supported);
    };
}

} // namespace latecu::emulator
