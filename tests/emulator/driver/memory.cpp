// Allocations, pools, virtual memory and copies.
#include "tests/emulator/driver/fixture.hpp"

#include <numeric>

namespace {

constexpr sys::MemLocation first_device{sys::mem_location_type_device, {0}};

std::size_t free_memory() {
    return make<std::size_t>(cu().MemGetInfo_v2, nullptr);
}

} // namespace

SIM_TEST("a device runs out of the memory that it was given") {
    const auto total = make<std::size_t>(cu().DeviceTotalMem_v2, 0);
    sim::set_device_memory(0, total - free_memory() + 1000);
    sys::Deviceptr first = allocate(600), second = 0;
    CHECK(free_memory() == 400);
    GIVES(out_of_memory, MemAlloc_v2(&second, 600));
    OK(MemFree_v2(first));
    OK(MemAlloc_v2(&second, 600));
    sim::set_device_memory(0, total);
}

SIM_TEST("stale pointers and overruns are refused") {
    const sys::Deviceptr address = allocate(16);
    char host[32]{};
    GIVES(invalid_value, MemcpyHtoD_v2(address + 8, host, 9));
    CHECK_CONTAINS(sim::explanation(), "9 bytes at offset 8 overrun an allocation of 16");
    GIVES(invalid_value, MemsetD32_v2(address, 0, 5));
    GIVES(invalid_value, MemsetD32_v2(address + 2, 0, 1));
    GIVES(invalid_value, MemsetD32_v2(address, 0, SIZE_MAX / 4 + 2));
    GIVES(invalid_value, MemsetD2D8_v2(address, 8, 0, 4, 3));
    GIVES(invalid_value, MemcpyDtoH_v2(as<void>(address), address, 4));
    GIVES(invalid_value, MemFree_v2(address + 1));
    OK(MemFree_v2(address));
    GIVES(invalid_value, MemFree_v2(address));
    GIVES(invalid_value, Memcpy(reinterpret_cast<sys::Deviceptr>(host), address, 4));
    CHECK_CONTAINS(sim::explanation(), "freed");
}

SIM_TEST("an allocation above 4 GiB has a far end") {
    constexpr std::size_t far = std::size_t{5} << 30;
    const sys::Deviceptr address = allocate(far + 4);
    OK(MemsetD32_v2(address, 1, 1));
    OK(MemsetD32_v2(address + far, 2, 1));
    CHECK(make<int>(cu().MemcpyDtoH_v2, address + far, 4) == 2);
    CHECK(make<int>(cu().MemcpyDtoH_v2, address, 4) == 1);
}

SIM_TEST("an asynchronous copy is done with pageable memory when it returns, but not with pinned") {
    const sys::Deviceptr address = word();
    int pageable = 1;
    OK(MemcpyHtoDAsync_v2(address, &pageable, 4, stream));
    pageable = 2;
    CHECK(*as<int>(address) == 0);
    OK(MemcpyDtoHAsync_v2(&pageable, address, 4, stream));
    CHECK(pageable == 1);

    auto* pinned = static_cast<int*>(make<void*>(cu().MemAllocHost_v2, 4));
    *pinned = 3;
    OK(MemcpyHtoDAsync_v2(address, pinned, 4, stream));
    *pinned = 4;
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(address) == 4);

    OK(MemHostRegister_v2(&pageable, 4, 0));
    GIVES(host_memory_already_registered, MemHostRegister_v2(&pageable, 2, 0));
    OK(MemcpyDtoHAsync_v2(&pageable, address, 4, stream));
    CHECK(pageable == 1);
    OK(MemHostUnregister(&pageable));
    CHECK(pageable == 4);
    GIVES(host_memory_not_registered, MemHostUnregister(&pageable));
}

SIM_TEST("a blocking copy within a device returns early") {
    const sys::Deviceptr from = word(), to = word();
    OK(MemsetD32_v2(from, 5, 1));
    OK(MemcpyDtoD_v2(to, from, 4));
    CHECK(*as<int>(to) == 0);
    OK(StreamSynchronize(nullptr));
    CHECK(*as<int>(to) == 5);
}

