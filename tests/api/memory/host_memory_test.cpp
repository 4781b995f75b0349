// Pinned, registered and managed memory.
#include "tests/api/suite.hpp"

#include <latecu/managed_buffer.hpp>
#include <latecu/pointer.hpp>
#include <latecu/sim.hpp>

#include <algorithm>

using test::download;
using test::iota;

GPU_TEST("a pinned buffer is a range, and has the flags that were asked for") {
    const PinnedBuffer<int> plain(gpu, 4);
    std::iota(plain.begin(), plain.end(), 1);
    const std::span<const int> span = plain;
    CHECK(span[3] == 4);

    const PinnedBuffer<int> special(gpu, 4, {.mapped = true, .portable = true, .write_combined = true});
    const ContextScope scope(gpu);
    unsigned flags = 0;
    REQUIRE(driver().MemHostGetFlags(&flags, special.data()) == sys::success);
    CHECK(flags == (sys::memhostalloc_devicemap | sys::memhostalloc_portable | sys::memhostalloc_writecombined));
}

GPU_TEST("pinned buffers have two and three dimensions too") {
    const PinnedBuffer3D<int> volume(gpu, {4, 3, 2});
    const PinnedBuffer2D<int> image(gpu, {4, 3});
    stream.copy(DeviceBuffer<int>(stream, iota(24)), volume);
    stream.copy(volume.slice(1), image);
    stream.synchronize();
    CHECK(volume(1, 2, 1) == 21);
    CHECK(image(1, 2) == 21);
    CHECK(PinnedBuffer<void>(gpu, 3, ElementSize(5)).size_bytes() == 15);
}

static_assert(!std::is_convertible_v<DeviceView2D<int>, HostView2D<int>>);
static_assert(!std::is_convertible_v<PinnedView2D<const int>, HostView2D<int>>);
static_assert(!std::is_convertible_v<DeviceSpan<int>, std::span<int>>);
static_assert(!std::is_convertible_v<PinnedBuffer<int>, std::span<int>>); // A temporary owner would take them with it.

GPU_TEST("parts of pinned memory go to host code as spans and host views") {
    const PinnedBuffer2D<int> image(gpu, {3, 2});
    const std::span<int> row = image.row(1);
    row[2] = 7;
    const HostView2D<int> part = image.subview({1, 0}, {2, 2});
    CHECK(part(1, 1) == 7);
    test::delay(stream);
    stream.copy(DeviceBuffer<int>(stream, {1, 2, 3, 4}), part);
    CHECK(image(2, 1) == 4);
}

GPU_TEST("kernels reach pinned and registered memory through its device pointer") {
    const auto scale = test::scale_kernel(gpu);
    const std::vector<int> source = iota(3, 1);
    const RegisteredMemory<const int> in(gpu, source, {.mapped = true});
    const PinnedBuffer<int> out(gpu, 3, {.mapped = true});
    stream.launch(scale, cover(3), in.on_device(), out.on_device(), 5, out.size());
    stream.synchronize();
    CHECK(download(out) == std::vector{5, 10, 15});
}

GPU_TEST("registering pins memory until the owner dies") {
    std::vector<int> values(1000);
    RegisteredMemory<int> registered(gpu, values);
    CHECK(pointer_info(values.data()).kind == MemoryKind::pinned);
    CHECK(test::code_of([&] { RegisteredMemory<int>(gpu, values); }) == sys::error_host_memory_already_registered);
    registered.reset();
    CHECK(pointer_info(values.data()).kind == MemoryKind::pageable);
    CHECK_ERROR("write-combined", RegisteredMemory<int>(gpu, values, {.write_combined = true}));
}

GPU_TEST("a copy of pinned memory does not block") {
    const PinnedBuffer<int> pinned(gpu, 1);
    const DeviceBuffer<int> buffer(gpu, {8});
    pinned[0] = 0;
    test::Gate gate(stream);
    stream.copy(buffer, pinned);
    CHECK(pinned[0] == 0);
    gate.open();
    CHECK(download(pinned) == std::vector{8});
}

GPU_TEST("host memory may go away as soon as a copy of it returns") {
    const DeviceBuffer<int> buffer(gpu, 1000);
    test::delay(stream);
    SUBCASE("pageable") {
        std::vector<int> values = iota(1000);
        stream.copy(values, buffer);
        std::fill(values.begin(), values.end(), -1);
    }
    SUBCASE("pinned") {
        const PinnedBuffer<int> values(gpu, 1000);
        copy(iota(1000), values);
        stream.copy(values, buffer);
    }
    SUBCASE("registered") {
        std::vector<int> values = iota(1000);
        stream.copy(RegisteredMemory<int>(gpu, values), buffer);
        std::fill(values.begin(), values.end(), -1);
    }
    SUBCASE("pinned, but passed as a span") {
        const PinnedBuffer<int> values(gpu, 1000);
        copy(iota(1000), values);
        test::delay(stream);
        stream.copy(std::span<const int>(values), buffer);
        fill(values, -1);
    }
    stream.synchronize();
    CHECK(download(buffer) == iota(1000));
}

