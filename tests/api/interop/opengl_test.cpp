// On a GPU these share real objects of a headless EGL context; on the simulator, its pretend ones.
#include "tests/api/interop/pretend_opengl.hpp"
#include "tests/api/texture/textures.hpp"

#include <latecu/opengl.hpp>

using example::GlImage;
using example::Pixel;
using test::download;
using test::iota;

namespace {

std::unique_ptr<example::OpenGlContext> open_opengl() {
    if (sim::active())
        return std::make_unique<test::PretendOpenGl>();
    return example::open_headless_opengl();
}

bool opengl_opens() {
    try {
        return open_opengl()->is_nvidias();
    } catch (const std::runtime_error&) {
        return false;
    }
}

const test::Needs has_opengl{"NVIDIA's OpenGL, through EGL", opengl_opens};

std::vector<Pixel> pattern(Extent extent, int seed) {
    std::vector<Pixel> pixels(extent.width * extent.height);
    for (std::size_t i = 0; i < pixels.size(); ++i)
        pixels[i] = {static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(seed), 7, 255};
    return pixels;
}

struct Fixture : test::Textures {
    unsigned create_buffer(const std::vector<int>& values) const {
        return gl->create_buffer(std::as_bytes(std::span(values)));
    }

    std::vector<int> read_buffer(unsigned name, std::size_t count) const {
        std::vector<int> values(count);
        gl->read_buffer(name, std::as_writable_bytes(std::span(values)));
        return values;
    }

    /// Work that is still to run when the call returns.
    void scale_late(StreamRef on, DeviceSpan<int> values, int factor) const {
        test::delay(on);
        on.launch(scale, cover(values.size()), values, values, factor, values.size());
    }

    std::unique_ptr<example::OpenGlContext> gl = open_opengl();
    test::ScaleKernel scale = test::scale_kernel(gpu);
};

} // namespace

#define OPENGL_TEST(name) TEST_CASE_FIXTURE(Fixture, (name)*has_opengl)

TEST_SUITE_BEGIN("opengl");

OPENGL_TEST("one can ask which device OpenGL runs on") {
    const opengl::Sharing sharing = opengl::sharing();
    REQUIRE_MESSAGE(sharing, sharing.summary);
    REQUIRE(sharing.devices.size() == 1);
    CHECK_CONTAINS(sharing.summary, sharing.devices[0].name().c_str());
}

OPENGL_TEST("a kernel changes a mapped buffer, and OpenGL sees that after the scope") {
    const unsigned name = create_buffer({1, 2, 3});
    const GraphicsResource buffer = opengl::register_buffer(gpu, name);
    for (const int factor : {2, 5}) {
        const GraphicsMapping mapping(stream, buffer);
        REQUIRE(mapping.span<int>(buffer).size() == 3);
        scale_late(stream, mapping.span<int>(buffer), factor);
    }
    CHECK(read_buffer(name, 3) == std::vector{10, 20, 30});
}

OPENGL_TEST("a mapped buffer is seen as rows") {
    const unsigned name = create_buffer(iota(9));
    const GraphicsResource buffer = opengl::register_buffer(gpu, name);
    GraphicsMapping mapping(stream, buffer);
    const DeviceView2D<int> rows = mapping.view_2d<int>(buffer, {2, 3}, {.row = 12});
    CHECK(download(rows) == std::vector{0, 1, 3, 4, 6, 7});
    CHECK(mapping.view_2d<double>(buffer, {2, 2}).size() == 4);
    CHECK_ERROR("there are only 36", mapping.view_2d<int>(buffer, {5, 2}));
    CHECK_ERROR("not a whole number", mapping.span<double>(buffer));
    stream.fill(rows.subview({1, 1}, {1, 2}), -1);
    mapping.unmap();
    mapping.unmap();
    CHECK(read_buffer(name, 9) == std::vector{0, 1, 2, 3, -1, 5, 6, -1, 8});
    CHECK_ERROR("the mapping has ended", mapping.span<int>(buffer));
}

