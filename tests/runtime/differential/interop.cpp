// Sharing with other processes and other APIs. With neither at hand, most of these can only be refused.
#include "trials.hpp"

#include <latecu/driver.hpp>

namespace differential {
namespace {

namespace sys = latecu::sys;

constexpr std::size_t shared_bytes = 2 << 20;

/// Describes memory that the driver has exported as a file descriptor, as Vulkan would.
cudaExternalMemoryHandleDesc* exported_memory() {
    const latecu::Driver& cu = latecu::driver();
    const sys::MemAllocationProp properties{sys::mem_allocation_type_pinned,
                                            sys::mem_handle_type_posix_file_descriptor,
                                            {sys::mem_location_type_device, 0}};
    sys::MemGenericAllocationHandle memory = 0;
    int descriptor = 0;
    must(static_cast<cudaError_t>(cu.MemCreate(&memory, shared_bytes, &properties, 0)));
    must(static_cast<cudaError_t>(
        cu.MemExportToShareableHandle(&descriptor, memory, properties.requestedHandleTypes, 0)));
    return kept<cudaExternalMemoryHandleDesc>({cudaExternalMemoryHandleTypeOpaqueFd, {descriptor}, shared_bytes});
}

cudaExternalMemory_t new_external_memory() {
    return make(cudaImportExternalMemory, exported_memory());
}

cudaEvent_t new_shareable_event() {
    return new_event(cudaEventInterprocess | cudaEventDisableTiming);
}

} // namespace

void add_interop_questions(Questions& questions) {
    ASK(cudaIpcGetMemHandle, unread, device_memory());
    ASK(cudaIpcOpenMemHandle, unread, make(cudaIpcGetMemHandle, device_memory()), cudaIpcMemLazyEnablePeerAccess);
    ASK(cudaIpcCloseMemHandle, pageable_memory());
    ASK(cudaIpcGetEventHandle, unread, new_shareable_event());
    ASK(cudaIpcOpenEventHandle, unread, make(cudaIpcGetEventHandle, new_shareable_event()));

    ASK(cudaImportExternalMemory, unread, exported_memory());
    ASK(cudaExternalMemoryGetMappedBuffer, unread, new_external_memory(),
        kept<cudaExternalMemoryBufferDesc>({0, shared_bytes}));
    ASK(cudaExternalMemoryGetMappedMipmappedArray, unread, new_external_memory(),
        kept<cudaExternalMemoryMipmappedArrayDesc>({0, word_texel, {32, 8, 0}, 0, 1}));
    ASK(cudaDestroyExternalMemory, new_external_memory());

    constexpr cudaGraphNodeType other_type = cudaGraphNodeTypeEmpty;
    ASK(cudaImportExternalSemaphore, unread, unread);
    ASK(cudaDestroyExternalSemaphore, nullptr);
    ASK(cudaSignalExternalSemaphoresAsync, unread, unread, Count{0}, stream());
    ASK(cudaWaitExternalSemaphoresAsync, unread, unread, Count{0}, stream());
    ASK(cudaGraphAddExternalSemaphoresSignalNode, unread, graph(), nullptr, Count{0}, unread);
    ASK(cudaGraphAddExternalSemaphoresWaitNode, unread, graph(), nullptr, Count{0}, unread);
    ASK(cudaGraphExternalSemaphoresSignalNodeGetParams, node(other_type), unread);
    ASK(cudaGraphExternalSemaphoresSignalNodeSetParams, node(other_type), unread);
    ASK(cudaGraphExternalSemaphoresWaitNodeGetParams, node(other_type), unread);
    ASK(cudaGraphExternalSemaphoresWaitNodeSetParams, node(other_type), unread);
    ASK(cudaGraphExecExternalSemaphoresSignalNodeSetParams, executable(other_type), node(other_type), unread);
    ASK(cudaGraphExecExternalSemaphoresWaitNodeSetParams, executable(other_type), node(other_type), unread);
    ASK(cudaDeviceGetNvSciSyncAttributes, nullptr, 0, cudaNvSciSyncAttrSignal);

    ASK(cudaGraphicsMapResources, Count{1}, unread, stream());
    ASK(cudaGraphicsUnmapResources, Count{1}, unread, stream());
    ASK(cudaGraphicsResourceSetMapFlags, nullptr, 0);
    ASK(cudaGraphicsResourceGetMappedPointer, unread, unread, nullptr);
    ASK(cudaGraphicsResourceGetMappedMipmappedArray, unread, nullptr);
    ASK(cudaGraphicsSubResourceGetMappedArray, unread, nullptr, 0, 0);
    ASK(cudaGraphicsUnregisterResource, nullptr);
}

} // namespace differential
