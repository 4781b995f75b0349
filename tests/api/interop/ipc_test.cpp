// Sharing with a second process, which is the same test run again with a parcel of handles to open.
#include "tests/api/suite.hpp"

#include <latecu/device_vector.hpp>
#include <latecu/ipc.hpp>
#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>
#include <latecu/stream_values.hpp>

#include <cstdlib>
#include <cstring>
#include <optional>

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace {

constexpr const char* parcel_variable = "LATECU_TEST_PARCEL";

template <class Parcel>
void run_second_process(const Parcel& parcel) {
    static_assert(std::is_trivially_copyable_v<Parcel>);
    const test::TempDir folder;
    const std::string path = folder.write("parcel", {reinterpret_cast<const char*>(&parcel), sizeof parcel});
    const std::string name = doctest::getContextOptions()->currentTest->m_name;
    const test::Finished child = test::run({test::own_path(), "--test-case=" + name}, {{parcel_variable, path}});
    INFO(child.out, child.err);
    CHECK(child.exit_code == 0);
    CHECK_CONTAINS(child.out, "\n1 passed, 0 failed");
}

/// Empty in the first process.
template <class Parcel>
std::optional<Parcel> received() {
    const char* const path = std::getenv(parcel_variable);
    if (path == nullptr)
        return {};
    const std::string bytes = test::read_file(path);
    REQUIRE(bytes.size() == sizeof(Parcel));
    Parcel parcel;
    std::memcpy(static_cast<void*>(&parcel), bytes.data(), sizeof parcel);
    return parcel;
}

void scale_in_place(StreamRef stream, DeviceSpan<int> values, int factor) {
    const auto scale = test::scale_kernel(stream.context());
    stream.launch(scale, cover(values.size()), values, values, factor, values.size());
    stream.synchronize();
}

} // namespace

GPU_TEST("a second process works on buffers and parts of them" * test::real_gpu * test::supported<Feature::ipc>) {
    struct Parcel {
        IpcMemoryHandle whole, middle, image;
    };
    if (const auto parcel = received<Parcel>()) {
        const IpcBuffer<int> whole(gpu, parcel->whole);
        const IpcBuffer<int> middle(gpu, parcel->middle);
        CHECK(test::download(whole) == std::vector{1, 2, 3, 4, 5});
        scale_in_place(stream, middle, 10);
        CHECK(test::download(whole) == std::vector{1, 20, 30, 40, 5});

        // These come after the kernel: once one opening of an allocation is closed, compute-sanitizer forgets them all.
        CHECK(IpcBuffer<void>(gpu, parcel->whole).element_size() == sizeof(int));

        IpcMemoryHandle damaged = parcel->middle;
        damaged.offset = std::size_t{1} << 40;
        CHECK_ERROR("its allocation has", IpcBuffer<int>(gpu, damaged));
        CHECK(pointer_info(middle.data()).kind == MemoryKind::device);

        const IpcBuffer<short, 2> image(gpu, parcel->image);
        test::delay(stream); // Closing must wait for the fill.
        stream.fill(image, short{7});
        return;
    }
    const DeviceBuffer<int> neighbour(gpu, {-1, -1}); // The driver packs small allocations together.
    const DeviceBuffer<int> values(gpu, {1, 2, 3, 4, 5});
    const DeviceBuffer2D<short> image(gpu, {3, 3});
    fill(image, short{0});
    const Parcel parcel{share(values), share(values.subspan(1, 3)), share(image.subview({1, 1}, {2, 2}))};
    run_second_process(parcel);
    CHECK(test::download(values) == std::vector{1, 20, 30, 40, 5});
    CHECK(test::download(neighbour) == std::vector{-1, -1});
    CHECK(test::download(image) == std::vector<short>{0, 0, 0, 0, 7, 7, 0, 7, 7});
    CHECK_ERROR("only in another process", IpcBuffer<int>(gpu, parcel.whole));
}

GPU_TEST("a second process waits for an event" * test::real_gpu * test::supported<Feature::ipc> *
         test::supported<Feature::stream_memory_operations>) {
    struct Parcel {
        IpcMemoryHandle go, values;
        IpcEventHandle filled;
    };
    if (const auto parcel = received<Parcel>()) {
        const IpcBuffer<std::uint32_t> go(gpu, parcel->go);
        const IpcBuffer<int> values(gpu, parcel->values);
        const IpcEvent filled(gpu, parcel->filled);
        CHECK_FALSE(filled.query());
        fill(go, 1U);
        stream.wait(filled);
        scale_in_place(stream, values, 7);
        CHECK(filled.query());
        return;
    }
    const DeviceBuffer<std::uint32_t> go(gpu, {0U});
    const DeviceBuffer<int> values(gpu, {0, 0});
    const PinnedBuffer<int> sixes(gpu, 2);
    fill(sixes, 6);
    const Event filled(gpu, {.interprocess = true});
    const Parcel parcel{share(go), share(values), share(filled)};
    wait_value(stream, go, 1U);
    test::delay(stream);
    stream.copy(sixes, values);
    filled.record(stream);
    run_second_process(parcel);
    fill(go, 1U); // In case the other process did not get that far.
    CHECK(test::download(values) == std::vector{42, 42});
}

