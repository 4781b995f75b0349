// Allocation of every kind, pools, managed memory, and what the runtime says of a pointer.
#include "kernels.hpp"
#include "trials.hpp"

namespace differential {
namespace {

char* new_registered_pages() {
    char* const pages = new_pages();
    must(cudaHostRegister(pages, memory_bytes, cudaHostRegisterDefault));
    return pages;
}

void* new_pool_memory(cudaMemPool_t from = pool()) {
    return make(cudaMallocFromPoolAsync, 256, from, stream());
}

cudaMemPool_t shareable_pool() {
    static const cudaMemPool_t made =
        make(cudaMemPoolCreate,
             kept<cudaMemPoolProps>({cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor, device_0}));
    return made;
}

void* exported_pool() {
    int descriptor = 0;
    must(cudaMemPoolExportToShareableHandle(&descriptor, shareable_pool(), cudaMemHandleTypePosixFileDescriptor, 0));
    return reinterpret_cast<void*>(static_cast<std::intptr_t>(descriptor));
}

void describe_pointer(Answer& answer, const void* address) {
    cudaPointerAttributes found;
    std::memset(&found, 1, sizeof found);
    const auto name = [&](const void* other) {
        return other == nullptr ? "null" : other == address ? "same" : "other";
    };
    answer << cudaPointerGetAttributes(&found, address) << found.type << found.device << name(found.devicePointer)
           << name(found.hostPointer);
}

/// Gives the code, and what became of an output that was not null.
template <class Allocate>
void describe_allocation(Answer& answer, Allocate allocate) {
    void* address = &answer;
    answer << allocate(&address) << (address == &answer ? "untouched," : address == nullptr ? "null," : "set,");
}

void ask_for_allocations_of(Answer& answer, std::size_t bytes) {
    describe_allocation(answer, [&](void** out) { return cudaMalloc(out, bytes); });
    describe_allocation(answer, [&](void** out) { return cudaMallocPitch(out, unread, bytes, 1); });
    describe_allocation(answer, [&](void** out) { return cudaMallocAsync(out, bytes, stream()); });
    describe_allocation(answer, [&](void** out) { return cudaMallocFromPoolAsync(out, bytes, pool(), stream()); });
}

} // namespace

void add_memory_questions(Questions& questions) {
    // Too much of the host's or of managed memory can harm the machine, so those sizes are counts.
    ASK(cudaMalloc, unread, 256);
    ASK(cudaMallocPitch, unread, unread, 100, 4);
    ASK(cudaMalloc3D, unread, cudaExtent{100, 4, 2});
    ASK(cudaMallocManaged, unread, Count{256}, cudaMemAttachGlobal);
    ASK(cudaMallocHost, unread, Count{256});
    ASK(cudaHostAlloc, unread, Count{256}, cudaHostAllocMapped);
    ASK(cudaFree, new_device_memory());
    ASK_ABOUT("of null", cudaFree, nullptr);
    ASK(cudaFreeHost, make(cudaMallocHost, 256));
    ASK(cudaHostRegister, new_pages(), Count{memory_bytes}, cudaHostRegisterMapped);
    ASK(cudaHostUnregister, new_registered_pages());
    ASK(cudaHostGetDevicePointer, unread, pinned_memory(), 0);
    ASK(cudaHostGetFlags, unread, pinned_memory());
    ASK(cudaPointerGetAttributes, unread, device_memory());
    ASK(cudaMemGetInfo, unread, unread);

    ASK(cudaMallocAsync, unread, 256, stream());
    ASK(cudaMallocFromPoolAsync, unread, 256, pool(), stream());
    ASK(cudaFreeAsync, new_pool_memory(), stream());
    ASK(cudaDeviceGetDefaultMemPool, unread, 0);
    ASK(cudaDeviceGetMemPool, unread, 0);
    ASK(cudaDeviceSetMemPool, 0, make(cudaDeviceGetDefaultMemPool, 0));
    ASK(cudaMemPoolCreate, unread, &pool_properties);
    ASK(cudaMemPoolDestroy, make(cudaMemPoolCreate, &pool_properties));
    ASK(cudaMemPoolTrimTo, pool(), 0);
    ASK(cudaMemPoolGetAttribute, pool(), cudaMemPoolAttrReleaseThreshold, unread);
    ASK(cudaMemPoolSetAttribute, pool(), cudaMemPoolAttrReleaseThreshold, unread);
    ASK(cudaMemPoolGetAccess, unread, pool(), kept(device_0));
    ASK(cudaMemPoolSetAccess, pool(), kept<cudaMemAccessDesc>({device_0, cudaMemAccessFlagsProtReadWrite}), Count{1});
    ASK(cudaMemPoolExportToShareableHandle, unread, shareable_pool(), cudaMemHandleTypePosixFileDescriptor, 0);
    ASK(cudaMemPoolImportFromShareableHandle, unread, exported_pool(), cudaMemHandleTypePosixFileDescriptor, 0);
    ASK(cudaMemPoolExportPointer, unread, new_pool_memory(shareable_pool()));
    ASK(cudaMemPoolImportPointer, unread, shareable_pool(), unread);

    ASK(cudaMemRangeGetAttribute, unread, Count{4}, cudaMemRangeAttributeReadMostly, managed_memory(), 4096);
    ASK(cudaMemRangeGetAttributes, kept<void*>(unread), kept<std::size_t>(4), kept(cudaMemRangeAttributeReadMostly),
        Count{1}, managed_memory(), 4096);
    ASK(cudaStreamAttachMemAsync, stream(), managed_memory(), 0, cudaMemAttachGlobal);
#if CUDART_VERSION < 13000
    ASK_ABOUT("for an ordinal", cudaMemAdvise, managed_memory(), 4096, cudaMemAdviseSetPreferredLocation, 0);
    ASK(cudaMemAdvise_v2, managed_memory(), 4096, cudaMemAdviseSetPreferredLocation, device_0);
    ASK_ABOUT("to an ordinal", cudaMemPrefetchAsync, managed_memory(), 4096, 0, stream());
    ASK(cudaMemPrefetchAsync_v2, managed_memory(), 4096, device_0, 0, stream());
#else
    ASK(cudaMemAdvise, managed_memory(), 4096, cudaMemAdviseSetPreferredLocation, device_0);
    ASK(cudaMemPrefetchAsync, managed_memory(), 4096, device_0, 0, stream());
    ASK(cudaMemPrefetchBatchAsync, kept<void*>(managed_memory()), kept<std::size_t>(4096), Count{1}, kept(device_0),
        unread, Count{1}, 0, stream());
    ASK(cudaMemDiscardBatchAsync, kept<void*>(managed_memory()), kept(memory_bytes), Count{1}, 0, stream());
    ASK(cudaMemDiscardAndPrefetchBatchAsync, kept<void*>(managed_memory()), kept(memory_bytes), Count{1},
        kept(device_0), unread, Count{1}, 0, stream());
    ASK(cudaMemGetDefaultMemPool, unread, kept(device_0), cudaMemAllocationTypePinned);
    ASK(cudaMemGetMemPool, unread, kept(device_0), cudaMemAllocationTypePinned);
    ASK(cudaMemSetMemPool, kept(device_0), cudaMemAllocationTypePinned, make(cudaDeviceGetDefaultMemPool, 0));
#endif

    questions.add("the output of an allocation of nothing", [](Answer& answer) {
        ask_for_allocations_of(answer, 0);
        describe_allocation(answer, [](void** out) { return cudaMallocHost(out, 0); });
        describe_allocation(answer, [](void** out) { return cudaHostAlloc(out, 0, 0); });
        describe_allocation(answer, [](void** out) { return cudaMallocManaged(out, 0, cudaMemAttachGlobal); });
    });
    questions.add("the output of an allocation of too much",
                  [](Answer& answer) { ask_for_allocations_of(answer, std::size_t{1} << 50); });
    questions.add("the shape of pitched memory", [](Answer& answer) {
        for (const cudaExtent extent : {cudaExtent{100, 4, 2}, {513, 1, 1}, {100, 0, 2}, {100, 4, 0}, {0, 4, 2}}) {
            const cudaPitchedPtr memory = make(cudaMalloc3D, extent);
            answer << (memory.ptr != nullptr) << memory.pitch << memory.xsize << std::to_string(memory.ysize) + ',';
        }
    });
    questions.add("freeing memory of the wrong kind", [](Answer& answer) {
        char* const freed = new_device_memory(4 << 20);
        answer << cudaFree(freed) << cudaFree(freed) << cudaFree(device_memory() + 256) << cudaFree(pageable_memory())
               << cudaFree(pinned_memory()) << cudaFreeHost(device_memory()) << cudaFreeHost(pageable_memory())
               << cudaFreeHost(new_registered_pages()) << cudaFree(new_pool_memory())
               << cudaFree(make(cudaGetSymbolAddress, device_variable)) << cudaHostUnregister(pageable_memory())
               << cudaHostUnregister(pinned_memory()) << cudaHostRegister(new_registered_pages(), 4096, 0);
    });
    questions.add("the flags of the host's memory", [](Answer& answer) {
        for (const unsigned flags : {0, 1, 2, 4, 7})
            answer << make(cudaHostGetFlags, make(cudaHostAlloc, 256, flags));
        answer << make(cudaHostGetFlags, pinned_memory()) << cudaHostGetFlags(unread, pageable_memory())
               << cudaHostGetDevicePointer(unread, pageable_memory(), 0);
    });

    const std::pair<const char*, const void* (*)()> pointers[] = {
        {"null", []() -> const void* { return nullptr; }},
        {"device memory", []() -> const void* { return device_memory() + 3; }},
        {"pageable memory", []() -> const void* { return pageable_memory(); }},
        {"pinned memory", []() -> const void* { return pinned_memory() + 3; }},
        {"registered memory", []() -> const void* { return new_registered_pages(); }},
        {"managed memory", []() -> const void* { return managed_memory() + 3; }},
        {"a pool's memory", []() -> const void* { return new_pool_memory(); }},
        {"a variable's address", []() -> const void* { return make(cudaGetSymbolAddress, device_variable); }},
        {"a variable's shadow", [] { return device_variable; }},
        {"a managed variable", []() -> const void* { return &managed_variable(); }}};
    for (const auto& pointer : pointers)
        questions.add(std::string("the attributes of ") + pointer.first,
                      [=](Answer& answer) { describe_pointer(answer, pointer.second()); });
}

} // namespace differential
