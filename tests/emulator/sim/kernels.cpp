#include "fixture.hpp"

#include <numeric>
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
    .reg .b32 %r<4>;
    .shared .align 4 .b8 tile[256];
    .loc 1 7 3
$L__BB0_1:
    @!%p1 bra $L__BB0_1;
    { .param .b64 param0; ld.shared::cta.v2.u32 {%r1, %r2}, [tile+4]; }
    ret;
}
.section .debug_str { $L__info: .b8 95,0 }
)";

struct Pair {
    int first, second;
};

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
    GIVES(not_supported, ModuleGetGlobal_v2(nullptr, &size, module, "table"));
    GIVES(not_found, ModuleGetGlobal_v2(nullptr, &size, module, "absent"));
    OK(ModuleUnload(module));
    CHECK(launch(apply) == sys::error_invalid_handle);
}

SIM_TEST("a kernel takes a list or a block of arguments, and reaches its module's variables") {
    const sys::Function apply = function(load(compiled), "apply");
    const sys::Deviceptr out = word();
    CHECK(launch(apply, true, out, Pair{}) == sys::error_not_supported);
    CHECK_CONTAINS(sim::explanation(), "has not named \"apply\"");
    sim::register_kernel<int, int*, Pair>("apply", [](const sim::Thread&, int, int*, Pair) {});
    CHECK(launch(apply, true, out, Pair{}) == sys::error_invalid_value);

    sim::register_kernel<bool, int*, Pair>("apply", [](const sim::Thread& thread, bool flag, int* sum, Pair pair) {
        *sum += (flag ? pair.first : pair.second) * static_cast<int>(*thread.global<float>("scale"));
    });
    REQUIRE(launch(apply, true, out, Pair{1, 0}) == sys::success);
    struct {
        bool flag;
        sys::Deviceptr out;
        Pair pair;
    } packed{false, out, {0, 10}};
    std::size_t size = sizeof packed;
    void* extra[] = {sys::launch_param_buffer_pointer(), &packed, sys::launch_param_buffer_size(), &size,
                     sys::launch_param_end()};
    OK(LaunchKernel(apply, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    size = 8;
    GIVES(invalid_value, LaunchKernel(apply, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(out) == 22);
}

SIM_TEST("an image that cannot be loaded gives its code and a log") {
    const Load future(".version 99.0\n.target sm_52\n"), foreign(".version 7.0\n.target sm_120\n");
    const Load broken(ptx(".entry k {\n frobnicate; }")), unlinked(ptx(".extern .func f; .entry k { call f; }"));
    CHECK(future.code == sys::error_unsupported_ptx_version);
    CHECK_CONTAINS(future.log, "99.0");
    CHECK(foreign.code == sys::error_no_binary_for_gpu);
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

SIM_TEST("a binary image has the kernels that are registered") {
    append_digit();
    const test::TempDir folder;
    const auto module = make<sys::Module>(cu().ModuleLoad, folder.write("k.fatbin", "\x50\xED\x55\xBA").c_str());
    const sys::Deviceptr out = word();
    REQUIRE(launch(function(module, "append"), out, 4) == sys::success);
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(out) == 4);
    sys::Function absent = nullptr;
    GIVES(not_found, ModuleGetFunction(&absent, module, "absent"));
    sys::Module missing = nullptr;
    GIVES(file_not_found, ModuleLoad(&missing, (folder / "none").c_str()));
}

SIM_TEST("every thread of a grid runs once, and a block shares its memory") {
    sim::register_block_kernel<int*>("sum", [](const sim::Block& block, int* total) {
        const std::span<int> cells = block.shared<int>();
        block.for_each_thread([&](const sim::Thread& thread) {
            cells[thread.thread_index().y * 2 + thread.thread_index().x] =
                static_cast<int>(thread.y() * 6 + thread.x());
        });
        *total += std::accumulate(cells.begin(), cells.end(), 0);
    });
    const sys::Function sum = function(load(".entry sum(.param .u64 total) { ret; }"), "sum");
    sys::Deviceptr total = word();
    void* arguments[] = {&total};
    OK(LaunchCooperativeKernel(sum, 3, 2, 1, 2, 2, 1, 16, stream, arguments));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(total) == 23 * 24 / 2);

    GIVES(invalid_value, LaunchKernel(sum, 0, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    GIVES(invalid_value, LaunchKernel(sum, 1, 1, 1, 64, 32, 1, 0, stream, arguments, nullptr));
    GIVES(invalid_value, LaunchKernel(sum, 1, 1, 1, 1, 1, 1, 100 << 10, stream, arguments, nullptr));
    OK(FuncSetAttribute(sum, sys::func_attribute_max_dynamic_shared_size_bytes, 100 << 10));
    CHECK(make<int>(cu().OccupancyMaxActiveBlocksPerMultiprocessor, sum, 256, 0) == 8);
    CHECK(make<int>(cu().OccupancyMaxActiveBlocksPerMultiprocessor, sum, 256, 100 << 10) == 2);
    GIVES(cooperative_launch_too_large,
          LaunchCooperativeKernel(sum, 132 * 8 + 1, 1, 1, 256, 1, 1, 0, stream, arguments));
}

SIM_TEST("a host pointer or an exception is a kernel fault") {
    int on_host = 0;
    REQUIRE(launch(append_digit(), &on_host, 1) == sys::success);
    GIVES(illegal_address, StreamSynchronize(stream));
    CHECK_CONTAINS(sim::explanation(), "kernel append: an argument points to pageable host memory");
    CHECK(on_host == 0);
    sim::clear_fault();

    sim::register_kernel<>("throws", [](const sim::Thread&) { throw std::runtime_error("no"); });
    REQUIRE(launch(function(load(".entry throws() { ret; }"), "throws")) == sys::success);
    GIVES(launch_failed, StreamSynchronize(stream));
}

TEST_CASE_FIXTURE(Gpu, "linked images make a library, whose kernel is launched in clusters" * simulator_12) {
    append_digit();
    std::string caller = ptx(".extern .func f; .entry append(.param .u64 a, .param .u32 b) { call f; }");
    std::string callee = ptx(".visible .func f { ret; }");
    sys::LinkState link = nullptr;
    void* image = nullptr;
    OK(LinkCreate_v2(0, nullptr, nullptr, &link));
    OK(LinkAddData_v2(link, sys::jit_input_ptx, caller.data(), caller.size(), "", 0, nullptr, nullptr));
    GIVES(invalid_source, LinkComplete(link, &image, nullptr));
    const auto partial =
        make<sys::Library>(cu().LibraryLoadData, caller.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    sys::Kernel unlinked = nullptr;
    GIVES(invalid_ptx, LibraryGetKernel(&unlinked, partial, "append"));
    OK(LibraryUnload(partial));
    OK(LinkAddData_v2(link, sys::jit_input_ptx, callee.data(), callee.size(), "", 0, nullptr, nullptr));
    OK(LinkComplete(link, &image, nullptr));
    const auto library = make<sys::Library>(cu().LibraryLoadData, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
    const auto kernel = reinterpret_cast<sys::Function>(make<sys::Kernel>(cu().LibraryGetKernel, library, "append"));

    sys::Deviceptr out = word();
    int digit = 3;
    void* arguments[] = {&out, &digit};
    sys::LaunchAttribute cluster{.id = sys::launch_attribute_cluster_dimension};
    cluster.value.clusterDim = {2, 1, 1};
    sys::LaunchConfig config{3, 1, 1, 1, 1, 1, 0, stream, &cluster, 1};
    GIVES(invalid_cluster_size, LaunchKernelEx(&config, kernel, arguments, nullptr));
    config.gridDimX = 4;
    OK(LaunchKernelEx(&config, kernel, arguments, nullptr));
    OK(LibraryUnload(library));
    CHECK(*as<int>(out) == 3333);
}
