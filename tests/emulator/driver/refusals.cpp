// What the driver says when it refuses a call.
#include "tests/emulator/driver/fixture.hpp"

SIM_TEST("a refused copy or fill says what kind of memory each address is") {
    const auto managed = make<sys::Deviceptr>(cu().MemAllocManaged, 64, sys::mem_attach_global);
    const sys::Deviceptr plain = allocate(32);
    char pageable[128] = {};

    GIVES(invalid_value, MemcpyDtoD_v2(plain + 8, managed, 64));
    CHECK_CONTAINS(sim::explanation(), "The source is at offset 0 in a managed allocation of 64 bytes; the destination "
                                       "is at offset 8 in a device allocation of 32 bytes");
    GIVES(invalid_value, MemcpyDtoH_v2(as<void>(plain), reinterpret_cast<sys::Deviceptr>(pageable), 4));
    CHECK_CONTAINS(sim::explanation(), "The source is pageable host memory");
    GIVES(invalid_value, MemsetD8_v2(0, 0, 4));
    CHECK_CONTAINS(sim::explanation(), "The destination is null");

    const auto reserved = make<sys::Deviceptr>(cu().MemAddressReserve, 2 << 20, 0, 0, 0);
    GIVES(invalid_value, MemcpyHtoD_v2(reserved, pageable, 4));
    CHECK_CONTAINS(sim::explanation(), "the destination is reserved, but not mapped");
    OK(MemAddressFree(reserved, 2 << 20));

    OK(MemFree_v2(managed));
    GIVES(invalid_value, MemcpyAsync(plain, managed, 4, stream));
    CHECK_CONTAINS(sim::explanation(), "a managed allocation of 64 bytes that has been freed");
}

SIM_TEST("an option that is not modelled is refused by name") {
    sys::JitOption option = sys::jit_max_threads_per_block;
    void* value = as<void>(64);
    sys::Module module = nullptr;
    GIVES(not_supported, ModuleLoadDataEx(&module, ptx(kernel_text("", "")).c_str(), 1, &option, &value));
    CHECK_CONTAINS(sim::explanation(), "CU_JIT_MAX_THREADS_PER_BLOCK");

    char memory[64];
    GIVES(not_supported, MemHostRegister_v2(memory, sizeof memory, sys::memhostregister_iomemory));
    CHECK_CONTAINS(sim::explanation(), "CU_MEMHOSTREGISTER_IOMEMORY");

    GIVES(not_supported, IpcCloseMemHandle(0));
    CHECK_CONTAINS(sim::explanation(), "cuIpcCloseMemHandle is not modelled");
}

SIM_TEST("a function is not taken for one that frees because of its name") {
    sim::fail("cuGraphAddMemFreeNode", sys::error_out_of_memory);
    GIVES(out_of_memory, GraphAddMemFreeNode(nullptr, nullptr, nullptr, 0, 0));
}
