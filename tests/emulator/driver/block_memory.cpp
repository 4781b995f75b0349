// The memory that a launch needs for its blocks.
#include "tests/emulator/driver/fixture.hpp"

SIM_TEST("a launch that the device has no memory for is refused, and the context stays usable") {
    const auto total = make<std::size_t>(cu().DeviceTotalMem_v2, 0);
    const sys::Deviceptr out = word();
    // Each thread takes 256 KiB. Blocks that read a volatile word may all have to be there at once.
    const std::string body = ".local .b8 table[262144]; ld.param.u64 %d0, [out]; st.local.u32 [table], 7;"
                             "ld.local.u32 %r0, [table]; st.u32 [%d0], %r0;";
    const sys::Function plain = kernel(".param .u64 out", body);
    const sys::Function polling = kernel(".param .u64 out", body + "ld.volatile.u32 %r0, [%d0];");
    const auto launch_of = [&](sys::Function function, unsigned blocks, unsigned threads) {
        void* arguments[] = {const_cast<sys::Deviceptr*>(&out)};
        return cu().LaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr);
    };

    sim::set_device_memory(0, 100 << 20);
    CHECK(launch_of(plain, 1, 1024) == sys::error_out_of_memory);
    CHECK_CONTAINS(sim::explanation(), "local memory");
    CHECK(launch_of(polling, 20, 32) == sys::error_out_of_memory);
    CHECK(launch_of(plain, 20, 32) == sys::success);
    OK(StreamSynchronize(stream));
    CHECK(read(out) == 7);
    sim::set_device_memory(0, total);
}