SIM_TEST("a box is copied into an array and out again") {
    const sys::Array3dDescriptor shape{4, 3, 2, sys::ad_format_unsigned_int16, 1, 0};
    const auto array = make<sys::Array>(cu().Array3DCreate_v2, &shape);
    std::uint16_t all[24], part[4]{};
    std::iota(all, all + 24, std::uint16_t{0});
    const sys::Memcpy3d in{.srcMemoryType = sys::memorytype_host,
                           .srcHost = all,
                           .srcPitch = 8,
                           .srcHeight = 3,
                           .dstMemoryType = sys::memorytype_array,
                           .dstArray = array,
                           .WidthInBytes = 8,
                           .Height = 3,
                           .Depth = 2};
    OK(Memcpy3DAsync_v2(&in, stream));
    sys::Memcpy3d out{.srcXInBytes = 4,
                      .srcY = 2,
                      .srcMemoryType = sys::memorytype_array,
                      .srcArray = array,
                      .dstMemoryType = sys::memorytype_host,
                      .dstHost = part,
                      .dstPitch = 4,
                      .dstHeight = 1,
                      .WidthInBytes = 4,
                      .Height = 1,
                      .Depth = 2};
    OK(Memcpy3DAsync_v2(&out, stream));
    CHECK(std::vector(part, part + 4) == std::vector<std::uint16_t>{10, 11, 22, 23});
    out.srcZ = 1;
    GIVES(invalid_value, Memcpy3D_v2(&out));
    GIVES(invalid_value, MemcpyAtoH_v2(part, array, 1, 2));
}

SIM_TEST("memory freed in one stream's order faults a stream that was not joined to it") {
    const auto address = make<sys::Deviceptr>(cu().MemAllocAsync, 4, stream);
    const sys::Stream other = new_stream();
    OK(MemsetD32Async(address, 1, 1, stream));
    OK(MemsetD32Async(address, 2, 1, other));
    OK(MemFreeAsync(address, stream));
    OK(StreamSynchronize(stream));
    GIVES(illegal_address, StreamSynchronize(other));
    CHECK_CONTAINS(sim::explanation(), "freed before it ran");
}

SIM_TEST("a pool keeps memory up to its threshold, until it is trimmed") {
    const sys::MemPoolProps properties{.allocType = sys::mem_allocation_type_pinned, .location = first_device};
    const auto pool = make<sys::MemoryPool>(cu().MemPoolCreate, &properties);
    const auto attribute = [&](sys::MemPoolAttribute which) {
        std::uint64_t value = 0;
        OK(MemPoolGetAttribute(pool, which, &value));
        return value;
    };
    const std::size_t before = free_memory();
    std::uint64_t keep = 4 << 20;
    OK(MemPoolSetAttribute(pool, sys::mempool_attr_release_threshold, &keep));
    const auto address = make<sys::Deviceptr>(cu().MemAllocFromPoolAsync, 10 << 20, pool, stream);
    CHECK(attribute(sys::mempool_attr_used_mem_current) == 10 << 20);
    CHECK(make<sys::MemoryPool>(cu().PointerGetAttribute, sys::pointer_attribute_mempool_handle, address) == pool);
    OK(MemFreeAsync(address, stream));
    OK(StreamSynchronize(stream));
    CHECK(attribute(sys::mempool_attr_reserved_mem_current) == keep);
    CHECK(free_memory() == before - keep);
    OK(MemPoolTrimTo(pool, 0));
    CHECK(free_memory() == before);
    OK(MemPoolDestroy(pool));
}

