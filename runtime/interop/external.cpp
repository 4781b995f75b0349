// Memory and semaphores of other APIs. CUDA 13's descriptions are mostly the driver's, and are forwarded.
#include "runtime/core/cuda12.hpp"
#include "runtime/memory/arrays.hpp"

namespace latecu::runtime {

void cudaExternalMemoryGetMappedMipmappedArray(cudaMipmappedArray_t* array, cudaExternalMemory_t memory,
                                               const cudaExternalMemoryMipmappedArrayDesc* description) {
    const auto& wanted = required(description);
    const sys::ExternalMemoryMipmappedArrayDesc converted{
        wanted.offset, array_descriptor(wanted.formatDesc, wanted.extent, wanted.flags), wanted.numLevels};
    call(&Driver::ExternalMemoryGetMappedMipmappedArray, array, memory, &converted);
}

void cudaExternalMemoryGetMappedMipmappedArray(cudaMipmappedArray_t* array, cudaExternalMemory_t memory,
                                               const cuda12::cudaExternalMemoryMipmappedArrayDesc* description) {
    const auto wide = cuda12::widened<cudaExternalMemoryMipmappedArrayDesc>(description);
    cudaExternalMemoryGetMappedMipmappedArray(array, memory, &wide);
}

void cudaExternalMemoryGetMappedBuffer(void** address, cudaExternalMemory_t memory,
                                       const cuda12::cudaExternalMemoryBufferDesc* description) {
    auto wide = cuda12::widened<cudaExternalMemoryBufferDesc>(description);
    wide.reserved[0] = 0; // It was padding.
    call(&Driver::ExternalMemoryGetMappedBuffer, address, memory, &wide);
}

void cudaImportExternalMemory(cudaExternalMemory_t* memory, const cuda12::cudaExternalMemoryHandleDesc* description) {
    auto wide = cuda12::widened<cudaExternalMemoryHandleDesc>(description);
    wide.reserved[0] = 0;
    call(&Driver::ImportExternalMemory, memory, &wide);
}

void cudaImportExternalSemaphore(cudaExternalSemaphore_t* semaphore,
                                 const cuda12::cudaExternalSemaphoreHandleDesc* description) {
    auto wide = cuda12::widened<cudaExternalSemaphoreHandleDesc>(description);
    wide.reserved[0] = 0;
    call(&Driver::ImportExternalSemaphore, semaphore, &wide);
}

} // namespace latecu::runtime
