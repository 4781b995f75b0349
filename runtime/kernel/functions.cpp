// Asking about a kernel, and setting its attributes.
#include "runtime/core/start.hpp"
#include "runtime/kernel/launches.hpp"
#include "runtime/kernel/symbols.hpp"

namespace latecu::runtime {
namespace {

/// The runtime numbers the attributes that can be set as the driver does.
void require_settable(cudaFuncAttribute attribute) {
    require(attribute >= cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax);
}

} // namespace

void cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
    required(kernel) = registered_kernel(stub);
}

void cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
    required(function) = get(&Driver::KernelGetFunction, registered_kernel(stub));
}

void cudaFuncGetAttributes(cudaFuncAttributes* out, const void* function) {
    cudaFuncAttributes& attributes = required(out) = {};
    const auto read = [loaded = function_of(function)](sys::FunctionAttribute attribute) {
        return get(&Driver::FuncGetAttribute, attribute, loaded);
    };
    attributes.sharedSizeBytes = read(sys::func_attribute_shared_size_bytes);
    attributes.constSizeBytes = read(sys::func_attribute_const_size_bytes);
    attributes.localSizeBytes = read(sys::func_attribute_local_size_bytes);
    attributes.maxThreadsPerBlock = read(sys::func_attribute_max_threads_per_block);
    attributes.numRegs = read(sys::func_attribute_num_regs);
    attributes.ptxVersion = read(sys::func_attribute_ptx_version);
    attributes.binaryVersion = read(sys::func_attribute_binary_version);
    attributes.cacheModeCA = read(sys::func_attribute_cache_mode_ca);
    attributes.maxDynamicSharedSizeBytes = read(sys::func_attribute_max_dynamic_shared_size_bytes);
    attributes.preferredShmemCarveout = read(sys::func_attribute_preferred_shared_memory_carveout);
    attributes.clusterDimMustBeSet = read(sys::func_attribute_cluster_size_must_be_set);
    attributes.requiredClusterWidth = read(sys::func_attribute_required_cluster_width);
    attributes.requiredClusterHeight = read(sys::func_attribute_required_cluster_height);
    attributes.requiredClusterDepth = read(sys::func_attribute_required_cluster_depth);
    attributes.clusterSchedulingPolicyPreference = read(sys::func_attribute_cluster_scheduling_policy_preference);
    attributes.nonPortableClusterSizeAllowed = read(sys::func_attribute_non_portable_cluster_size_allowed);
}

void cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
    require_settable(attribute);
    const sys::Function loaded = function_of(function);
    // From CUDA 13 on, the setting outlives a reset.
    if (cuda_major == 12)
        call(&Driver::FuncSetAttribute, loaded, attribute, value);
    else
        call(&Driver::KernelSetAttribute, attribute, value, kernel_of(function), current_device());
}

void cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
    require_settable(attribute);
    call(&Driver::KernelSetAttribute, attribute, value, kernel, device);
}

void cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
    call(&Driver::FuncSetCacheConfig, function_of(function), config);
}

void cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig config) {
    call(&Driver::FuncSetSharedMemConfig, function_of(function), config);
}

void cudaFuncGetName(const char** name, const void* function) {
    call(&Driver::KernelGetName, name, kernel_of(function));
}

void cudaFuncGetParamCount(const void* function, size_t* count) {
    call(&Driver::FuncGetParamCount, function_of(function), count);
}

void cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
    call(&Driver::FuncGetParamInfo, function_of(function), index, offset, bytes);
}

void cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int block_size,
                                                            size_t shared_bytes, unsigned flags) {
    call(&Driver::OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, any_function_of(function), block_size,
         shared_bytes, flags);
}

void cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int block_size,
                                                   size_t shared_bytes) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, block_size, shared_bytes,
                                                           cudaOccupancyDefault);
}

void cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* function, int blocks, int block_size) {
    call(&Driver::OccupancyAvailableDynamicSMemPerBlock, shared_bytes, any_function_of(function), blocks, block_size);
}

void cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
    const sys::LaunchConfig converted = launch_config(required(config));
    call(&Driver::OccupancyMaxActiveClusters, clusters, any_function_of(function), &converted);
}

void cudaOccupancyMaxPotentialClusterSize(int* size, const void* function, const cudaLaunchConfig_t* config) {
    const sys::LaunchConfig converted = launch_config(required(config));
    call(&Driver::OccupancyMaxPotentialClusterSize, size, any_function_of(function), &converted);
}

} // namespace latecu::runtime