SIM_TEST("advice on managed memory is remembered page by page") {
    const auto address = make<sys::Deviceptr>(cu().MemAllocManaged, 3 * 4096, sys::mem_attach_global);
    const auto attribute = [&](sys::MemRangeAttribute which, std::size_t offset, std::size_t size) {
        return make<int>(cu().MemRangeGetAttribute, sizeof(int), which, address + offset, size);
    };
    OK(MemAdvise(address + 4096, 1, sys::mem_advise_set_read_mostly, 0));
    OK(MemPrefetchAsync(address, 8192, 1, stream));
    CHECK(attribute(sys::mem_range_attribute_read_mostly, 4096, 4096) == 1);
    CHECK(attribute(sys::mem_range_attribute_read_mostly, 0, 8192) == 0);
    CHECK(attribute(sys::mem_range_attribute_last_prefetch_location, 0, 8192) == 1);
    CHECK(attribute(sys::mem_range_attribute_last_prefetch_location, 0, 8193) == sys::device_invalid);
    CHECK(make<unsigned>(cu().PointerGetAttribute, sys::pointer_attribute_is_managed, address) == 1);
    GIVES(invalid_value, MemPrefetchAsync(word(), 4, 0, stream));
}

SIM_TEST("virtual memory joins mappings, and keeps its contents from one address to the next") {
    const sys::MemAllocationProp properties{.type = sys::mem_allocation_type_pinned, .location = first_device};
    const sys::MemAccessDesc access{first_device, sys::mem_access_flags_prot_readwrite};
    const auto size =
        make<std::size_t>(cu().MemGetAllocationGranularity, &properties, sys::mem_alloc_granularity_minimum);
    const auto base = make<sys::Deviceptr>(cu().MemAddressReserve, 3 * size, 0, 0, 0);
    const auto first = make<sys::MemGenericAllocationHandle>(cu().MemCreate, size, &properties, 0);
    const auto second = make<sys::MemGenericAllocationHandle>(cu().MemCreate, size, &properties, 0);
    OK(MemMap(base, size, 0, first, 0));
    GIVES(invalid_value, MemMap(base, size, 0, second, 0));
    GIVES(not_supported, MemMap(base + size, size, 0, first, 0));
    OK(MemMap(base + size, size, 0, second, 0));
    GIVES(invalid_value, MemsetD32_v2(base, 0, 1));
    OK(MemSetAccess(base, 2 * size, &access, 1));
    OK(MemsetD32_v2(base + size - 4, 7, 2));
    GIVES(invalid_value, MemsetD32_v2(base + 2 * size - 4, 7, 2));
    OK(CtxSynchronize());
    OK(MemUnmap(base, 2 * size));
    OK(MemRelease(first));

    OK(MemMap(base + 2 * size, size, 0, second, 0));
    OK(MemRelease(second));
    OK(MemSetAccess(base + 2 * size, size, &access, 1));
    CHECK(make<int>(cu().MemcpyDtoH_v2, base + 2 * size, 4) == 7);
    GIVES(invalid_value, MemAddressFree(base, 3 * size));
    const std::size_t while_mapped = free_memory();
    OK(MemUnmap(base + 2 * size, size));
    CHECK(free_memory() == while_mapped + size);
    OK(MemAddressFree(base, 3 * size));
}

TEST_CASE_FIXTURE(Gpu, "queued work over two mappings faults if the second is unmapped" * simulator) {
    constexpr std::size_t size = 2 << 20;
    sys::MemAllocationProp properties{};
    properties.type = sys::mem_allocation_type_pinned;
    properties.location.type = sys::mem_location_type_device;
    const sys::MemAccessDesc access{properties.location, sys::mem_access_flags_prot_readwrite};
    const auto base = make<sys::Deviceptr>(cu().MemAddressReserve, 2 * size, 0, 0, 0);
    for (const sys::Deviceptr address : {base, base + size}) {
        const auto memory = make<sys::MemGenericAllocationHandle>(cu().MemCreate, size, &properties, 0);
        OK(MemMap(address, size, 0, memory, 0));
        OK(MemRelease(memory));
    }
    OK(MemSetAccess(base, 2 * size, &access, 1));
    OK(MemsetD32Async(base + size - 4, 7, 2, stream));
    OK(MemUnmap(base + size, size));
    GIVES(illegal_address, StreamSynchronize(stream));
    sim::clear_fault();
    OK(MemUnmap(base, size));
    OK(MemAddressFree(base, 2 * size));
}
