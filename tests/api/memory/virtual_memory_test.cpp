// Address ranges, physical memory and DeviceVector.
#include "tests/api/suite.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/graph.hpp>
#include <latecu/sim.hpp>
#include <latecu/virtual_memory.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>

using test::scale_kernel;

GPU_TEST("a view spans neighbouring mappings, which outlive their physical memory's owner") {
    const std::size_t page = page_size(gpu.device());
    const AddressRange range(gpu, 3 * page + 1, {.alignment = 8 * page});
    CHECK(range.size_bytes() == 4 * page);
    CHECK(range.native() % (8 * page) == 0);
    CHECK(PhysicalMemory(gpu, 1).size_bytes() == page);
    range.map(page, PhysicalMemory(gpu, page));
    range.map(2 * page, PhysicalMemory(gpu, 2 * page));

    const DeviceSpan<int> seam = range.view<int>(2 * page - 2 * sizeof(int), 4);
    stream.copy(std::vector{1, 2, 3, 4}, seam);
    stream.launch(scale_kernel(gpu), cover(4), seam, seam, 10, seam.size());
    stream.synchronize();
    CHECK(test::download(seam) == std::vector{10, 20, 30, 40});
    CHECK(test::download(range.view<const int>(2 * page, 2)) == std::vector{30, 40});
}

GPU_TEST("physical memory keeps its contents from one address to the next") {
    const std::size_t page = page_size();
    const AddressRange range(gpu, 2 * page);
    const PhysicalMemory memory(gpu, page);
    range.map(0, memory);
    test::delay(stream);
    stream.fill(range.view<int>(0, 3), 7);
    range.unmap(0, page);
    CHECK(stream.query());
    CHECK_ERROR("nothing is mapped at offset 0", range.view<int>(0, 3));

    const AddressRangeRef reference = range;
    reference.map(page, PhysicalMemoryRef::from_native(gpu, memory.native(), page));
    CHECK(test::download(range.view<int>(page, 3)) == std::vector{7, 7, 7});
}

GPU_TEST("physical memory can be at two addresses at once" * test::real_gpu) {
    const std::size_t page = page_size();
    const AddressRange ring(gpu, 2 * page);
    const PhysicalMemory memory(gpu, page);
    ring.map(0, memory);
    ring.map(page, memory);
    copy(std::vector{1, 2, 3, 4}, ring.view<int>(page - 2 * sizeof(int), 4));
    CHECK(test::download(ring.view<int>(0, 2)) == std::vector{3, 4});
}

GPU_TEST("access is set for each mapping") {
    const Device device = gpu.device();
    const std::size_t page = page_size(device);
    const AddressRange range(gpu, 3 * page);
    range.map(0, PhysicalMemory(gpu, page));
    range.map(page, PhysicalMemory(gpu, page), MemoryAccess::none);
    CHECK(range.access(1, device) == MemoryAccess::read_write);
    CHECK(range.access(page, device) == MemoryAccess::none);
    CHECK(range.access(2 * page, device) == MemoryAccess::none);

    fill(range.view<int>(0, 2), 4);
    range.set_access(0, 2 * page, device, MemoryAccess::read);
    range.set_access(page, page, device, MemoryAccess::read_write);
    CHECK(range.access(0, device) == MemoryAccess::read);
    stream.launch(scale_kernel(gpu), cover(2), range.view<const int>(0, 2), range.view<int>(page, 2), 2, 2U);
    stream.synchronize();
    CHECK(test::download(range.view<int>(page, 2)) == std::vector{8, 8});
}

