// Compiling with the real NVRTC. tests/nvrtc has the search, against purpose-built libraries.
#include "tests/api/suite.hpp"

#include <latecu/library.hpp>
#include <latecu/link.hpp>
#include <latecu/nvrtc.hpp>
#include <latecu/sim.hpp>

namespace {

const test::Needs compiler{"an NVRTC that suits the driver", [] { return bool(nvrtc::library()); }};

const test::Needs runnable{"an NVRTC that suits the driver, and for the simulator is no newer than it", [] {
                               return compiler.met() &&
                                      (test::real_gpu.met() || nvrtc::version() <= driver().version());
                           }};

constexpr const char* ramp_source = R"(
    #include "steps.h"
    template <class T, int first>
    __global__ void ramp(T* out) { out[threadIdx.x] = first + threadIdx.x * step * SCALE; }
    namespace app { __device__ int answer = 42; }
)";

const nvrtc::Options& ramp_options() {
    static const nvrtc::Options options{.headers = {{"steps.h", "constexpr int step = 2;"}},
                                        .defines = {"SCALE=5"},
                                        .names = {"ramp<int, 1>", "ramp<double, 7>", "&app::answer"}};
    return options;
}

bool is_elf(const nvrtc::Program& program) {
    return program.image().bytes().starts_with("\177ELF");
}

} // namespace

TEST_CASE("NVRTC instantiates templates into a cubin, and gives their symbols" * compiler) {
    const nvrtc::Program program(nvrtc::architectures().front(), ramp_source, ramp_options());
    CHECK(program.is_cubin());
    CHECK(is_elf(program));
    CHECK(program.log() == "");
    CHECK(program.symbol("ramp<int, 1>") == "_Z4rampIiLi1EEvPT_");
    CHECK(program.symbol("&app::answer") == "_ZN3app6answerE");
    CHECK(program.image().bytes().find(program.symbol("ramp<double, 7>")) != std::string_view::npos);
    CHECK_ERROR("not among the Options::names", program.symbol("ramp<float, 1>"));
}

TEST_CASE("NVRTC yields PTX when asked, or for a GPU that it does not know" * compiler) {
    const auto known = nvrtc::architectures();
    const auto target_of = [](ComputeCapability capability) {
        return ".target sm_" + std::to_string(capability.major * 10 + capability.minor);
    };
    const nvrtc::Program asked(known.front(), "__global__ void k() {}", {.ptx = true});
    CHECK_FALSE(asked.is_cubin());
    CHECK_CONTAINS(asked.image().bytes(), target_of(known.front()).c_str());
    const nvrtc::Program future(ComputeCapability{99, 0}, "__global__ void k() {}");
    CHECK_FALSE(future.is_cubin());
    CHECK_CONTAINS(future.image().bytes(), target_of(known.back()).c_str());
    CHECK_ERROR("and later, not 2.0", nvrtc::Program(ComputeCapability{2, 0}, ""));
}

TEST_CASE("NVRTC's log comes with warnings and with errors" * compiler) {
    const ComputeCapability target = nvrtc::architectures().front();
    CHECK_CONTAINS(nvrtc::Program(target, "__global__ void k() { int idle; }").log(), "idle");
    const auto broken = [&] {
        return nvrtc::Program(target, "\n__global__ void k() { oops(); }", {.file_name = "my.cu"});
    };
    CHECK_ERROR("my.cu(2): error", broken());
    CHECK(test::code_of(broken) == sys::error_invalid_source);
    CHECK_ERROR("--no-such-flag", nvrtc::Program(target, "", {.flags = {"--no-such-flag"}}));
    CHECK_ERROR("absent", nvrtc::Program(target, "", {.names = {"absent<int>"}}));
}

TEST_CASE("NVRTC takes sources and headers as editors save them" * compiler) {
    using namespace std::string_literals;
    const ComputeCapability target = nvrtc::architectures().front();
    const test::TempDir folder;
    folder.write("disk.h", "#define FROM_DISK 1\r\n");
    const nvrtc::Program program(
        target,
        "\xEF\xBB\xBF// caf\xC3\xA9\r\n#include <disk.h>\r\n#include <a/b.h>\r\n"
        "static_assert(FROM_DISK + FROM_MEMORY == 3);\r\n__global__ void k() {}\0"s,
        {.headers = {{"a/b.h", "\xEF\xBB\xBF#define FROM_MEMORY \\\r\n 2\r\n"}}, .include_folders = {folder.path()}});
    CHECK(is_elf(program));
    CHECK_ERROR("save it as UTF-8", nvrtc::Program(target, "\xFF\xFEi\0n\0t\0"s));
    CHECK_ERROR("an option has a NUL", nvrtc::Program(target, "", {.defines = {"A\0B"s}}));
}

GPU_TEST("code from NVRTC computes" * runnable) {
    nvrtc::Options options = ramp_options();
    SUBCASE("as a cubin") {}
    SUBCASE("as PTX") {
        options.ptx = nvrtc::version() <= driver().version();
    }
    const nvrtc::Program program(gpu.device().compute_capability(), ramp_source, options);
    const Module loaded = program.load(gpu);
    const DeviceBuffer<int> integers(stream, 3);
    const DeviceBuffer<double> reals(stream, 2);
    stream.launch(loaded.kernel<int*>(program.symbol("ramp<int, 1>")), {.block = 3}, integers);
    stream.launch(loaded.kernel<double*>(program.symbol("ramp<double, 7>")), {.block = 2}, reals);
    CHECK(test::download(integers) == std::vector{1, 11, 21});
    CHECK(test::download(reals) == std::vector{7.0, 17.0});
    CHECK(loaded.read<int>(program.symbol("&app::answer")) == 42);
}

GPU_TEST("programs from NVRTC use the toolkit's headers, and link into a library" * runnable *
         test::supported<Feature::libraries>) {
    const nvrtc::Program caller(gpu.device(), R"(
        __device__ float halve(float);
        extern "C" __global__ void run(float* out) {
            if (*out < 0) { // The driver supplies these, so the linker must not miss them.
                printf("%p", malloc(1));
                free(out);
                assert(false);
            }
            *out = halve(*out);
        })",
                                {.relocatable = true});
    const nvrtc::Program callee(gpu.device(), R"(
        #include <cuda_fp16.h>
        __device__ float halve(float x) { return __half2float(__float2half(x / 2)); })",
                                {.relocatable = true});
    CHECK_ERROR("'_Z5halvef'", link_images(gpu, {caller.image()}));
    const Library library(link_images(gpu, {caller.image(), callee.image()}));
    const DeviceBuffer<float> value(stream, {9.0F});
    stream.launch(library.kernel<float*>("run"), {}, value);
    CHECK(test::download(value) == std::vector{4.5F});
}

GPU_TEST("the simulator names the line of source at which a kernel from NVRTC goes wrong" * test::simulator *
         runnable) {
    const nvrtc::Program program(gpu.device(), "extern \"C\" __global__ void run(int* out) {\n out[threadIdx.x] = 1; }",
                                 {.file_name = "my.cu"});
    const DeviceBuffer<int> out(gpu, 3);
    const Module loaded = program.load(gpu);
    stream.launch(loaded.kernel<int*>("run"), {.block = 4}, out);
    CHECK_ERROR("my.cu:2, block (0, 0, 0), thread (3, 0, 0)", stream.synchronize());
    sim::clear_fault();
}
