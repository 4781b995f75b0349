// Linking with NVIDIA's device runtime, as Numba does for a kernel that synchronises its grid.
#include "tests/emulator/driver/fixture.hpp"

namespace {

// Only the name of its member is read.
const std::string archive = "!<arch>\ncuda_device_runtime.o/\n";

// Three times over, each thread takes the number of the thread in the same place of the next block.
const std::string rotate = R"(
.extern .func (.param .b64 result) cudaCGGetIntrinsicHandle(.param .b32 scope);
.extern .func (.param .b32 result) cudaCGSynchronize(.param .b64 handle, .param .b32 flags);
.visible .entry k(.param .u64 words) {
    .reg .pred %p; .reg .b32 %me, %count, %other, %value, %round; .reg .b64 %words, %mine, %theirs, %grid;
    ld.param.u64 %words, [words];
    mov.u32 %me, %ctaid.x; mov.u32 %other, %tid.x; mad.lo.u32 %me, %me, 32, %other;
    mov.u32 %count, %nctaid.x; mul.lo.u32 %count, %count, 32;
    add.u32 %other, %me, 32; rem.u32 %other, %other, %count;
    mad.wide.u32 %mine, %me, 4, %words; mad.wide.u32 %theirs, %other, 4, %words;
    { .param .b32 scope; .param .b64 result; st.param.b32 [scope], 1;
      call (result), cudaCGGetIntrinsicHandle, (scope); ld.param.b64 %grid, [result]; }
    mov.u32 %value, %me; mov.u32 %round, 0;
again:
    st.u32 [%mine], %value;
    { .param .b64 handle; .param .b32 flags; .param .b32 result; st.param.b64 [handle], %grid; st.param.b32 [flags], 0;
      call (result), cudaCGSynchronize, (handle, flags); }
    ld.u32 %value, [%theirs];
    { .param .b64 handle; .param .b32 flags; .param .b32 result; st.param.b64 [handle], %grid; st.param.b32 [flags], 0;
      call (result), cudaCGSynchronize, (handle, flags); }
    add.u32 %round, %round, 1; setp.lt.u32 %p, %round, 3; @%p bra again;
    st.u32 [%mine], %value;
    ret;
}
)";

struct Linked {
    Linked(std::string source, std::string library) {
        OK(LinkCreate_v2(0, nullptr, nullptr, &link));
        OK(LinkAddData_v2(link, sys::jit_input_ptx, source.data(), source.size() + 1, "", 0, nullptr, nullptr));
        result =
            cu().LinkAddData_v2(link, sys::jit_input_library, library.data(), library.size(), "", 0, nullptr, nullptr);
        if (result == sys::success)
            result = cu().LinkComplete(link, &image, nullptr);
    }

    sys::LinkState link = nullptr;
    void* image = nullptr;
    sys::Result result;
};

} // namespace

SIM_TEST("a grid synchronises through the device runtime, with no race") {
    const Linked linked(ptx(rotate), archive);
    REQUIRE(linked.result == sys::success);
    const sys::Function kernel = function(make<sys::Module>(cu().ModuleLoadData, linked.image), "k");
    sys::Deviceptr words = allocate(256 * 4);
    void* arguments[] = {&words};
    const sim::Checks before = sim::checks();
    sim::set_checks({.races = true});
    OK(LaunchCooperativeKernel(kernel, 8, 1, 1, 32, 1, 1, 0, stream, arguments));
    OK(StreamSynchronize(stream));
    sim::set_checks(before);
    for (unsigned thread = 0; thread < 256; ++thread)
        REQUIRE(as<unsigned>(words)[thread] == (thread + 96) % 256);

    CHECK(run(kernel, 8, 32, words) == sys::error_launch_failed); // It is not cooperative.
}

SIM_TEST("a kernel that needs the rest of the device runtime is refused by name, and the others run") {
    const Linked linked(
        ptx(kernel_text("", "call cudaLaunchDevice;", ".extern .func cudaLaunchDevice(); .entry other() { ret; }")),
        archive);
    REQUIRE(linked.result == sys::success);
    const auto module = make<sys::Module>(cu().ModuleLoadData, linked.image);
    CHECK(launch(function(module, "k")) == sys::error_not_supported);
    CHECK_CONTAINS(sim::explanation(), "cudaLaunchDevice");
    CHECK(run(function(module, "other"), 1, 1) == 0);
}

SIM_TEST("any other library is refused") {
    CHECK(Linked(ptx(rotate), "!<arch>\nother.o/\n").result == sys::error_not_supported);
    CHECK_CONTAINS(sim::explanation(), "CU_JIT_INPUT_LIBRARY");
}