GPU_TEST("an address range refuses what does not fit its mappings") {
    const std::size_t page = page_size();
    const AddressRange range(gpu, 4 * page);
    const PhysicalMemory one(gpu, page);
    const PhysicalMemory two(gpu, 2 * page);
    range.map(page, two);

    CHECK_ERROR("already mapped", range.map(page, one));
    CHECK_ERROR("already mapped", range.map(2 * page, one));
    CHECK_ERROR("already mapped", range.map(0, two));
    CHECK_ERROR("multiple of the page size", range.map(512, one));
    CHECK_ERROR("reach outside", range.map(3 * page, two));
    CHECK_ERROR("reach outside", range.map(SIZE_MAX, one));
    CHECK_ERROR("whole mappings", range.unmap(page, page));
    CHECK_ERROR("whole mappings", range.set_access(2 * page, page, gpu.device(), MemoryAccess::read));
    CHECK_ERROR("nothing is mapped", range.unmap(page, 3 * page));
    CHECK_ERROR("nothing is mapped", range.view<char>(page, 2 * page + 1));
    CHECK_ERROR("alignment", range.view<int>(page + 1, 1));
    CHECK_ERROR("a capture forbids", Graph::capture(stream, [&] { range.unmap(page, 2 * page); }));
    CHECK_ERROR("physical memory holds nothing", range.map(0, PhysicalMemory()));
    CHECK_ERROR("address range holds nothing", AddressRange().view<int>(0, 0));
    CHECK_ERROR("at least one byte", PhysicalMemory(gpu, 0));
    CHECK_ERROR("more than any machine", AddressRange(gpu, SIZE_MAX));
    CHECK_ERROR("power of two", AddressRange(gpu, page, {.alignment = 3}));
    CHECK_ERROR("preferred address", AddressRange(gpu, page, {.preferred_address = 1}));
    CHECK_ERROR("The request was for", PhysicalMemory(gpu, 2 * gpu.device().total_memory()));

    fill(range.view<char>(page, 2 * page), 'a');
    CHECK(test::download(range.view<char>(3 * page - 1, 1)) == std::vector{'a'});
}

GPU_TEST("a vector grows in place while work uses it") {
    const std::size_t per_page = page_size() / sizeof(int);
    DeviceVector<int> vector(stream);
    const int* const address = vector.data();
    CHECK(vector.empty());
    CHECK(vector.capacity() == 0);
    CHECK(vector.max_size() == gpu.device().total_memory() / sizeof(int));

    vector.append(std::vector{1, 2, 3});
    CHECK(vector.capacity() == per_page);
    const DeviceSpan<int> early = vector;
    const auto scale = scale_kernel(gpu);
    test::delay(stream);
    stream.launch(scale, cover(3), vector, vector, 5, vector.size());
    vector.resize(2 * per_page - 1);
    stream.fill(vector.subspan(3), 9);
    vector.append(early);

    CHECK(vector.data() == address);
    CHECK(vector.capacity() == 3 * per_page);
    std::vector expected(2 * per_page + 2, 9);
    for (const auto start : {expected.begin(), expected.end() - 3})
        std::copy_n(std::array{5, 10, 15}.begin(), 3, start);
    CHECK((test::download(vector) == expected));
    CHECK(test::download(early) == std::vector{5, 10, 15});
}

GPU_TEST("a vector starts from a count, a list or any memory") {
    CHECK(DeviceVector<int>(stream, 5).size() == 5);
    CHECK(test::download(DeviceVector<int>(stream, {5})) == std::vector{5});
    CHECK(test::download(DeviceVector<int>(stream, DeviceBuffer<int>(stream, {1, 2}))) == std::vector{1, 2});
    CHECK_ERROR("max_size() of 2", DeviceVector<int>(gpu, test::iota(3), {.max_size = 2}));
}

GPU_TEST("a vector gives memory back only when asked") {
    constexpr std::size_t piece = std::size_t{64} << 20;
    DeviceVector<char> vector(gpu, {'a', 'b', 'c'});
    vector.reserve(page_size() + 2 * piece);
    CHECK(vector.size() == 3);
    vector.resize(page_size() + 1);
    vector.shrink_to_fit();
    CHECK(vector.capacity() == page_size() + piece);
    vector.resize(2);
    CHECK(vector.capacity() == page_size() + piece);
    vector.shrink_to_fit();
    CHECK(vector.capacity() == page_size());
    vector.append(std::vector{'z'});
    CHECK(test::download(vector) == std::vector{'a', 'b', 'z'});
    vector.clear();
    vector.shrink_to_fit();
    CHECK(vector.capacity() == 0);
}

GPU_TEST("a vector waits for its work before it dies") {
    DeviceVector<int> vector;
    SUBCASE("on a stream") {
        vector = DeviceVector<int>(stream, 100);
    }
    SUBCASE("on a context") {
        vector = DeviceVector<int>(gpu, 100);
    }
    test::delay(stream);
    stream.fill(vector, 1);
    vector.reset();
    CHECK(stream.query());
    CHECK_ERROR("vector holds nothing", vector.resize(1));
}