GPU_TEST("a pageable destination is complete when the copy returns") {
    const DeviceBuffer<int> buffer(stream, iota(100));
    const PinnedBuffer<int> pinned(gpu, 100);
    test::delay(stream);
    stream.copy(buffer, std::span<int>(pinned));
    CHECK(std::vector(pinned.begin(), pinned.end()) == iota(100));
}

GPU_TEST("managed memory is shared by the host and kernels" * test::supported<Feature::managed_memory>) {
    const auto scale = test::scale_kernel(gpu);
    const ManagedBuffer<int> values(gpu, 3, {.attachment = Attachment::host});
    std::iota(values.begin(), values.end(), 1);
    attach(stream, values);
    stream.launch(scale, cover(3), values, values, 2, values.size());
    stream.synchronize();
    CHECK(values[2] == 6);
    CHECK_ERROR("It takes a whole buffer", attach(stream, values.first(1)));
    CHECK_ERROR("call attach() afterwards", ManagedBuffer<int>(gpu, 1, {.attachment = Attachment::one_stream}));
}

GPU_TEST("managed memory remembers prefetches and advice" * test::supported<Feature::managed_memory>) {
    const ManagedBuffer<char> memory(gpu, 65536);
    const Location device = gpu.device();
    CHECK_FALSE(managed_info(memory).last_prefetch);
    prefetch(stream, memory, device);
    stream.synchronize();
    CHECK(managed_info(memory).last_prefetch == device);
    prefetch(stream, memory, Location::host());
    stream.synchronize();
    CHECK(managed_info(memory).last_prefetch == Location::host());

    advise(memory, Advice::read_mostly);
    advise(memory, Advice::preferred_location, device);
    advise(memory, Advice::accessed_by, device);
    CHECK(managed_info(memory).read_mostly);
    CHECK(managed_info(memory).preferred_location == device);
    withdraw_advice(memory, Advice::read_mostly);
    withdraw_advice(memory, Advice::preferred_location);
    CHECK_FALSE(managed_info(memory).read_mostly);
    CHECK_FALSE(managed_info(memory).preferred_location);
}

GPU_TEST("a pointer's kind, context and allocation can be asked") {
    const DeviceBuffer<int> plain(gpu, 100);
    const PointerInfo info = pointer_info(plain.data() + 10);
    CHECK(info.kind == MemoryKind::device);
    CHECK(info.context == gpu);
    CHECK(info.device == gpu.device());
    CHECK(info.base == plain.data());
    CHECK(info.size_bytes == 400);

    CHECK(pointer_info(DeviceBuffer<int>(stream, 1).data()).kind == MemoryKind::device);
    CHECK(pointer_info(PinnedBuffer<int>(gpu, 1).data()).kind == MemoryKind::pinned);
    CHECK(pointer_info(ManagedBuffer<int>(gpu, 1).data()).kind == MemoryKind::managed);
    CHECK(pointer_info(&info).kind == MemoryKind::pageable);
    CHECK_FALSE(pointer_info(nullptr).device);
}

GPU_TEST("only a plain allocation has peer-to-peer tokens") {
    const DeviceBuffer<int> plain(gpu, 100);
    sys::PointerAttributeP2pTokens raw{};
    const PeerTokens tokens = peer_tokens(plain);
    const ContextScope scope(gpu);
    REQUIRE(driver().PointerGetAttribute(&raw, sys::pointer_attribute_p2p_tokens,
                                         reinterpret_cast<sys::Deviceptr>(plain.data())) == sys::success);
    CHECK(tokens.peer_to_peer == raw.p2pToken);
    CHECK(tokens.address_space == raw.vaSpaceToken);
    CHECK_ERROR("make the buffer on a context", peer_tokens(DeviceBuffer<int>(stream, 1)));
}

GPU_TEST("pinned memory waits for a fill that went through its device pointer") {
    const PinnedBuffer<int> pinned(gpu, 2, {.mapped = true});
    fill(pinned, 0);
    test::delay(stream);
    stream.fill(pinned.on_device(), 7);
    CHECK(download(pinned) == std::vector{7, 7});
}

GPU_TEST("work on pinned memory that cannot be tracked is finished before the error is thrown" * test::simulator) {
    const PinnedBuffer<int> pinned(gpu, 1, {.mapped = true});
    const DeviceBuffer<int> seven(gpu, {7});
    pinned[0] = 0;
    test::delay(stream);
    sim::fail("cuEventRecord", sys::error_unknown);
    SUBCASE("a fill") {
        CHECK_ERROR("cuEventRecord", stream.fill(pinned, 7));
    }
    SUBCASE("a copy through its device pointer") {
        CHECK_ERROR("cuEventRecord", stream.copy(seven, pinned.on_device()));
    }
    CHECK(pinned[0] == 7);
    stream.synchronize();
}

GPU_TEST("a registration that died in a callback is gone before its pages can be copied again") {
    std::vector<int> values = iota(1000);
    const DeviceBuffer<int> buffer(gpu, values.size());
    stream.enqueue([registered = RegisteredMemory<int>(gpu, values)] {});
    // A wait of latecu's own would end the registration by itself.
    REQUIRE(driver().StreamSynchronize(stream.native()) == sys::success);
    copy(values, buffer);
    CHECK(pointer_info(values.data()).kind == MemoryKind::pageable);
}
