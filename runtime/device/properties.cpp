// cudaDeviceProp, as CUDA 12 and CUDA 13 lay it out, and choosing a device by it.
#include "runtime/core/start.hpp"

#include <string_view>
#include <tuple>

namespace latecu::runtime {
namespace {

/// Reads a device's attributes into fields of any width. One that the driver does not know is zero.
struct AttributeReader {
    int device;

    template <class Field>
    void operator()(Field& field, sys::DeviceAttribute attribute) const {
        int value = 0;
        try_call(&Driver::DeviceGetAttribute, &value, attribute, device);
        field = static_cast<Field>(value);
    }
};

/// The fields that both majors have.
template <class Properties>
void describe(Properties& properties, int device) {
    require_device(device);
    properties = {};
    call(&Driver::DeviceGetName, properties.name, sizeof properties.name, device);
    call(&Driver::DeviceGetUuid_v2, &properties.uuid, device);
    call(&Driver::DeviceTotalMem_v2, &properties.totalGlobalMem, device);
#ifdef _WIN32 // No other system has such an id, and its driver would refuse.
    try_call(&Driver::DeviceGetLuid, properties.luid, &properties.luidDeviceNodeMask, device);
#endif

    const AttributeReader read{device};
    read(properties.sharedMemPerBlock, sys::device_attribute_max_shared_memory_per_block);
    read(properties.regsPerBlock, sys::device_attribute_max_registers_per_block);
    read(properties.warpSize, sys::device_attribute_warp_size);
    read(properties.memPitch, sys::device_attribute_max_pitch);
    read(properties.maxThreadsPerBlock, sys::device_attribute_max_threads_per_block);
    read(properties.maxThreadsDim[0], sys::device_attribute_max_block_dim_x);
    read(properties.maxThreadsDim[1], sys::device_attribute_max_block_dim_y);
    read(properties.maxThreadsDim[2], sys::device_attribute_max_block_dim_z);
    read(properties.maxGridSize[0], sys::device_attribute_max_grid_dim_x);
    read(properties.maxGridSize[1], sys::device_attribute_max_grid_dim_y);
    read(properties.maxGridSize[2], sys::device_attribute_max_grid_dim_z);
    read(properties.totalConstMem, sys::device_attribute_total_constant_memory);
    read(properties.major, sys::device_attribute_compute_capability_major);
    read(properties.minor, sys::device_attribute_compute_capability_minor);
    read(properties.textureAlignment, sys::device_attribute_texture_alignment);
    read(properties.texturePitchAlignment, sys::device_attribute_texture_pitch_alignment);
    read(properties.multiProcessorCount, sys::device_attribute_multiprocessor_count);
    read(properties.integrated, sys::device_attribute_integrated);
    read(properties.canMapHostMemory, sys::device_attribute_can_map_host_memory);
    read(properties.maxTexture1D, sys::device_attribute_maximum_texture1d_width);
    read(properties.maxTexture1DMipmap, sys::device_attribute_maximum_texture1d_mipmapped_width);
    read(properties.maxTexture2D[0], sys::device_attribute_maximum_texture2d_width);
    read(properties.maxTexture2D[1], sys::device_attribute_maximum_texture2d_height);
    read(properties.maxTexture2DMipmap[0], sys::device_attribute_maximum_texture2d_mipmapped_width);
    read(properties.maxTexture2DMipmap[1], sys::device_attribute_maximum_texture2d_mipmapped_height);
    read(properties.maxTexture2DLinear[0], sys::device_attribute_maximum_texture2d_linear_width);
    read(properties.maxTexture2DLinear[1], sys::device_attribute_maximum_texture2d_linear_height);
    read(properties.maxTexture2DLinear[2], sys::device_attribute_maximum_texture2d_linear_pitch);
    read(properties.maxTexture2DGather[0], sys::device_attribute_maximum_texture2d_gather_width);
    read(properties.maxTexture2DGather[1], sys::device_attribute_maximum_texture2d_gather_height);
    read(properties.maxTexture3D[0], sys::device_attribute_maximum_texture3d_width);
    read(properties.maxTexture3D[1], sys::device_attribute_maximum_texture3d_height);
    read(properties.maxTexture3D[2], sys::device_attribute_maximum_texture3d_depth);
    read(properties.maxTexture3DAlt[0], sys::device_attribute_maximum_texture3d_width_alternate);
    read(properties.maxTexture3DAlt[1], sys::device_attribute_maximum_texture3d_height_alternate);
    read(properties.maxTexture3DAlt[2], sys::device_attribute_maximum_texture3d_depth_alternate);
    read(properties.maxTextureCubemap, sys::device_attribute_maximum_texturecubemap_width);
    read(properties.maxTexture1DLayered[0], sys::device_attribute_maximum_texture1d_layered_width);
    read(properties.maxTexture1DLayered[1], sys::device_attribute_maximum_texture1d_layered_layers);
    read(properties.maxTexture2DLayered[0], sys::device_attribute_maximum_texture2d_layered_width);
    read(properties.maxTexture2DLayered[1], sys::device_attribute_maximum_texture2d_layered_height);
    read(properties.maxTexture2DLayered[2], sys::device_attribute_maximum_texture2d_layered_layers);
    read(properties.maxTextureCubemapLayered[0], sys::device_attribute_maximum_texturecubemap_layered_width);
    read(properties.maxTextureCubemapLayered[1], sys::device_attribute_maximum_texturecubemap_layered_layers);
    read(properties.maxSurface1D, sys::device_attribute_maximum_surface1d_width);
    read(properties.maxSurface2D[0], sys::device_attribute_maximum_surface2d_width);
    read(properties.maxSurface2D[1], sys::device_attribute_maximum_surface2d_height);
    read(properties.maxSurface3D[0], sys::device_attribute_maximum_surface3d_width);
    read(properties.maxSurface3D[1], sys::device_attribute_maximum_surface3d_height);
    read(properties.maxSurface3D[2], sys::device_attribute_maximum_surface3d_depth);
    read(properties.maxSurface1DLayered[0], sys::device_attribute_maximum_surface1d_layered_width);
    read(properties.maxSurface1DLayered[1], sys::device_attribute_maximum_surface1d_layered_layers);
    read(properties.maxSurface2DLayered[0], sys::device_attribute_maximum_surface2d_layered_width);
    read(properties.maxSurface2DLayered[1], sys::device_attribute_maximum_surface2d_layered_height);
    read(properties.maxSurface2DLayered[2], sys::device_attribute_maximum_surface2d_layered_layers);
    read(properties.maxSurfaceCubemap, sys::device_attribute_maximum_surfacecubemap_width);
    read(properties.maxSurfaceCubemapLayered[0], sys::device_attribute_maximum_surfacecubemap_layered_width);
    read(properties.maxSurfaceCubemapLayered[1], sys::device_attribute_maximum_surfacecubemap_layered_layers);
    read(properties.surfaceAlignment, sys::device_attribute_surface_alignment);
    read(properties.concurrentKernels, sys::device_attribute_concurrent_kernels);
    read(properties.ECCEnabled, sys::device_attribute_ecc_enabled);
    read(properties.pciBusID, sys::device_attribute_pci_bus_id);
    read(properties.pciDeviceID, sys::device_attribute_pci_device_id);
    read(properties.pciDomainID, sys::device_attribute_pci_domain_id);
    read(properties.tccDriver, sys::device_attribute_tcc_driver);
    read(properties.asyncEngineCount, sys::device_attribute_async_engine_count);
    read(properties.unifiedAddressing, sys::device_attribute_unified_addressing);
    read(properties.memoryBusWidth, sys::device_attribute_global_memory_bus_width);
    read(properties.l2CacheSize, sys::device_attribute_l2_cache_size);
    read(properties.persistingL2CacheMaxSize, sys::device_attribute_max_persisting_l2_cache_size);
    read(properties.maxThreadsPerMultiProcessor, sys::device_attribute_max_threads_per_multiprocessor);
    read(properties.streamPrioritiesSupported, sys::device_attribute_stream_priorities_supported);
    read(properties.globalL1CacheSupported, sys::device_attribute_global_l1_cache_supported);
    read(properties.localL1CacheSupported, sys::device_attribute_local_l1_cache_supported);
    read(properties.sharedMemPerMultiprocessor, sys::device_attribute_max_shared_memory_per_multiprocessor);
    read(properties.regsPerMultiprocessor, sys::device_attribute_max_registers_per_multiprocessor);
    read(properties.managedMemory, sys::device_attribute_managed_memory);
    read(properties.isMultiGpuBoard, sys::device_attribute_multi_gpu_board);
    read(properties.multiGpuBoardGroupID, sys::device_attribute_multi_gpu_board_group_id);
    read(properties.hostNativeAtomicSupported, sys::device_attribute_host_native_atomic_supported);
    read(properties.pageableMemoryAccess, sys::device_attribute_pageable_memory_access);
    read(properties.concurrentManagedAccess, sys::device_attribute_concurrent_managed_access);
    read(properties.computePreemptionSupported, sys::device_attribute_compute_preemption_supported);
    read(properties.canUseHostPointerForRegisteredMem, sys::device_attribute_can_use_host_pointer_for_registered_mem);
    read(properties.cooperativeLaunch, sys::device_attribute_cooperative_launch);
    read(properties.sharedMemPerBlockOptin, sys::device_attribute_max_shared_memory_per_block_optin);
    read(properties.pageableMemoryAccessUsesHostPageTables,
         sys::device_attribute_pageable_memory_access_uses_host_page_tables);
    read(properties.directManagedMemAccessFromHost, sys::device_attribute_direct_managed_mem_access_from_host);
    read(properties.maxBlocksPerMultiProcessor, sys::device_attribute_max_blocks_per_multiprocessor);
    read(properties.accessPolicyMaxWindowSize, sys::device_attribute_max_access_policy_window_size);
    read(properties.reservedSharedMemPerBlock, sys::device_attribute_reserved_shared_memory_per_block);
    read(properties.hostRegisterSupported, sys::device_attribute_host_register_supported);
    read(properties.sparseCudaArraySupported, sys::device_attribute_sparse_cuda_array_supported);
    read(properties.hostRegisterReadOnlySupported, sys::device_attribute_read_only_host_register_supported);
    read(properties.timelineSemaphoreInteropSupported, sys::device_attribute_timeline_semaphore_interop_supported);
    read(properties.memoryPoolsSupported, sys::device_attribute_memory_pools_supported);
    read(properties.gpuDirectRDMASupported, sys::device_attribute_gpu_direct_rdma_supported);
    read(properties.gpuDirectRDMAFlushWritesOptions, sys::device_attribute_gpu_direct_rdma_flush_writes_options);
    read(properties.gpuDirectRDMAWritesOrdering, sys::device_attribute_gpu_direct_rdma_writes_ordering);
    read(properties.memoryPoolSupportedHandleTypes, sys::device_attribute_mempool_supported_handle_types);
    read(properties.deferredMappingCudaArraySupported, sys::device_attribute_deferred_mapping_cuda_array_supported);
    read(properties.ipcEventSupported, sys::device_attribute_ipc_event_supported);
    read(properties.clusterLaunch, sys::device_attribute_cluster_launch);
    read(properties.unifiedFunctionPointers, sys::device_attribute_unified_function_pointers);
}

/// The first of the devices that meet most of what is asked: a name, a compute capability and an amount of memory.
template <class Properties>
int best_match(const Properties& wanted) {
    int best = 0, best_score = -1;
    for (int device = 0; device < device_count(); ++device) {
        Properties has;
        describe(has, device);
        const int score = (std::string_view(has.name) == wanted.name) +
                          (std::tie(has.major, has.minor) >= std::tie(wanted.major, wanted.minor)) +
                          (has.totalGlobalMem >= wanted.totalGlobalMem);
        if (score > best_score)
            best = device, best_score = score;
    }
    return best;
}

} // namespace

void cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
    cudaDeviceProp& properties = required(out);
    describe(properties, device);
    const AttributeReader read{device};
    read(properties.deviceNumaConfig, sys::device_attribute_numa_config);
    read(properties.deviceNumaId, sys::device_attribute_numa_id);
    read(properties.mpsEnabled, sys::device_attribute_mps_enabled);
    read(properties.hostNumaId, sys::device_attribute_host_numa_id);
    read(properties.gpuPciDeviceID, sys::device_attribute_gpu_pci_device_id);
    read(properties.gpuPciSubsystemID, sys::device_attribute_gpu_pci_subsystem_id);
    read(properties.hostNumaMultinodeIpcSupported, sys::device_attribute_host_numa_multinode_ipc_supported);
}

void cudaGetDeviceProperties_v2(cuda12::cudaDeviceProp* out, int device) {
    cuda12::cudaDeviceProp& properties = required(out);
    describe(properties, device);
    const AttributeReader read{device};
    read(properties.clockRate, sys::device_attribute_clock_rate);
    read(properties.deviceOverlap, sys::device_attribute_gpu_overlap);
    read(properties.kernelExecTimeoutEnabled, sys::device_attribute_kernel_exec_timeout);
    read(properties.computeMode, sys::device_attribute_compute_mode);
    read(properties.maxTexture1DLinear, sys::device_attribute_maximum_texture1d_linear_width);
    read(properties.memoryClockRate, sys::device_attribute_memory_clock_rate);
    read(properties.singleToDoublePrecisionPerfRatio, sys::device_attribute_single_to_double_precision_perf_ratio);
    read(properties.cooperativeMultiDeviceLaunch, sys::device_attribute_cooperative_multi_device_launch);
}

void cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
    required(device) = best_match(required(wanted));
}

void cudaChooseDevice(int* device, const cuda12::cudaDeviceProp* wanted) {
    required(device) = best_match(required(wanted));
}

} // namespace latecu::runtime
