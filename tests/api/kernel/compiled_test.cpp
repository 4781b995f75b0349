// What latecu_add_kernels builds, with each compiler that there is.
#include "tests/api/suite.hpp"

#if __has_include("by_clang.hpp")
#include "by_clang.hpp"
#endif
#if __has_include("by_nvcc.hpp")
#include "by_nvcc.hpp"
#endif

#include <latecu/graph.hpp>
#include <latecu/image_info.hpp>
#include <latecu/library.hpp>
#include <latecu/requirements.hpp>

#if __has_include("by_clang.hpp") || __has_include("by_nvcc.hpp")

using test::download;

namespace {

/// Those that this driver is new enough for.
std::vector<Image> images() {
    std::vector<Image> all;
#if __has_include("by_clang.hpp")
    all.emplace_back(by_clang::image);
#endif
#if __has_include("by_nvcc.hpp")
    all.emplace_back(by_nvcc::image);
#endif
    std::erase_if(all, [](Image image) { return !choose_device({.image = image}); });
    return all;
}

const test::Needs kernels{"kernels that the driver is new enough for", [] { return !images().empty(); }};
const test::Needs listing{"a driver that lists kernels",
                          [] { return driver().has(&Driver::ModuleEnumerateFunctions); }};
const test::Needs parameter_info{"a driver that describes parameters",
                                 [] { return driver().has(&Driver::FuncGetParamInfo); }};

static_assert(std::is_same_v<decltype(Module().kernel<plain>()), Kernel<int*, float, int>>);
static_assert(std::is_same_v<decltype(Library().kernel<shapes::sum<float, 3>>()), LibraryKernel<float*, const float*>>);
static_assert(std::is_same_v<decltype(Module().read<shapes::table>()), std::array<int, 4>>);

template <class Value>
concept SetsTable = requires(Module& loaded, const Value& value) { loaded.write<shapes::table>(value); };

static_assert(SetsTable<int[2][2]> && SetsTable<std::array<int, 4>>);
static_assert(!SetsTable<float[2][2]> && !SetsTable<std::array<int, 3>> && !SetsTable<int>);

} // namespace

GPU_TEST("exposed kernels bring their names and their parameters" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        const DeviceBuffer<int> whole(stream, {0});
        stream.launch(loaded.kernel<plain>(), {}, whole, 2.5F, 4);
        CHECK(download(whole)[0] == 10);

        const DeviceBuffer<float> floats(stream, {1, 2, 3, 0, 0});
        stream.launch(loaded.kernel<shapes::sum<float, 3>>(), {}, floats.data() + 3, floats);
        stream.launch(loaded.kernel<shapes::fill_floats>(), {}, floats, floats.size());
        CHECK(download(floats) == std::vector<float>{1, 2, 3, 10, 0.5F});
    }
}

GPU_TEST("exposed variables have their types" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        CHECK(loaded.read<shapes::table>() == std::array{1, 2, 3, 4});
        CHECK(loaded.read<shapes::thirds>() == std::array{3.0F, 6.0F});
        const int table[2][2] = {{5, 6}, {7, 8}};
        loaded.write<shapes::table>(table);
        CHECK(download(loaded.global<shapes::table>()) == std::vector{5, 6, 7, 8});

        loaded.write<shapes::line>({1, 2});
        const DeviceBuffer<shapes::Line> before(stream, 1);
        stream.launch(loaded.kernel<shapes::inner::follow>(), {}, before, shapes::Line{3, 4}, nullptr);
        CHECK(download(before)[0].offset == 2);
        CHECK(loaded.read<shapes::line>().offset == shapes::Line{3, 4}.at(2));
    }
}

GPU_TEST("exposed kernels serve libraries and graphs" * kernels * test::supported<Feature::libraries>) {
    for (const Image image : images()) {
        const Library library(image);
        library.in(gpu).write<shapes::table>({0, 0, 0, 100});
        const DeviceBuffer<std::uint8_t> bytes(stream, {1, 2, 0, 0});
        const auto sum = library.kernel<shapes::sum<std::uint8_t, 2>>();
        stream.launch(sum, {}, bytes.data() + 2, bytes);

        const Graph graph(gpu);
        graph.add_kernel({}, sum.in(gpu), {}, bytes.data() + 3, bytes.data() + 1);
        stream.launch(ExecutableGraph(graph));
        CHECK(download(bytes) == std::vector<std::uint8_t>{1, 2, 103, 205});

        CHECK(library.has_kernel("shapes::inner::follow"));
        CHECK(library.in(gpu).read<shapes::Line>("shapes::line").slope == 0);
        CHECK_ERROR("is declared as an integer", (library.kernel<int*, int, int>("plain")));
        CHECK_ERROR("The nearest: plain", library.kernel<>("plane"));
    }
}