OPENGL_TEST("several resources are mapped at once, and kept alive meanwhile") {
    const std::vector<Pixel> pixels = pattern({5, 3}, 1);
    const GlImage texture = gl->create_image(opengl::texture_2d, {5, 3}, 1);
    GraphicsResource from =
        opengl::register_buffer(gpu, gl->create_buffer(std::as_bytes(std::span(pixels))), GraphicsAccess::read_only);
    const GraphicsResource to = opengl::register_image(gpu, texture.name, {.access = GraphicsAccess::write_only});
    {
        const GraphicsMapping mapping(Stream(gpu), {from, GraphicsResourceRef::from_native(gpu, to.native())});
        const DeviceSpan<const Pixel> source = mapping.span<const Pixel>(from);
        from.reset();
        copy(source, mapping.array<Pixel>(to));
    }
    CHECK(gl->read_image(texture, 0, 0) == pixels);
    const GraphicsMapping nothing(stream, std::span<const GraphicsResourceRef>());
}

OPENGL_TEST("each layer and level of an image is mapped as an array") {
    for (const unsigned target : {opengl::texture_2d_array, opengl::texture_cube_map}) {
        CAPTURE(target);
        const GlImage image = gl->create_image(target, {8, 8, 6}, 3);
        for (unsigned layer = 0; layer < 6; ++layer)
            for (unsigned level = 0; level < 3; ++level)
                gl->write_image(image, pattern(image.plane(level), static_cast<int>(10 * layer + level)), layer, level);
        const GraphicsResource shared = opengl::register_image(gpu, image.name, {.target = target});
        {
            const GraphicsMapping mapping(stream, shared);
            const ArrayView<Pixel> array = mapping.array<Pixel>(shared, {.layer = 4, .level = 1});
            CHECK(array.extent() == Extent{4, 4});
            CHECK(download(array) == pattern({4, 4}, 41));
            stream.copy(pattern({2, 2}, 99), mapping.array(shared, {.layer = 2, .level = 2}));
            stream.copy(array, mapping.array(shared, {.layer = 1, .level = 1}));
            CHECK_ERROR("no such layer or level", mapping.array(shared, {.layer = 6}));
            CHECK_ERROR("no such layer or level", mapping.array(shared, {.level = 4}));
        }
        CHECK(gl->read_image(image, 2, 2) == pattern({2, 2}, 99));
        CHECK(gl->read_image(image, 1, 1) == pattern({4, 4}, 41));
        CHECK(gl->read_image(image, 3, 2) == pattern({2, 2}, 32));
    }
}

OPENGL_TEST("rectangles, volumes and renderbuffers are shared too") {
    for (const unsigned target : {opengl::texture_rectangle, opengl::texture_3d, opengl::renderbuffer}) {
        CAPTURE(target);
        const unsigned depth = target == opengl::texture_3d ? 3 : 1;
        const GlImage image = gl->create_image(target, {5, 4, depth}, 1);
        const GraphicsResource shared = opengl::register_image(gpu, image.name, {.target = target});
        {
            const GraphicsMapping mapping(stream, shared);
            CHECK(mapping.array(shared).extent() == image.extent);
            stream.copy(pattern({5, 4}, 3), mapping.array<Pixel>(shared).slice(depth - 1));
        }
        CHECK(gl->read_image(image, depth - 1, 0) == pattern({5, 4}, 3));
    }
}

OPENGL_TEST("kernels sample and write a mapped image") {
    const GlImage image = gl->create_image(opengl::texture_2d, {2, 2}, 2);
    gl->write_image(image, pattern({2, 2}, 0), 0, 0);
    gl->write_image(image, std::vector{Pixel{255, 0, 0, 0}}, 0, 1);
    const GraphicsResource shared = opengl::register_image(gpu, image.name, {.surface = true});
    Surface surface; // It outlives the mapping, which must end all the same.
    {
        const GraphicsMapping mapping(stream, shared);
        const Texture texture(mapping.mipmapped_array(shared, 2),
                              {.normalized_coordinates = true, .normalized_values = true});
        CHECK(red(texture, {.x = 0.5F, .y = 0.5F, .level = 1}) == 1);
        surface = Surface(mapping.array(shared));
        add(surface, 1, 1, 40);
    }
    CHECK(gl->read_image(image, 0, 0)[3] == Pixel{43, 0, 7, 255});
}

