// Linear memory, and what kind a pointer is. Unlike the driver, the runtime allocates zero bytes.
#include "runtime/core/cuda12.hpp"
#include "runtime/core/start.hpp"

#include <iterator>

namespace latecu::runtime {
namespace {

/// The smallest element that the driver takes, which gives the narrowest pitch.
constexpr unsigned pitch_element_bytes = 4;

} // namespace

void cudaMalloc(void** address, size_t bytes) {
    required(address) = nullptr;
    if (bytes != 0)
        call(&Driver::MemAlloc_v2, address, bytes);
}

void cudaMallocManaged(void** address, size_t bytes, unsigned flags) {
    required(address) = nullptr;
    if (bytes != 0)
        call(&Driver::MemAllocManaged, address, bytes, flags);
}

void cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
    required(address) = nullptr;
    if (bytes != 0)
        call(&Driver::MemHostAlloc, address, bytes, flags);
}

void cudaMallocHost(void** address, size_t bytes) {
    cudaHostAlloc(address, bytes, cudaHostAllocDefault);
}

void cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
    required(address) = nullptr;
    required(pitch) = 0;
    if (width != 0 && height != 0)
        call(&Driver::MemAllocPitch_v2, address, pitch, width, height, pitch_element_bytes);
}

void cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
    required(memory) = {.xsize = extent.width, .ysize = extent.height};
    require(extent.depth == 0 || extent.height <= SIZE_MAX / extent.depth, cudaErrorMemoryAllocation);
    cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

void cudaFree(void* address) {
    // Programs free null to start the context, and the driver might not notice that it has been reset.
    if (address == nullptr)
        provide_running_context();
    call(&Driver::MemFree_v2, address);
}

void cudaFreeHost(void* address) {
    if (address != nullptr)
        call(&Driver::MemFreeHost, address);
}

void cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    cudaPointerAttributes& found = required(attributes) = {};
    unsigned type = 0, is_managed = 0;
    sys::PointerAttribute questions[] = {sys::pointer_attribute_memory_type, sys::pointer_attribute_is_managed,
                                         sys::pointer_attribute_device_ordinal, sys::pointer_attribute_device_pointer,
                                         sys::pointer_attribute_host_pointer};
    void* answers[] = {&type, &is_managed, &found.device, &found.devicePointer, &found.hostPointer};
    call(&Driver::PointerGetAttributes, std::size(questions), +questions, +answers, address);
    found.type = is_managed != 0 ? cudaMemoryTypeManaged : twin<cudaMemoryType>(type);
    if (found.type == cudaMemoryTypeUnregistered)
        found.device = cudaInvalidDeviceId;
}

void cudaPointerGetAttributes(cuda12::cudaPointerAttributes* attributes, const void* address) {
    cudaPointerAttributes today;
    cudaPointerGetAttributes(&today, address);
    cuda12::narrow(attributes, today);
}

} // namespace latecu::runtime