GPU_TEST("memory and handles that cannot be shared are refused") {
    CHECK_ERROR("made on a stream cannot be shared", share(DeviceBuffer<int>(stream, 4)));
    CHECK_ERROR("made on a stream cannot be shared", share(DeviceBuffer<int>(stream, 4).subspan(1, 2)));
    CHECK_ERROR("no elements", share(DeviceBuffer<int>(gpu, 0)));
    CHECK_ERROR("holds nothing", share(DeviceBuffer<int>()));
    CHECK_ERROR("event holds nothing", share(Event()));
    CHECK_ERROR("physical memory holds nothing", share(PhysicalMemory()));

    CHECK_ERROR("IpcMemoryHandle holds nothing", IpcBuffer<int>(gpu, {}));
    CHECK_ERROR("have 8 bytes, not 4", IpcBuffer<int>(gpu, {.element_size = 8, .extent = {2, 1}}));
    CHECK_ERROR("not aligned", IpcBuffer<int>(gpu, {.offset = 1, .element_size = 4, .extent = {2, 1}}));
    CHECK_ERROR("dimension", IpcBuffer<int>(gpu, {.element_size = 4, .extent = {2, 2}}));
}

GPU_TEST("the driver's refusals to share are explained" * test::real_gpu * test::supported<Feature::ipc> *
         test::supported<Feature::shareable_virtual_memory>) {
    CHECK_ERROR("share its PhysicalMemory", share(DeviceVector<int>(gpu, 4)));
    CHECK_ERROR("{.interprocess = true}", share(Event(gpu)));
    CHECK_ERROR("{.interprocess = true}", share(PhysicalMemory(gpu, 1)));
    CHECK_ERROR("OsHandle holds nothing", PhysicalMemory(gpu, OsHandle(), 1));
    CHECK_ERROR("only in another process", IpcBuffer<int>(gpu, {.element_size = 4, .extent = {2, 1}}));
}

TEST_CASE("a device that cannot share is named as the reason" * test::simulator) {
    if (!test::isolated())
        return;
    sim::set_device_attribute(0, sys::device_attribute_integrated, 1);
    const Context gpu;
    CHECK_FALSE(gpu.device().supports(Feature::ipc));
    CHECK_ERROR("ipc needs a device", share(DeviceBuffer<int>(gpu, 4)));
    CHECK_ERROR("ipc needs a device", share(Event(gpu, {.interprocess = true})));
    CHECK_ERROR("ipc needs a device", IpcBuffer<int>(gpu, {.element_size = 4, .extent = {2, 1}}));
    CHECK_ERROR("ipc needs a device", IpcEvent(gpu, {}));
    CHECK_ERROR("shareable_virtual_memory needs a device", PhysicalMemory(gpu, 1, {.interprocess = true}));
    CHECK_ERROR("shareable_virtual_memory needs a device", PhysicalMemory(gpu, OsHandle(), 1));
}

TEST_CASE("an OsHandle cannot be made from a handle that is not open") {
    CHECK_FALSE(OsHandle());
    CHECK_ERROR("cannot be duplicated", OsHandle::from_native(OsHandle::none));
}

#ifndef _WIN32

TEST_CASE("an OsHandle closes its own descriptor and no other") {
    const auto is_open = [](int descriptor) { return fcntl(descriptor, F_GETFD) != -1; };
    OsHandle first;
    const int original = *first.put() = open("/dev/null", O_RDONLY);
    OsHandle second = OsHandle::from_native(original);
    const int duplicate = second.native();
    CHECK(duplicate != original);
    CHECK(fcntl(duplicate, F_GETFD) == FD_CLOEXEC);

    first = std::move(second);
    CHECK_FALSE(is_open(original));
    CHECK(is_open(duplicate));
    first.put();
    CHECK_FALSE(first);
    CHECK_FALSE(is_open(duplicate));
}

GPU_TEST("a second process maps physical memory by its file descriptor" * test::real_gpu *
         test::supported<Feature::shareable_virtual_memory>) {
    struct Parcel {
        int descriptor;
        std::size_t bytes;
    };
    const std::size_t page = page_size();
    const AddressRange range(gpu, 3 * page);
    if (const auto parcel = received<Parcel>()) {
        range.map(page, PhysicalMemory(gpu, OsHandle::from_native(parcel->descriptor), parcel->bytes));
        scale_in_place(stream, range.view<int>(2 * page, 3), 2);
        return;
    }
    const PhysicalMemory memory(gpu, 2 * page, {.interprocess = true});
    range.map(0, memory);
    copy(std::vector{1, 2, 3}, range.view<int>(page, 3));
    const OsHandle handle = share(memory);
    REQUIRE(fcntl(handle.native(), F_SETFD, 0) == 0); // Lets the child inherit it.
    run_second_process(Parcel{handle.native(), memory.size_bytes()});
    CHECK(test::download(range.view<int>(page, 3)) == std::vector{2, 4, 6});

    CHECK_ERROR("must be its size", range.map(2 * page, PhysicalMemory(gpu, share(memory), page)));
    CHECK_ERROR("must come from share()", PhysicalMemory(gpu, OsHandle::from_native(STDOUT_FILENO), page));
}

#endif