OPENGL_TEST("wrong registrations and mappings are explained") {
    CHECK_ERROR("12345 names a buffer object", opengl::register_buffer(gpu, 12345));
    CHECK_ERROR("12345 names an image", opengl::register_image(gpu, 12345));

    const GraphicsResource buffer = opengl::register_buffer(gpu, create_buffer({1}));
    const GraphicsResource image = opengl::register_image(gpu, gl->create_image(opengl::texture_2d, {2, 2}, 1).name);
    CHECK_ERROR("listed twice", GraphicsMapping(stream, {buffer, buffer}));
    CHECK_ERROR("holds nothing", GraphicsMapping(stream, GraphicsResource()));
    CHECK_ERROR("different contexts", GraphicsMapping(Stream(Context::create()), buffer));
    CHECK_ERROR("not part of this mapping", GraphicsMapping(stream, buffer).array(image));

    buffer.set_access(GraphicsAccess::read_only);
    const GraphicsMapping mapping(stream, {buffer, image});
    CHECK(download(mapping.span<int>(buffer)) == std::vector{1});
    CHECK_ERROR("End the earlier mapping", GraphicsMapping(stream, buffer));
    CHECK_ERROR("End the earlier mapping", buffer.set_access(GraphicsAccess::read_write));
    CHECK_ERROR("is an image", mapping.span<int>(image));
    CHECK_ERROR("is a buffer", mapping.array(buffer));
    CHECK_ERROR("the texels have 4 bytes", mapping.array<double>(image));
    CHECK_ERROR("{.surface = true}", Surface(mapping.array(image)));
}

OPENGL_TEST("a buffer object is mapped and unmapped by the legacy calls") {
    const unsigned name = create_buffer({1, 2, 3});
    opengl::LegacyBuffer buffer(gpu, name);
    scale_late(StreamRef::legacy(gpu), buffer.map<int>(), 2);
    CHECK_ERROR("mapped already", buffer.map<int>());
    buffer.unmap();
    CHECK(read_buffer(name, 3) == std::vector{2, 4, 6});
    CHECK_ERROR("not mapped", buffer.unmap());
    CHECK_ERROR("not a whole number", buffer.map<double>());

    scale_late(stream, buffer.map<int>(stream), 10);
    buffer.reset();
    CHECK(read_buffer(name, 3) == std::vector{20, 40, 60});
    CHECK_ERROR("holds nothing", buffer.map<int>());
    CHECK_ERROR("12345 names a buffer object", opengl::LegacyBuffer(gpu, 12345));
}

GPU_TEST("with no OpenGL context, one can ask first, and the error says so" * test::any_gpu) {
    std::unique_ptr<example::OpenGlContext> restores;
    if (sim::active()) {
        restores = open_opengl();
        sim::set_gl_device(sim::no_gl_context);
    }
    const opengl::Sharing sharing = opengl::sharing();
    CHECK_MESSAGE(sharing.status == opengl::SharingStatus::no_context, sharing.summary);
    CHECK_ERROR("No OpenGL context is current", opengl::register_buffer(gpu, 1));
}

TEST_CASE_FIXTURE(Fixture,
                  "with OpenGL on another vendor's GPU, one can ask first, and the error says so" * test::simulator) {
    const unsigned buffer = create_buffer({1});
    const GlImage image = gl->create_image(opengl::texture_2d, {2, 2}, 1);
    sim::set_gl_device(sim::other_vendors_gpu);
    const opengl::Sharing sharing = opengl::sharing();
    CHECK_FALSE(sharing);
    CHECK(sharing.status == opengl::SharingStatus::other_vendor);
    CHECK(sharing.devices.empty());
    CHECK_CONTAINS(sharing.summary, "__NV_PRIME_RENDER_OFFLOAD=1");
    CHECK_ERROR("another vendor's GPU", opengl::register_buffer(gpu, buffer));
    CHECK_ERROR("another vendor's GPU", opengl::register_image(gpu, image.name));
    CHECK_ERROR("another vendor's GPU", opengl::LegacyBuffer(gpu, buffer));
}

TEST_CASE_FIXTURE(Fixture, "a failure to unmap is thrown by unmap() and reported by the destructor" * test::simulator) {
    const GraphicsResource buffer = opengl::register_buffer(gpu, create_buffer({1}));
    {
        GraphicsMapping mapping(stream, buffer);
        sim::fail("cuGraphicsUnmapResources", sys::error_invalid_graphics_context);
        CHECK_ERROR("must be current on this thread", mapping.unmap());
    }
    sim::clear_failures();
    const std::vector<std::string> reports = take_reports();
    REQUIRE(reports.size() == 1);
    CHECK_CONTAINS(reports[0], "cuGraphicsUnmapResources");
}

TEST_SUITE_END();
