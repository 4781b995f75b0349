#include "emulator/driver/device/devices.hpp"
#include "emulator/driver/core/model.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>

namespace latecu::sim {
namespace {

struct Machine {
    Machine() { devices.emplace_back(0); }

    std::deque<Device> devices; // Never shrinks: objects point into it.
    int count = 1;
    bool peer_access = true;
};

constexpr int most_devices = 64;

// An H100, less the features that are not modelled. Attributes that are not listed are zero.
std::map<int, int> default_attributes() {
    using namespace sys;
    return {
        {device_attribute_compute_capability_major, 9},
        {device_attribute_multiprocessor_count, 132},
        {device_attribute_warp_size, 32},
        {device_attribute_clock_rate, 1980000},
        {device_attribute_memory_clock_rate, 2619000},
        {device_attribute_global_memory_bus_width, 5120},
        {device_attribute_l2_cache_size, 50 << 20},
        {device_attribute_max_persisting_l2_cache_size, 30 << 20},
        {device_attribute_max_access_policy_window_size, 128 << 20},
        {device_attribute_single_to_double_precision_perf_ratio, 2},
        {device_attribute_async_engine_count, 3},
        {device_attribute_mem_sync_domain_count, 4},
        {device_attribute_numa_id, -1},

        {device_attribute_max_threads_per_block, 1024},
        {device_attribute_max_block_dim_x, 1024},
        {device_attribute_max_block_dim_y, 1024},
        {device_attribute_max_block_dim_z, 64},
        {device_attribute_max_grid_dim_x, 2147483647},
        {device_attribute_max_grid_dim_y, 65535},
        {device_attribute_max_grid_dim_z, 65535},
        {device_attribute_max_threads_per_multiprocessor, 2048},
        {device_attribute_max_blocks_per_multiprocessor, 32},
        {device_attribute_max_registers_per_block, 65536},
        {device_attribute_max_registers_per_multiprocessor, 65536},
        {device_attribute_max_shared_memory_per_block, 48 << 10},
        {device_attribute_max_shared_memory_per_block_optin, 227 << 10},
        {device_attribute_max_shared_memory_per_multiprocessor, 228 << 10},
        {device_attribute_reserved_shared_memory_per_block, 1 << 10},
        {device_attribute_total_constant_memory, 64 << 10},

        {device_attribute_max_pitch, 2147483647},
        {device_attribute_texture_alignment, 512},
        {device_attribute_texture_pitch_alignment, 32},
        {device_attribute_surface_alignment, 512},
        {device_attribute_maximum_texture1d_width, 131072},
        {device_attribute_maximum_texture1d_linear_width, 1 << 28},
        {device_attribute_maximum_texture1d_mipmapped_width, 32768},
        {device_attribute_maximum_texture1d_layered_width, 32768},
        {device_attribute_maximum_texture1d_layered_layers, 2048},
        {device_attribute_maximum_texture2d_width, 131072},
        {device_attribute_maximum_texture2d_height, 65536},
        {device_attribute_maximum_texture2d_linear_width, 131072},
        {device_attribute_maximum_texture2d_linear_height, 65000},
        {device_attribute_maximum_texture2d_linear_pitch, 2097120},
        {device_attribute_maximum_texture2d_mipmapped_width, 32768},
        {device_attribute_maximum_texture2d_mipmapped_height, 32768},
        {device_attribute_maximum_texture2d_layered_width, 32768},
        {device_attribute_maximum_texture2d_layered_height, 32768},
        {device_attribute_maximum_texture2d_layered_layers, 2048},
        {device_attribute_maximum_texture3d_width, 16384},
        {device_attribute_maximum_texture3d_height, 16384},
        {device_attribute_maximum_texture3d_depth, 16384},
        {device_attribute_maximum_texturecubemap_width, 32768},
        {device_attribute_maximum_texturecubemap_layered_width, 32768},
        {device_attribute_maximum_texturecubemap_layered_layers, 2046},
        {device_attribute_maximum_surface1d_width, 32768},
        {device_attribute_maximum_surface1d_layered_width, 32768},
        {device_attribute_maximum_surface1d_layered_layers, 2048},
        {device_attribute_maximum_surface2d_width, 131072},
        {device_attribute_maximum_surface2d_height, 65536},
        {device_attribute_maximum_surface2d_layered_width, 32768},
        {device_attribute_maximum_surface2d_layered_height, 32768},
        {device_attribute_maximum_surface2d_layered_layers, 2048},
        {device_attribute_maximum_surface3d_width, 16384},
        {device_attribute_maximum_surface3d_height, 16384},
        {device_attribute_maximum_surface3d_depth, 16384},
        {device_attribute_maximum_surfacecubemap_width, 32768},
        {device_attribute_maximum_surfacecubemap_layered_width, 32768},
        {device_attribute_maximum_surfacecubemap_layered_layers, 2046},

        {device_attribute_gpu_overlap, 1},
        {device_attribute_concurrent_kernels, 1},
        {device_attribute_unified_addressing, 1},
        {device_attribute_global_l1_cache_supported, 1},
        {device_attribute_local_l1_cache_supported, 1},
        {device_attribute_compute_preemption_supported, 1},
        {device_attribute_stream_priorities_supported, 1},
        {device_attribute_can_map_host_memory, 1},
        {device_attribute_host_register_supported, 1},
        {device_attribute_read_only_host_register_supported, 1},
        {device_attribute_can_use_host_pointer_for_registered_mem, 1},
        {device_attribute_managed_memory, 1},
        {device_attribute_concurrent_managed_access, 1},
        {device_attribute_memory_pools_supported, 1},
        {device_attribute_virtual_memory_management_supported, 1},
        {device_attribute_cooperative_launch, 1},
        {device_attribute_cluster_launch, 1},
        {device_attribute_can_use_stream_mem_ops_v1, level() < 12000},
        {device_attribute_can_use_64_bit_stream_mem_ops_v1, level() < 12000},
        {device_attribute_can_use_stream_wait_value_nor_v1, level() < 12000},
        {device_attribute_can_use_64_bit_stream_mem_ops, 1},
        {device_attribute_can_use_stream_wait_value_nor, 1},
    };
}

void require_known(sys::DeviceAttribute attribute) {
    const sys::DeviceAttribute last = level() < 12000   ? sys::device_attribute_mempool_supported_handle_types
                                      : level() < 13020 ? sys::device_attribute_unified_function_pointers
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

} // namespace

Device::Device(int index)
    : ordinal(index), total_memory(static_cast<std::size_t>(std::min<std::uint64_t>(16ULL << 30, SIZE_MAX))),
      attributes(default_attributes()) {
    attributes[sys::device_attribute_pci_bus_id] = index + 1;
}

int Device::attribute(sys::DeviceAttribute which) const {
    const auto found = attributes.find(which);
    return found == attributes.end() ? 0 : found->second;
}

void Device::require_feature(sys::DeviceAttribute which) const {
    if (attribute(which) == 0)
        refuse(sys::error_not_supported, "the device lacks the feature: attribute " + std::to_string(which) + " is 0");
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

void Charge::set(Device& device, std::size_t bytes) {
    if (bytes > bytes_)
        device.require_room(bytes - bytes_);
    clear();
    device_ = &device;
    bytes_ = bytes;
    device.used_memory += bytes;
}

void Charge::clear() {
    if (device_)
        device_->used_memory -= bytes_;
    bytes_ = 0;
}

int device_count() {
    return the<Machine>().count;
}

Device& device(int ordinal) {
    if (ordinal < 0 || ordinal >= device_count())
        refuse(sys::error_invalid_device, "there is no device " + std::to_string(ordinal));
    return the<Machine>().devices[ordinal];
}

bool can_be_peers(const Device& a, const Device& b) {
    return &a != &b && the<Machine>().peer_access;
}

void set_device_count(int count) {
    require(count >= 0 && count <= most_devices, "the number of devices must be from 0 to 64");
    for (const auto& [id, object] : the<Objects>())
        if (const auto* context = dynamic_cast<const Context*>(object.get()))
            require(!context->active || context->device->ordinal < count, "a device to be removed has a context");
    auto& machine = the<Machine>();
    while (std::ssize(machine.devices) < count)
        machine.devices.emplace_back(static_cast<int>(machine.devices.size()));
    machine.count = count;
}

void model_devices(Model& cu) {
    cu.DeviceGetCount = [](int* count) { need(count) = device_count(); };
    cu.DeviceGet = [](sys::Device* out, int ordinal) { need(out) = device(ordinal).ordinal; };
    cu.DeviceGetName = [](char* name, int size, sys::Device gpu) { write_text(name, size, device(gpu).name); };
    cu.DeviceTotalMem_v2 = [](std::size_t* bytes, sys::Device gpu) { need(bytes) = device(gpu).total_memory; };
    cu.DeviceGetPCIBusId = [](char* id, int size, sys::Device gpu) { write_text(id, size, pci_bus_id(device(gpu))); };

    cu.DeviceGetUuid = cu.DeviceGetUuid_v2 = [](sys::Uuid* uuid, sys::Device gpu) {
        const auto last = static_cast<char>(device(gpu).ordinal);
        std::memcpy(need(uuid).bytes, "latecu sim GPU ", sizeof uuid->bytes);
        uuid->bytes[sizeof uuid->bytes - 1] = last;
    };
    cu.DeviceGetByPCIBusId = [](sys::Device* out, const char* id) {
        std::string wanted = &need(id);
        for (char& c : wanted)
            c = c >= 'a' && c <= 'f' ? static_cast<char>(c - 'a' + 'A') : c;
        for (int ordinal = 0; ordinal < device_count(); ++ordinal) {
            const std::string full = pci_bus_id(device(ordinal));
            // The domain or the function may be left out.
            if (wanted == full || wanted == full.substr(5) || wanted + ".0" == full) {
                need(out) = ordinal;
                return;
            }
        }
        refuse(sys::error_invalid_device, "no device is at " + wanted);
    };
    cu.DeviceGetAttribute = [](int* value, sys::DeviceAttribute attribute, sys::Device gpu) {
        require_known(attribute);
        need(value) = device(gpu).attribute(attribute);
    };
    cu.DeviceComputeCapability = [](int* major, int* minor, sys::Device gpu) {
        need(major) = device(gpu).attribute(sys::device_attribute_compute_capability_major);
        need(minor) = device(gpu).attribute(sys::device_attribute_compute_capability_minor);
    };
    cu.DeviceCanAccessPeer = [](int* can, sys::Device gpu, sys::Device peer) {
        need(can) = can_be_peers(device(gpu), device(peer));
    };
    cu.DeviceGetP2PAttribute = [](int* value, sys::DeviceP2PAttribute attribute, sys::Device from, sys::Device to) {
        require(from != to, sys::error_invalid_device, "a device is not its own peer");
        need(value) = can_be_peers(device(from), device(to)) &&
                      (attribute == sys::device_p2p_attribute_access_supported ||
                       attribute == sys::device_p2p_attribute_cuda_array_access_supported);
    };
}

void control_devices(detail::Controls& controls) {
    controls.set_device_count = [](int count) { return control([&] { set_device_count(count); }); };
    controls.set_device_memory = [](int gpu, std::size_t bytes) {
        return control([&] { device(gpu).total_memory = bytes; });
    };
    controls.set_device_name = [](int gpu, const char* name) { return control([&] { device(gpu).name = name; }); };
    controls.set_device_attribute = [](int gpu, sys::DeviceAttribute attribute, int value) {
        return control([&] { device(gpu).attributes[attribute] = value; });
    };
    controls.set_peer_access = [](bool possible) { return control([&] { the<Machine>().peer_access = possible; }); };
    controls.primary_context_holds = [](int gpu, int* count) {
        return control([&] { *count = device(gpu).primary_holds; });
    };
}

} // namespace latecu::sim
