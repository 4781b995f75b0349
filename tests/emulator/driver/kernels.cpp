// The memory, variables and heap that a running kernel can reach.
#include "tests/emulator/driver/fixture.hpp"

#include <atomic>
#include <thread>

namespace {

const std::string heap_functions = ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
                                   ".extern .func free(.param .b64 block);";
// %d1 = malloc(%d2), and free(%d1).
const std::string call_malloc = "{ .param .b64 size; .param .b64 block; st.param.b64 [size], %d2;\n"
                                "call (block), malloc, (size); ld.param.b64 %d1, [block]; }\n";
const std::string call_free = "{ .param .b64 block; st.param.b64 [block], %d1; call free, (block); }\n";

struct Kernels : Gpu {
    /// Writes a byte, or reads one.
    int poke(sys::Deviceptr address) const { return run(poker, 1, 1, address); }
    int peek(sys::Deviceptr address) const { return run(peeker, 1, 1, address); }

    /// Checks that a launch has faulted for this reason, and recovers.
    static void faulted(int result, const char* reason) {
        CHECK(result == sys::error_illegal_address);
        CHECK_CONTAINS(sim::explanation(), reason);
        sim::clear_fault();
    }

    /// Sets the word after the flag, and then waits for the flag.
    static sys::Function spinner() {
        return kernel(".param .u64 flag", R"(
            ld.param.u64 %d0, [flag];
            st.volatile.u32 [%d0+4], 1;
            membar.sys;
        AGAIN:
            ld.volatile.u32 %r0, [%d0];
            setp.eq.u32 %p0, %r0, 0;
            @%p0 bra AGAIN;)");
    }

    /// Returns once the spinner is running.
    void start_spinning(sys::Deviceptr flag) const {
        as<std::atomic<int>>(flag)[0] = as<std::atomic<int>>(flag)[1] = 0;
        REQUIRE(launch(spinner(), flag) == sys::success);
        GIVES(not_ready, StreamQuery(stream));
        while (as<std::atomic<int>>(flag)[1] == 0)
            std::this_thread::yield();
    }

    static sys::Deviceptr map_memory(sys::MemAccessFlags access) {
        constexpr sys::MemLocation place{sys::mem_location_type_device, {0}};
        const sys::MemAllocationProp properties{.type = sys::mem_allocation_type_pinned, .location = place};
        const auto address = make<sys::Deviceptr>(cu().MemAddressReserve, mapping_size, 0, 0, 0);
        const auto memory = make<sys::MemGenericAllocationHandle>(cu().MemCreate, mapping_size, &properties, 0);
        OK(MemMap(address, mapping_size, 0, memory, 0));
        OK(MemRelease(memory));
        const sys::MemAccessDesc grant{place, access};
        OK(MemSetAccess(address, mapping_size, &grant, 1));
        return address;
    }

    static constexpr std::size_t mapping_size = 2 << 20;
    sys::Function poker = kernel(".param .u64 at", "ld.param.u64 %d0, [at]; st.u8 [%d0], 7;");
    sys::Function peeker = kernel(".param .u64 at", "ld.param.u64 %d0, [at]; ld.volatile.u8 %r0, [%d0];");
};

} // namespace

#define KERNEL_TEST(...) TEST_CASE_FIXTURE(Kernels, __VA_ARGS__)

KERNEL_TEST("an access one byte outside any allocation is a fault, whatever lies beside it" * simulator) {
    for (const std::size_t size : {1, 100, 512, 4096, 2 << 20}) {
        const sys::Deviceptr plain[] = {allocate(size), allocate(size), allocate(size)};
        const auto pooled = make<sys::Deviceptr>(cu().MemAllocAsync, size, stream);
        for (const sys::Deviceptr address : {plain[0], plain[1], plain[2], pooled}) {
            const std::string kind = address == pooled ? " of a stream-ordered" : " of a device";
            const std::string allocation = kind + " allocation (" + std::to_string(size) + " byte";
            CHECK(poke(address + size - 1) == 0);
            faulted(poke(address + size), ("offset " + std::to_string(size) + allocation).c_str());
            faulted(poke(address - 1), ("offset -1" + allocation).c_str());
        }
        OK(MemFree_v2(pooled));
    }
}

