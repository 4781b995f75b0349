// Loading modules, looking up their kernels and variables, and launching.
#include "tests/api/suite.hpp"

#include "basic_ptx.h"
#include "module_ptx.h"

#if __has_include("basic_fatbin.h")
#include "basic_fatbin.h"
#include "basic_sm75_cubin.h"
#include "basic_sm90_cubin.h"
#else
constexpr std::string_view basic_fatbin, basic_sm75_cubin, basic_sm90_cubin;
#endif

#include <latecu/sim.hpp>

#include <array>

using test::download;

namespace {

struct Pair {
    int first;
    int second;
};

Module test_module(ContextRef context) {
    return {context, module_ptx};
}

const std::string basic_text(std::begin(basic_ptx), std::end(basic_ptx));

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
        result.append(text, done, at - done).append(to);
    return result.append(text, done);
}

/// Whether the module's `store` kernel runs.
bool stores(const test::Gpu& fixture, const Module& loaded) {
    const DeviceBuffer<int> out(fixture.stream, {0});
    fixture.stream.launch(loaded.kernel<int*>("store"), cover(1), out);
    return download(out)[0] == 1;
}

/// The simulator runs no machine code.
struct StoreStandIn {
    StoreStandIn() {
        sim::register_kernel<int*>("store", [](const sim::Thread&, int* out) { *out = 1; });
    }
    ~StoreStandIn() { sim::unregister_kernel("store"); }
};

const test::Needs compiled_images{"nvcc when the suite is built", [] { return !Image(basic_fatbin).bytes().empty(); }};

const test::Needs parameter_info{"a driver that describes parameters",
                                 [] { return driver().has(&Driver::FuncGetParamInfo); }};

using Scale = Kernel<const int*, int*, int, std::size_t>;

template <class... Args>
concept Launches =
    requires(Stream& stream, Scale& kernel, Args... arguments) { stream.launch(kernel, cover(1), arguments...); };

static_assert(Launches<DeviceBuffer<int>&, DeviceSpan<int>, int, std::size_t>);
static_assert(Launches<std::nullptr_t, int*, short, unsigned>);
static_assert(!Launches<int*, int*, int>);
static_assert(!Launches<int*, int*, int, std::size_t, int>);
static_assert(!Launches<int*, int*, long long, std::size_t>);
static_assert(!Launches<int*, int*, float, std::size_t>);
static_assert(!Launches<int*, int*, int, int>);
static_assert(!Launches<int*, DeviceSpan<const int>, int, std::size_t>);
static_assert(!Launches<DeviceSpan<float>, int*, int, std::size_t>);
static_assert(!Launches<std::vector<int>&, int*, int, std::size_t>);
static_assert(!Launches<HostView2D<int>, int*, int, std::size_t>);
static_assert(!Launches<int (&)[4], int*, int, std::size_t>);

template <class Param, class Argument>
concept Takes =
    requires(Stream& stream, Kernel<Param>& kernel, Argument argument) { stream.launch(kernel, cover(1), argument); };

struct Triple : Pair {
    int third;
};

static_assert(Takes<const Pair*, DeviceSpan<Pair>> && Takes<const void*, DeviceSpan<Triple>>);
static_assert(!Takes<Pair*, DeviceSpan<Triple>> && !Takes<bool, DeviceSpan<int>>);

template <class Value>
concept CanWrite = requires(Module& loaded, const Value& value) { loaded.write("weights", value); };

static_assert(CanWrite<std::array<float, 4>> && CanWrite<float[4]> && CanWrite<float*>);
static_assert(!CanWrite<std::span<const float>> && !CanWrite<std::vector<float>> && !CanWrite<DeviceSpan<float>>);

static_assert(cover(0).grid == Dim3(0) && cover(256).grid == Dim3(1) && cover(257).grid == Dim3(2));
static_assert(cover(100, 32).grid == Dim3(4) && cover(100, 32).block == Dim3(32));
static_assert(cover(Extent{17, 32, 3}).grid == Dim3(2, 2, 3));
static_assert(cover({17, 32}).grid == Dim3(2, 2) && cover({17, 32}, {32, 8}).grid == Dim3(1, 4));

} // namespace

