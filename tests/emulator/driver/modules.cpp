// Loading and linking code, and the checks of a launch.
#include "tests/emulator/driver/fixture.hpp"

#include <random>

namespace {

// The shapes of text that NVIDIA's compiler emits.
constexpr const char* compiled = R"(
.file 1 "a // b.cu"
.extern .func (.param .b32 result) vprintf (.param .b64 format, .param .b64 values);
.extern .shared .align 16 .b8 dynamic[];
.global .align 4 .s32 offsets[4] = {1, -2, 0x10};
.const .f32 scale = 0f40000000, half = 0.5;
.global .u64 table = generic(offsets);
/* .entry ghost() { } */
.visible .entry apply(.param .u8 flag, .param .u64 .ptr .global .align 4 out, .param .align 4 .b8 pair[8])
.maxntid 128, 1, 1
{
    .reg .pred %p<2>;
    .reg .b32 %r<4>;
    .shared .align 4 .b8 tile[256];
    .loc 1 7 3
$L__BB0_1:
    @!%p1 bra $L__BB0_1;
    { .param .b64 param0; ld.shared.v2.u32 {%r1, %r2}, [tile+4]; }
    ret;
}
.section .debug_str { $L__info: .b8 95,0 }
)";

struct Load {
    explicit Load(const std::string& image) {
        char text[200] = "";
        sys::JitOption options[] = {sys::jit_error_log_buffer, sys::jit_error_log_buffer_size_bytes};
        void* values[] = {text, as<void>(sizeof text)};
        sys::Module module = nullptr;
        code = cu().ModuleLoadDataEx(&module, image.c_str(), 2, options, values);
        log = text;
    }

    sys::Result code;
    std::string log;
};

} // namespace

SIM_TEST("a module has the kernels and variables that its PTX declares") {
    const sys::Module module = load(compiled);
    const sys::Function apply = function(module, "apply");
    CHECK(make<int>(cu().FuncGetAttribute, sys::func_attribute_max_threads_per_block, apply) == 128);
    CHECK(make<int>(cu().FuncGetAttribute, sys::func_attribute_shared_size_bytes, apply) == 256);
    sys::Function ghost = nullptr;
    GIVES(not_found, ModuleGetFunction(&ghost, module, "ghost"));

    std::size_t size = 0;
    const int* offsets = as<int>(make<sys::Deviceptr>(cu().ModuleGetGlobal_v2, &size, module, "offsets"));
    CHECK(std::vector(offsets, offsets + size / 4) == std::vector{1, -2, 16, 0});
    CHECK(*as<float>(make<sys::Deviceptr>(cu().ModuleGetGlobal_v2, &size, module, "half")) == 0.5F);
    CHECK(*as<const int*>(make<sys::Deviceptr>(cu().ModuleGetGlobal_v2, &size, module, "table")) == offsets);
    GIVES(not_found, ModuleGetGlobal_v2(nullptr, &size, module, "absent"));
    OK(ModuleUnload(module));
    CHECK(launch(apply) == sys::error_invalid_handle);
}

SIM_TEST("an image that cannot be loaded gives its code and a log") {
    const Load future(".version 99.0\n.target sm_52\n"), foreign(".version 7.0\n.target sm_120\n");
    const Load broken(ptx(".entry k {\n frobnicate; }")), unlinked(ptx(".extern .func f; .entry k { call f; }"));
    CHECK(future.code == sys::error_unsupported_ptx_version);
    CHECK_CONTAINS(future.log, "99.0");
    CHECK(foreign.code == sys::error_invalid_ptx);
    CHECK_CONTAINS(foreign.log, "sm_120 cannot run on sm_90");
    CHECK(broken.code == sys::error_invalid_ptx);
    CHECK_CONTAINS(broken.log, "line 5; error: 'frobnicate'");
    CHECK_CONTAINS(unlinked.log, "undefined reference to 'f'");
    CHECK(Load("hello").code == sys::error_invalid_image);
}

SIM_TEST("damaged PTX is loaded or refused, and nothing worse") {
    std::mt19937 random(1);
    const std::string whole = ptx(compiled);
    int refused = 0;
    for (int round = 0; round < 500; ++round) {
        std::string text = whole;
        text.replace(random() % text.size(), random() % 12, whole.substr(random() % whole.size(), random() % 12));
        refused += Load(round % 4 ? text : text.substr(0, random() % text.size())).code != sys::success;
    }
    CHECK(refused > 100);
    CHECK(refused < 500);
}

TEST_CASE_FIXTURE(Gpu, "linked images make a library, whose kernel is launched in clusters" * simulator_12) {
    std::string caller = ptx(kernel_text(".param .u64 a, .param .u32 b",
                                         "ld.param.u64 %d0, [a]; ld.param.u32 %r0, [b]; call f, (%d0, %r0);",
                                         ".extern .func f(.reg .b64 to, .reg .b32 amount);"));
    std::string callee = ptx(".visible .func f(.reg .b64 to, .reg .b32 amount) { red.add.u32 [to], amount; ret; }");
    sys::LinkState link = nullptr;
    void* image = nullptr;
    OK(LinkCreate_v2(0, nullptr, nullptr, &link));
    OK(LinkAddData_v2(link, sys::jit_input_ptx, caller.data(), caller.size(), "", 0, nullptr, nullptr));
    GIVES(invalid_source, LinkComplete(link, &image, nullptr));
    const auto partial =
        make<sys::Library>(cu().LibraryLoadData, caller.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    sys::Kernel unlinked = nullptr;
    GIVES(invalid_ptx, LibraryGetKernel(&unlinked, partial, "k"));
    OK(LibraryUnload(partial));
    OK(LinkAddData_v2(link, sys::jit_input_ptx, callee.data(), callee.size(), "", 0, nullptr, nullptr));
    OK(LinkComplete(link, &image, nullptr));
    const auto library = make<sys::Library>(cu().LibraryLoadData, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
    const auto linked = reinterpret_cast<sys::Function>(make<sys::Kernel>(cu().LibraryGetKernel, library, "k"));

    sys::Deviceptr out = word();
    int digit = 3;
    void* arguments[] = {&out, &digit};
    sys::LaunchAttribute cluster{.id = sys::launch_attribute_cluster_dimension};
    cluster.value.clusterDim = {2, 1, 1};
    sys::LaunchConfig config{3, 1, 1, 1, 1, 1, 0, stream, &cluster, 1};
    GIVES(invalid_cluster_size, LaunchKernelEx(&config, linked, arguments, nullptr));
    config.gridDimX = 4;
    OK(LaunchKernelEx(&config, linked, arguments, nullptr));
    OK(LibraryUnload(library));
    CHECK(*as<int>(out) == 12);
}

TEST_CASE_FIXTURE(Gpu, "a library's managed variable is one for all contexts" * simulator_12) {
    const std::string text =
        ptx(kernel_text("", "red.global.add.u32 [count], 1;", ".global .attribute(.managed) .u32 count = 5;"));
    const auto library =
        make<sys::Library>(cu().LibraryLoadData, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    const auto counter = reinterpret_cast<sys::Function>(make<sys::Kernel>(cu().LibraryGetKernel, library, "k"));
    CHECK(run(counter, 1, 1) == 0);
    const auto other = make<sys::Context>(cu().CtxCreate_v2, 0, 1);
    OK(LaunchKernel(counter, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    OK(CtxDestroy_v2(other));
    CHECK(*as<int>(make<sys::Deviceptr>(cu().LibraryGetManaged, nullptr, library, "count")) == 7);
    OK(LibraryUnload(library));
}
