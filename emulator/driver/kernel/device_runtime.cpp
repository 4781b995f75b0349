// PTX for the grid synchronisation of cooperative groups.
#include "emulator/driver/kernel/device_runtime.hpp"
#include "support/text.hpp"

namespace latecu::emulator {
namespace {

constexpr std::string_view header = ".version 6.0\n.target sm_50\n.address_size 64\n.weak .func ";

// The handle of a grid is the address of its workspace, which is 0 unless the launch is cooperative.
constexpr std::string_view get_handle = R"((.param .b32 scope) {
    .reg .b32 %high, %low; .reg .b64 %handle;
    mov.u32 %high, %envreg1;
    mov.u32 %low, %envreg2;
    mov.b64 %handle, {%low, %high};
    st.param.b64 [result], %handle;
    ret;
})";

// One thread of each block adds to the workspace's second word: 1, or for the first block as much as makes the whole
// grid's sum 2^31. So the top bit flips when the last block arrives, and the word is ready for the next barrier.
constexpr std::string_view synchronize = R"((.param .b64 handle, .param .b32 flags) {
    .reg .pred %p; .reg .b32 %x, %y, %z, %share, %before, %now; .reg .b64 %workspace;
    ld.param.b64 %workspace, [handle];
    setp.eq.b64 %p, %workspace, 0;
    @%p trap;
    bar.sync 0;
    mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
    or.b32 %x, %x, %y; or.b32 %x, %x, %z;
    setp.ne.u32 %p, %x, 0;
    @%p bra released;
    mov.u32 %x, %nctaid.x; mov.u32 %y, %nctaid.y; mov.u32 %z, %nctaid.z;
    mul.lo.u32 %x, %x, %y; mul.lo.u32 %x, %x, %z;
    sub.u32 %share, 0x80000001, %x;
    mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
    or.b32 %x, %x, %y; or.b32 %x, %x, %z;
    setp.eq.u32 %p, %x, 0;
    selp.u32 %share, %share, 1, %p;
    membar.gl;
    atom.add.u32 %before, [%workspace + 4], %share;
waiting:
    ld.volatile.u32 %now, [%workspace + 4];
    xor.b32 %now, %now, %before;
    setp.ge.s32 %p, %now, 0;
    @%p bra waiting;
    membar.gl;
released:
    bar.sync 0;
    st.param.b32 [result], 0;
    ret;
})";

} // namespace

bool is_device_runtime(std::string_view archive) {
    return archive.starts_with("!<arch>\n") && archive.find("cuda_device_runtime.") != archive.npos;
}

bool is_device_runtime_code(std::string_view code) {
    return code.find("__CNPRT_VERSION_NUMBER__") != code.npos;
}

bool is_device_runtime_function(std::string_view name) {
    return name.starts_with("cuda") || name.starts_with("__cudaCDP");
}

std::string device_runtime_for(std::string_view ptx) {
    std::string definitions;
    const auto define = [&](std::string_view type, std::string_view name, std::string_view rest) {
        if (ptx.find(name) != ptx.npos)
            definitions += detail::text("{}(.param {} result) {}{}\n", header, type, name, rest);
    };
    define(".b64", "cudaCGGetIntrinsicHandle", get_handle);
    define(".b32", "cudaCGSynchronize", synchronize);
    define(".b32", "cudaCGSynchronizeGrid", synchronize);
    return definitions;
}

} // namespace latecu::emulator