GPU_TEST("PTX loads from any kind of memory, with or without a final NUL") {
    CHECK(stores(*this, Module(gpu, basic_ptx)));
    CHECK(stores(*this, Module(gpu, basic_text.c_str())));
    CHECK(stores(*this, Module(gpu, std::as_bytes(std::span(basic_text.c_str(), basic_text.size() + 1)))));
    const std::string followed = basic_text + "rubbish that is not part of the image";
    CHECK(stores(*this, Module(gpu, std::string_view(followed).substr(0, basic_text.size()))));
}

GPU_TEST("PTX loads from a file as people save it") {
    const test::TempDir folder;
    for (const std::string& text : {basic_text, "\xEF\xBB\xBF" + basic_text, replaced(basic_text, "\n", "\r\n"),
                                    replaced(basic_text, "\n", "\r"), "// déjà vu\n" + basic_text})
        CHECK(stores(*this, Module::from_file(gpu, folder.write("noyaux à moi.ptx", text))));
}

GPU_TEST("a fatbin loads from memory and from a file" * compiled_images) {
    const std::string bytes(Image(basic_fatbin).bytes());
    CHECK(stores(*this, Module(gpu, basic_fatbin)));
    CHECK(stores(*this, Module(gpu, std::string_view(' ' + bytes).substr(1)))); // at an odd address
    CHECK(stores(*this, Module::from_file(gpu, test::TempDir().write("basic.fatbin", bytes))));
    CHECK_ERROR("cut short", Module(gpu, bytes.substr(0, bytes.size() - 1)));
}

GPU_TEST("a cubin loads on its own architecture, and elsewhere the error names both" * compiled_images *
         test::any_gpu) {
    const StoreStandIn stand_in;
    const ComputeCapability device = gpu.device().compute_capability();
    for (const auto& [image, built_for] : {std::pair{Image(basic_sm75_cubin), ComputeCapability{7, 5}},
                                           std::pair{Image(basic_sm90_cubin), ComputeCapability{9, 0}}}) {
        const std::string bytes(image.bytes());
        CHECK_ERROR("cut short", Module(gpu, bytes.substr(0, bytes.size() / 2)));
        if (device.major == built_for.major && device >= built_for) {
            CHECK(stores(*this, Module(gpu, bytes)));
            CHECK(stores(*this, Module::from_file(gpu, test::TempDir().write("basic.cubin", bytes))));
            continue;
        }
        const auto sm = [](ComputeCapability which) { return "sm_" + std::to_string(which.major * 10 + which.minor); };
        CHECK(test::code_of([&] { Module(gpu, bytes); }) == sys::error_no_binary_for_gpu);
        CHECK_ERROR(("a cubin for " + sm(built_for) + "; this GPU is " + sm(device)).c_str(), Module(gpu, bytes));
    }
}

GPU_TEST("what is not an image is refused with the reason") {
    using namespace std::string_view_literals;
    const test::TempDir folder;
    CHECK_ERROR("it is empty", Module(gpu, ""));
    CHECK_ERROR("for a path, use from_file()", Module(gpu, "kernels.ptx"));
    CHECK_ERROR("not a cubin, a fatbin or PTX", Module(gpu, "__global__ void kernel() {}"));
    CHECK_ERROR("UTF-16", Module(gpu, "\xFF\xFE.\0v\0"sv));
    CHECK_ERROR("cut short", Module(gpu, "\177ELF\2\1"));
    CHECK_ERROR("cut short", Module(gpu, "\x50\xED\x55\xBA\1\0\x10\0\xFF\0\0\0\0\0\0\0"sv));
    CHECK_ERROR("the entry at byte 16 does not fit",
                Module(gpu, std::string("\x50\xED\x55\xBA\1\0\x10\0\x40\0\0\0\0\0\0\0"sv) + std::string(64, 'x')));
    CHECK_ERROR("a NUL in the middle", Module(gpu, basic_text + '\0' + basic_text));
    CHECK_ERROR("absent.ptx: No such file", Module::from_file(gpu, folder / "absent.ptx"));
    CHECK_ERROR("cannot read", Module::from_file(gpu, folder.path()));
    CHECK_ERROR("nothing.ptx: image: it is empty", Module::from_file(gpu, folder.write("nothing.ptx", "")));
    CHECK_ERROR("the optimization level is 9", Module(gpu, basic_ptx, {.optimization_level = 9}));
}