KERNEL_TEST("a kernel reaches pinned, registered and managed memory, but neither pageable nor freed" * simulator) {
    char host[2] = {};
    const auto pageable = reinterpret_cast<sys::Deviceptr>(host);
    faulted(poke(pageable), "host memory");
    faulted(poke(0), "null");
    CHECK(host[0] == 0);
    OK(MemHostRegister_v2(host, 1, 0));
    CHECK(poke(pageable) == 0);
    faulted(poke(pageable + 1), "registered host memory (1 byte)");
    OK(MemHostUnregister(host));
    CHECK(host[0] == 7);

    const auto pinned = reinterpret_cast<sys::Deviceptr>(make<void*>(cu().MemAllocHost_v2, 4));
    const auto managed = make<sys::Deviceptr>(cu().MemAllocManaged, 4, sys::mem_attach_global);
    CHECK(poke(pinned) + poke(managed) == 0);
    CHECK(*as<char>(pinned) + *as<char>(managed) == 14);
    OK(MemFree_v2(managed));
    faulted(poke(managed), "a managed allocation that has been freed (4 bytes)");
}

KERNEL_TEST("memory freed in a stream's order lasts for the kernels before the free, however large" * simulator) {
    const auto address = make<sys::Deviceptr>(cu().MemAllocAsync, 100 << 20, stream);
    REQUIRE(launch(poker, address) == sys::success);
    OK(MemFreeAsync(address, stream));
    OK(StreamSynchronize(stream));
    faulted(poke(address), "freed");
}

KERNEL_TEST("a kernel may not write what it was given to read" * simulator) {
    const sys::Deviceptr readable = map_memory(sys::mem_access_flags_prot_read),
                         closed = map_memory(sys::mem_access_flags_prot_none);
    CHECK(peek(readable) == 0);
    faulted(poke(readable), "read-only");
    faulted(peek(closed), "has not been given access to");
    for (const sys::Deviceptr address : {readable, closed}) {
        OK(MemUnmap(address, mapping_size));
        OK(MemAddressFree(address, mapping_size));
    }

    char host = 0;
    OK(MemHostRegister_v2(&host, 1, sys::memhostregister_read_only));
    faulted(poke(reinterpret_cast<sys::Deviceptr>(&host)), "read-only");
    OK(MemHostUnregister(&host));
}

DRIVER_TEST("a kernel follows the addresses in initial values") {
    const sys::Deviceptr out = allocate(4);
    const sys::Function follow = kernel(".param .u64 out", R"(
        ld.const.u64 %d1, [second];
        ld.u32 %r0, [%d1];
        ld.param.u64 %d0, [out];
        st.u32 [%d0], %r0;)",
                                        ".global .u32 values[2] = {5, 6}; .const .u64 second = generic(values) + 4;");
    CHECK(run(follow, 1, 1, out) == 0);
    CHECK(read(out) == 6);
}

KERNEL_TEST("a kernel that spins is released by the host") {
    const auto flag = reinterpret_cast<sys::Deviceptr>(make<void*>(cu().MemAllocHost_v2, 8));
    start_spinning(flag);
    *as<std::atomic<int>>(flag) = 1;
    OK(StreamSynchronize(stream));
}

KERNEL_TEST("a kernel that spins is released by a stream that nobody waits for") {
    const sys::Deviceptr flag = allocate(8);
    const sys::Stream other = new_stream();
    const sys::Function spin = spinner();
    OK(MemsetD32_v2(flag, 0, 2));
    OK(CtxSynchronize());
    REQUIRE(launch(spin, flag) == sys::success);
    const auto write = cu().has("cuStreamWriteValue32_v2") ? cu().StreamWriteValue32_v2 : cu().StreamWriteValue32;
    REQUIRE(write(other, flag, 1, 0) == sys::success);
    OK(StreamSynchronize(stream));
}

KERNEL_TEST("a running kernel ends at a fault, and when its memory is unmapped" * simulator) {
    const sys::Deviceptr flag = map_memory(sys::mem_access_flags_prot_readwrite);
    start_spinning(flag);
    sim::fault();
    sim::clear_fault();
    OK(StreamSynchronize(stream));

    start_spinning(flag);
    GIVES(illegal_address, MemUnmap(flag, mapping_size));
    faulted(cu().StreamSynchronize(stream), "unmapped while work was using it");
    OK(MemAddressFree(flag, mapping_size));
}

