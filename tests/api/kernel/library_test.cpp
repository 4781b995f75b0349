// Libraries, and linking.
#include "tests/api/tally.hpp"

#include <latecu/graph.hpp>
#include <latecu/library.hpp>
#include <latecu/link.hpp>

using test::one_thread;

namespace {

const auto& libraries = test::supported<Feature::libraries>;

const std::string ptx_header = ".version 7.0\n.target sm_52\n.address_size 64\n";

const std::string caller_ptx = ptx_header + R"(
.extern .func (.reg .u32 %result) twice(.reg .u32 %value);
.visible .entry store_twice(.param .u64 out, .param .u32 value)
{
    .reg .u32 %number;
    .reg .u64 %out;
    ld.param.u64 %out, [out];
    ld.param.u32 %number, [value];
    call (%number), twice, (%number);
    st.u32 [%out], %number;
    ret;
})";

const std::string callee_ptx = ptx_header + R"(
.visible .func (.reg .u32 %result) twice(.reg .u32 %value)
{
    add.u32 %result, %value, %value;
    ret;
})";

template <class T>
concept Releasable = requires(T owner) { owner.release(); };

// Releasing the last of a library's parts would unload it, and return a handle to nothing.
static_assert(Releasable<Library> && !Releasable<LibraryModule> && !Releasable<LibraryKernel<>>);

} // namespace

CLEAN_TEST("a library loads with no context, or names the driver that it needs") {
    if (!Device().supports(Feature::libraries)) {
        CHECK_ERROR("needs a driver for CUDA 12.0", Library(test::tally_image()));
        return;
    }
    const Library library(test::tally_image());
    CHECK(library.has_kernel("tally"));
    CHECK_FALSE(library.has_kernel("absent"));
    CHECK(LibraryRef::from_native(library.native()).has_kernel("tally"));
}

CLEAN_TEST("one library kernel runs in every context, each with variables of its own" * libraries) {
    Library library(test::tally_image());
    const auto tally = library.kernel<int*, int>("tally");
    const Context first;
    const Context second = Context::create(Device(Device::count() - 1));
    library.in(second).write("bonus", 100);
    library.reset();

    for (const auto& [context, expected] : {std::pair<ContextRef, int>{first, 6}, {second, 306}}) {
        const Stream stream(context);
        const DeviceBuffer<int> total(stream, {0});
        stream.launch(tally, {.block = 3}, total, 2);
        CHECK(test::download(total).front() == expected);
    }
}

TALLY_TEST("what is taken from a library keeps it alive" * libraries) {
    const auto fresh = [] { return Library(test::tally_image()).kernel<int*, int>("tally"); };
    SUBCASE("a kernel in a context") {
        const Kernel<int*, int> bound = fresh().in(gpu);
        CHECK(bound.best_occupancy().block_size > 0);
        stream.launch(bound, one_thread, total, 5);
    }
    SUBCASE("a module") {
        const LibraryModule loaded = Library(test::tally_image()).in(gpu);
        stream.launch(loaded.kernel<int*, int>("tally"), one_thread, total, 5);
    }
    SUBCASE("a captured launch") {
        stream.launch(ExecutableGraph(Graph::capture(stream, [&] { stream.launch(fresh(), one_thread, total, 5); })));
    }
    SUBCASE("a node") {
        const Graph graph(gpu);
        graph.add_kernel({}, fresh().in(gpu), one_thread, total, 1);
        const ExecutableGraph replay(graph);
        stream.launch(replay);
        stream.launch(fresh(), one_thread, total, 4);
    }
    CHECK(take_total() == 5);
}

TALLY_TEST("a captured launch of a library's kernel is found and updated" * libraries) {
    const auto kernel = Library(test::tally_image()).kernel<int*, int>("tally");
    const Graph graph = Graph::capture(stream, [&] { stream.launch(kernel, one_thread, total, 1); });
    const ExecutableGraph replay(graph);
    replay.update(graph.nodes(kernel.in(gpu)).at(0), total, 9);
    stream.launch(replay);
    CHECK(take_total() == 9);
}

TALLY_TEST("a library's errors name their cause" * libraries) {
    const Library library(test::tally_image());
    CHECK_ERROR("no kernel named \"absent\"", library.kernel<>("absent"));
    if (driver().has(&Driver::FuncGetParamInfo)) {
        CHECK_ERROR("tally takes 2 argument(s), not 1",
                    stream.launch(library.kernel<int*>("tally"), one_thread, total));
        CHECK_ERROR("parameter 2 of tally", library.kernel<int*, double>("tally").in(gpu));
    }
    CHECK_ERROR("The launch was of tally",
                stream.launch(library.kernel<int*, int>("tally"), {.block = 4096}, total, 1));
    CHECK_ERROR("the library holds nothing", Library().has_kernel("tally"));
    CHECK_ERROR("the kernel holds nothing", stream.launch(LibraryKernel<>(), one_thread));
    // The driver may compile at any of these steps.
    CHECK_ERROR("The image is PTX 99.9",
                Library(".version 99.9\n.target sm_52\n.address_size 64\n.entry k() { ret; }").kernel<>("k").in(gpu));
}

TALLY_TEST("a library loads from a file" * libraries) {
    const test::TempDir folder;
    const std::string path = folder.write("tally.ptx", "\xEF\xBB\xBF" + std::string(test::tally_image().bytes()));
    stream.launch(Library::from_file(path).kernel<int*, int>("tally"), one_thread, total, 3);
    CHECK(take_total() == 3);
    CHECK_ERROR("cannot read", Library::from_file(folder / "absent.ptx"));
    CHECK_ERROR("empty.ptx: image: it is empty", Library::from_file(folder.write("empty.ptx", "")));
}

TALLY_TEST("linked images call each other") {
    const test::TempDir folder;
    const std::vector<std::byte> linked = link_images(
        gpu, {caller_ptx, LinkInput::from_file(folder.write("twice.ptx", callee_ptx)), test::tally_image()});
    const Module all(gpu, linked);
    stream.launch(all.kernel<int*, int>("store_twice"), one_thread, total, 21);
    stream.launch(all.kernel<int*, int>("tally"), one_thread, total, 100);
    CHECK(take_total() == 142);
}

GPU_TEST("errors from linking name the input or the symbol") {
    CHECK_ERROR("'twice'", link_images(gpu, {caller_ptx}));
    std::string log;
    link_images(gpu, {caller_ptx, callee_ptx}, {.verbose = true, .log = &log});
    CHECK_CONTAINS(log, "store_twice");
    CHECK_ERROR("nothing to link", link_images(gpu, {}));
    CHECK_ERROR("image 2: image: it is empty", link_images(gpu, {caller_ptx, ""}));
    LinkInput too_new(".version 99.9\n.target sm_52\n.address_size 64\n");
    too_new.name = "from the future";
    CHECK_ERROR("from the future: cuLinkAddData", link_images(gpu, {too_new}));
}