GPU_TEST("the error for PTX that is too new has the log and both versions") {
    const std::string ptx = replaced(basic_text, ".version 7.0", ".version 99.0");
    std::string log;
    CHECK(test::code_of([&] { Module(gpu, ptx, {.log = &log}); }) == sys::error_unsupported_ptx_version);
    CHECK_CONTAINS(log, "99.0");
    const std::string message = test::error_of([&] { Module(gpu, ptx); });
    CHECK_CONTAINS(message, "The image is PTX 99.0 for sm_52");
    CHECK_CONTAINS(message, ("takes PTX up to " + to_string(newest_ptx(driver().version()))).c_str());
    CHECK_CONTAINS(message, log.c_str());
}

GPU_TEST("the error for PTX that needs a newer device says what to build") {
    CHECK_ERROR("Build the image for this device", Module(gpu, replaced(basic_text, "sm_52", "sm_990")));
}

GPU_TEST("the error for PTX with a mistake has the compiler's message") {
    CHECK_ERROR("The compiler said:", Module(gpu, basic_text + "\n.visible .entry broken( {\n"));
}

GPU_TEST("names are looked up, and a missing one is quoted") {
    const Module loaded = test_module(gpu);
    CHECK(loaded.has_kernel("shape"));
    CHECK_FALSE(loaded.has_kernel("total"));
    CHECK(ModuleRef::from_native(gpu, loaded.native()).has_kernel("shape"));
    CHECK_ERROR("no kernel named \"sharp\"", loaded.kernel<>("sharp"));
    CHECK_ERROR("no variable named \"tota\"", loaded.read<int>("tota"));
}

GPU_TEST("constants and globals are values and views") {
    const Module loaded = test_module(gpu);
    CHECK(loaded.read<int>("total") == 100);
    CHECK(download(loaded.global<int>("weights")) == std::vector{1, 2, 3});

    loaded.write("total", 1000);
    stream.fill(loaded.global<int>("weights").subspan(1), 10);
    stream.launch(loaded.kernel<>("add_weights"), {});
    stream.synchronize();
    CHECK(loaded.read<int>("total") == 1021);
    CHECK(loaded.read<std::array<int, 3>>("weights") == std::array{1, 10, 10});
    CHECK_ERROR("weights has 12 bytes, which does not suit a type of 4", loaded.read<int>("weights"));
    CHECK_ERROR("does not suit a type of 8", loaded.global<double>("weights"));
}

GPU_TEST("declared parameters are checked against the driver's" * parameter_info) {
    const Module loaded = test_module(gpu);
    CHECK_ERROR("mixed takes 3 argument(s), not 2", loaded.kernel<int*, Pair>("mixed"));
    CHECK_ERROR("parameter 3 of mixed has 1 bytes, but its declared type has 4",
                loaded.kernel<int*, Pair, int>("mixed"));
    const AnyKernel mixed = loaded.any_kernel("mixed");
    CHECK_ERROR("takes 3 argument(s), not 0", stream.launch_indirect(mixed, {}, {}));
    CHECK_ERROR("takes 17 bytes of arguments, not 16", stream.launch_packed(mixed, {}, std::array<std::byte, 16>{}));
    CHECK_ERROR("takes 3 argument(s), not 1", Kernel<int>(KernelRef::from_native(gpu, mixed.native())));
}