DRIVER_TEST("the heap is as large as its limit, and its blocks outlast a launch") {
    OK(CtxSetLimit(sys::limit_malloc_heap_size, 16 << 20));
    const sys::Module module = load(
        kernel_text(".param .u64 out, .param .u64 bytes",
                    "ld.param.u64 %d0, [out]; ld.param.u64 %d2, [bytes];" + call_malloc + "st.u64 [%d0], %d1;",
                    heap_functions) +
        ".entry release(.param .u64 at) { .reg .b64 %d1; ld.param.u64 %d1, [at]; st.u8 [%d1], 1;" + call_free + '}');
    const sys::Deviceptr out = allocate(8);
    const auto obtain = [&](std::uint64_t bytes) {
        REQUIRE(run(function(module, "k"), 1, 1, out, bytes) == 0);
        return read<std::uint64_t>(out);
    };
    CHECK(obtain(64 << 20) == 0);
    const std::uint64_t first = obtain(10 << 20);
    REQUIRE(first != 0);
    CHECK(obtain(10 << 20) == 0);
    CHECK(run(function(module, "release"), 1, 1, first) == 0);
    CHECK(obtain(12 << 20) != 0);
    GIVES(invalid_value, CtxSetLimit(sys::limit_malloc_heap_size, 32 << 20));
}

KERNEL_TEST("a block of the heap has edges, and is freed once" * simulator) {
    const auto with_block = [&](const std::string& use) {
        return run(kernel("", "mov.u64 %d2, 10;" + call_malloc + use, heap_functions), 2, 40);
    };
    CHECK(with_block("st.u8 [%d1+9], 1;" + call_free) == 0);
    faulted(with_block("st.u8 [%d1+10], 1;"), "offset 10 of a block from malloc (10 bytes)");
    faulted(with_block("st.u8 [%d1], 1;" + call_free + "st.u8 [%d1], 1;"), "a block from malloc that has been freed");
    faulted(with_block(call_free + call_free), "free");
}

// The child process of the next test.
DRIVER_TEST("print from a kernel" * doctest::skip()) {
    CHECK(run(kernel("", R"(
        .local .align 8 .b8 values[8];
        mov.u32 %r0, %tid.x;
        st.local.u32 [values], %r0;
        cvta.local.u64 %d1, values;
        cvta.global.u64 %d0, format;
        { .param .b64 a; .param .b64 b; .param .b32 r;
          st.param.b64 [a], %d0; st.param.b64 [b], %d1; call (r), vprintf, (a, b); })",
                     ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
                     ".global .b8 format[] = {60, 37, 100, 62, 0};"),
              1, 3) == 0);
}

TEST_CASE("what a kernel prints goes to standard output") {
    CHECK_CONTAINS(test::run({test::own_path(), "--no-skip", "--test-case=print from a kernel"}).out, "<0><1><2>");
}

SIM_TEST("an instruction that is not implemented is refused at the launch, and spoils nothing") {
    const std::string text = ".version 7.0\n.target sm_80\n.address_size 64\n"
                             ".extern .func __missing(); .entry k() { call __missing; } .entry fine() { ret; }";
    const auto module = make<sys::Module>(cu().ModuleLoadData, text.c_str());
    CHECK(launch(function(module, "k")) == sys::error_not_supported);
    CHECK_CONTAINS(sim::explanation(), "__missing");
    CHECK(run(function(module, "fine"), 1, 1) == 0);
}

const test::Needs hopper{"compute capability 9.0, and cuFuncGetParamInfo", [] {
                             return cu().has("cuFuncGetParamInfo") && cu().Init(0) == sys::success &&
                                    make<int>(cu().DeviceGetAttribute, sys::device_attribute_compute_capability_major,
                                              0) == 9;
                         }};

DRIVER_TEST("a parameter that needs more alignment than 16 is where the device's bank of them puts it" * hopper) {
    const sys::Function wide = kernel(".param .align 32 .b8 wide[32], .param .u64 out",
                                      "ld.param.u32 %r0, [wide]; ld.param.u64 %d0, [out]; st.u32 [%d0], %r0;");
    std::size_t offset = 0;
    OK(FuncGetParamInfo(wide, 0, &offset, nullptr));
    CHECK(offset == 16);
    std::uint64_t packed[7] = {0, 0, 9, 0, 0, 0, allocate(4)};
    std::size_t size = sizeof packed;
    void* extra[] = {sys::launch_param_buffer_pointer(), packed, sys::launch_param_buffer_size(), &size,
                     sys::launch_param_end()};
    OK(LaunchKernel(wide, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    OK(StreamSynchronize(stream));
    CHECK(read(packed[6]) == 9);
}