GPU_TEST("strings take C++ names, however they are spelled" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        const auto bytes = loaded.kernel<shapes::sum<std::uint8_t, 2>>();
        for (const char* name : {"shapes::sum<unsigned char, 2u>", " ::shapes :: sum< std::uint8_t,2 >",
                                 "void shapes::sum<uint8_t, 2>(unsigned char*, const std::uint8_t* __restrict__)"})
            CHECK_MESSAGE(loaded.any_kernel(name).native() == bytes.native(), name);
        CHECK(loaded.has_kernel("shapes::fill"));
        CHECK_FALSE(loaded.has_kernel("shapes::sum<float, 4>"));
        CHECK(loaded.read<std::array<int, 4>>("shapes:: table")[3] == 4);
        CHECK(loaded.read<int>("shapes::turns") == 5);
    }
}

GPU_TEST("the declared parameters choose among overloads" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        const auto floats = loaded.kernel<shapes::fill_floats>();
        CHECK(loaded.kernel<float*, std::size_t>("shapes::fill").native() == floats.native());
        CHECK(loaded.kernel<int*, std::size_t>("shapes::fill").native() != floats.native());
        CHECK(loaded.any_kernel("shapes::fill(float*, size_t)").native() == floats.native());
        CHECK_ERROR("with its parameters: shapes::fill(float*, unsigned long); shapes::fill(int*,",
                    loaded.any_kernel("shapes::fill"));
    }
}

GPU_TEST("a miss lists the nearest names" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        CHECK_ERROR("The nearest: shapes::sum<float, 3u>(", loaded.any_kernel("shapes::sum<float, 4>"));
        CHECK_ERROR("The nearest: shapes::inner::follow(", loaded.any_kernel("folow"));
        CHECK_ERROR("The nearest: shapes::table", loaded.read<int>("table"));
    }
}

GPU_TEST("the driver tells the names of a foreign module" * kernels * listing) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        const ModuleRef foreign = ModuleRef::from_native(gpu, loaded.native());
        CHECK(foreign.any_kernel("shapes::sum<float,3>").native() == loaded.kernel<shapes::sum<float, 3>>().native());
        CHECK(foreign.read<std::array<int, 4>>("shapes::table")[0] == 1);
        CHECK_ERROR("is an integer, but", (foreign.kernel<float*, double>("shapes::fill(float*, size_t)")));
    }
}

GPU_TEST("a floating-point number is not taken for an integer, nor the reverse" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        CHECK_ERROR("parameter 2 of plain is a floating-point number, but is declared as an integer",
                    (loaded.kernel<int*, int, float>("plain")));
        CHECK_ERROR("parameter 3 of plain is an integer", (Kernel<int*, float, float>(loaded.any_kernel("plain"))));
        CHECK_ERROR("is a pointer, but", (loaded.kernel<double, const float*>("shapes::sum<float, 3>")));
    }
}

GPU_TEST("packed arguments may be aligned to 32 or 128 bytes" * kernels * parameter_info) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        const DeviceBuffer<double> real(stream, {0});
        const struct {
            shapes::Four four;
            double* out;
        } narrow{{{1, 2, 3, 4}}, real.data()};
        stream.launch_packed(loaded.kernel<shapes::last_of_four>(), {}, std::as_bytes(std::span(&narrow, 1)));
        CHECK(download(real)[0] == 4);

        const DeviceBuffer<int> whole(stream, {0, 0});
        struct {
            int* out;
            shapes::Wide wide;
            int more;
        } wide{whole.data(), {}, 2};
        wide.wide.values[31] = 40;
        const auto kernel = loaded.kernel<shapes::last_of_wide>();
        stream.launch_packed(kernel, {}, std::as_bytes(std::span(&wide, 1)));
        wide.out += 1;
        wide.more = 3;
        stream.launch_indirect(kernel, {}, std::array<void*, 3>{&wide.out, &wide.wide, &wide.more});
        CHECK(download(whole) == std::vector{42, 43});
    }
}

GPU_TEST("the prelude's functions give CUDA's answers" * kernels) {
    for (const Image image : images()) {
        const Module loaded(gpu, image);
        for (const std::string family : {"arithmetic", "bits", "warps", "atomics"}) {
            const DeviceBuffer<int> failed_line(stream, {0});
            stream.launch(loaded.kernel<int*, int>("intrinsics::" + family), {.block = 64}, failed_line, 1);
            CHECK_MESSAGE(download(failed_line)[0] == 0, "in intrinsics.cu, as ", inspect_image(image).summary);
        }
    }
}

#else

const test::Needs compiler{"nvcc or clang when the suite is built", [] { return false; }};

TEST_CASE("kernels are compiled" * compiler) {
    FAIL("there are none");
}

#endif