GPU_TEST("parameters may be declared as the kernel's source has them") {
    const auto scale =
        test::basic_kernels(gpu).kernel<const int* __restrict, int* __restrict, const int, const std::size_t>("scale");
    const std::vector values{1, 2};
    const DeviceBuffer in(stream, values);
    const DeviceBuffer out(stream, in);
    stream.launch(scale, cover(2), in, out, 3, in.size());
    CHECK(download(out) == std::vector{3, 6});
}

GPU_TEST("a launch has the shape that it was given") {
    const auto shape = test_module(gpu).kernel<unsigned*>("shape");
    const DeviceBuffer<unsigned> out(stream, 7);
    stream.launch(shape, {.grid = {2, 3, 4}, .block = {5, 6, 7}, .shared_bytes = 128}, out);
    CHECK(download(out) == std::vector<unsigned>{2, 3, 4, 5, 6, 7, 128});

    stream.launch(shape, cover(0), out);
    CHECK(download(out)[0] == 2);

    constexpr unsigned large = 60 * 1024;
    CHECK_ERROR("see allow_shared_bytes()", stream.launch(shape, {.shared_bytes = large}, out));
    shape.allow_shared_bytes(large);
    stream.launch(shape, {.shared_bytes = large}, out);
    CHECK(download(out)[6] == large);
}

GPU_TEST("a launch that cannot work says why") {
    const auto nothing = test::basic_kernels(gpu).kernel<>("nothing");
    CHECK_ERROR("at least one thread", stream.launch(nothing, {.block = 0}));
    CHECK_ERROR("at least one thread", cover(10, 0));
    CHECK_ERROR("more than any device takes", stream.launch(nothing, {.grid = std::size_t{1} << 32}));
    CHECK_ERROR("of nothing with 1 x 1 x 1 blocks of 2048 x 1 x 1 threads", stream.launch(nothing, {.block = 2048}));
    CHECK_ERROR("different contexts", Stream(Context::create()).launch(nothing, {}));
}

GPU_TEST("arguments go typed, as a list of pointers, or packed") {
    const Module loaded = test_module(gpu);
    const DeviceBuffer<int> out(stream, 3);
    struct {
        int* out;
        Pair pair;
        std::uint8_t tiny;
    } packed{out.data() + 1, {3, 4}, 5};

    stream.launch(loaded.kernel<int*, Pair, std::uint8_t>("mixed"), {}, out, Pair{6, 7}, std::uint8_t{1});
    stream.launch_packed(loaded.any_kernel("mixed"), {}, std::as_bytes(std::span(&packed, 1)));
    packed = {out.data() + 2, {10, 10}, 9};
    stream.launch_indirect(loaded.any_kernel("mixed"), {},
                           std::array<void*, 3>{&packed.out, &packed.pair, &packed.tiny});
    CHECK(download(out) == std::vector{43, 17, 109});
}

GPU_TEST("occupancy gives the largest cooperative launch" * test::supported<Feature::cooperative_launch>) {
    const auto shape = test_module(gpu).kernel<unsigned*>("shape");
    const Occupancy best = shape.best_occupancy();
    CHECK(best.block_size <= shape.attribute(sys::func_attribute_max_threads_per_block));
    const int blocks = shape.blocks_per_multiprocessor(best.block_size) * gpu.device().info().multiprocessors;
    CHECK(blocks == best.min_grid_size);

    const DeviceBuffer<unsigned> out(stream, 7);
    stream.launch(shape, {.grid = blocks, .block = best.block_size, .cooperative = true}, out);
    CHECK(download(out)[0] == static_cast<unsigned>(blocks));
    CHECK(test::code_of([&] {
              stream.launch(shape, {.grid = blocks + 1, .block = best.block_size, .cooperative = true}, out);
          }) == sys::error_cooperative_launch_too_large);
}