GPU_TEST("memory that must wait for its context leaves another thread's capture alone") {
    const std::size_t page = page_size();
    const DeviceBuffer<int> result(gpu, {0});
    const Stream busy(gpu);
    AddressRange range(gpu, page);
    range.map(0, PhysicalMemory(gpu, page));
    DeviceVector<int> vector(gpu, 1);
    test::delay(busy);
    busy.fill(range.view<int>(0, 1), 1);
    busy.fill(vector, 1);

    const Graph graph = Graph::capture(stream, [&] {
        std::thread([&] {
            vector.clear();
            CHECK_ERROR("a capture forbids", vector.shrink_to_fit());
            CHECK_ERROR("a capture forbids", range.unmap(0, page));
            vector.reset();
            range.reset();
        }).join();
        stream.fill(result, 7);
    });
    CHECK_NOTHROW(busy.synchronize());
    stream.launch(ExecutableGraph(graph));
    stream.synchronize();
    CHECK(test::download(result) == std::vector{7});
}

GPU_TEST("memory stays mapped for its work while a foreign capture forbids waiting") {
    const Stream busy(gpu);
    DeviceVector<int> vector(gpu, 1);
    test::delay(busy);
    busy.fill(vector, 1);
    REQUIRE(driver().StreamBeginCapture_v2(stream.native(), sys::stream_capture_mode_thread_local) == sys::success);
    std::thread([&] { vector.reset(); }).join();
    sys::Graph graph = nullptr;
    REQUIRE(driver().StreamEndCapture(stream.native(), &graph) == sys::success);
    driver().GraphDestroy(graph);
    CHECK_NOTHROW(busy.synchronize());
}

GPU_TEST("a vector that cannot grow stays as it was") {
    DeviceVector<int> vector(stream, 0, {.max_size = 4});
    CHECK_ERROR("reserve() before the capture", Graph::capture(stream, [&] { vector.resize(1); }));
    vector.append(std::vector{1, 2, 3});
    CHECK(vector.capacity() == 4);
    CHECK_ERROR("max_size() of 4", vector.append(std::vector{4, 5}));
    CHECK_ERROR("negative", vector.resize(-1));
    CHECK_ERROR("own device", vector.set_access(gpu.device(), MemoryAccess::read));
    CHECK(test::download(vector) == std::vector{1, 2, 3});
    CHECK_ERROR("overflows", DeviceVector<int>(gpu, 0, {.max_size = SIZE_MAX}));
    CHECK_ERROR("stream holds nothing", DeviceVector<int>(StreamRef()));
}

GPU_TEST("a failure at any step of growing is undone" * test::simulator) {
    DeviceVector<char> vector(gpu, 1);
    fill(vector, 'a');
    const std::size_t free = gpu.memory_info().free;
    for (const char* function : {"cuMemCreate", "cuMemMap", "cuMemSetAccess"}) {
        CAPTURE(function);
        sim::fail(function, sys::error_out_of_memory, {.after = 1});
        const std::string error = test::error_of([&] { vector.resize(100 << 20); });
        CHECK_CONTAINS(error, function);
        CHECK_CONTAINS(error, "The request was for 98.0 MiB");
        sim::clear_failures();
        CHECK(vector.capacity() == page_size());
        CHECK(gpu.memory_info().free == free);
        CHECK(test::download(vector) == std::vector{'a'});
    }
}

GPU_TEST("another device reaches a vector, and what is added to it later" * test::two_devices *
         test::supported<Feature::peer_access>) {
    const Context other(Device(gpu.device().info().peers.front()));
    const Stream theirs(other);
    const std::size_t per_page = page_size() / sizeof(int);
    DeviceVector<int> vector(gpu, per_page);
    vector.set_access(other.device(), MemoryAccess::read_write);
    vector.resize(per_page + 1);
    const DeviceSpan<int> seam = vector.subspan(per_page - 1);
    fill(seam, 2);
    theirs.launch(scale_kernel(other), cover(2), seam, seam, 3, seam.size());
    theirs.synchronize();
    CHECK(test::download(seam) == std::vector{6, 6});
}

TEST_CASE("a device without virtual memory is named as the reason" * test::simulator) {
    if (!test::isolated())
        return;
    sim::set_device_attribute(0, sys::device_attribute_virtual_memory_management_supported, 0);
    const Context gpu;
    CHECK_FALSE(gpu.device().supports(Feature::virtual_memory));
    CHECK_ERROR("virtual_memory needs a device", AddressRange(gpu, 1));
    CHECK_ERROR("virtual_memory needs a device", PhysicalMemory(gpu, 1));
    CHECK_ERROR("virtual_memory needs a device", DeviceVector<int>(gpu));
}
