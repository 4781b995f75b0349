// Textures, surfaces and OpenGL.
#include "tests/emulator/driver/fixture.hpp"

namespace {

struct Images : Gpu {
    template <class T>
    static void upload(sys::Array array, const std::vector<T>& values) {
        const auto shape = make<sys::Array3dDescriptor>(cu().Array3DGetDescriptor_v2, array);
        const std::size_t row = shape.Width * sizeof(T), rows = std::max<std::size_t>(shape.Height, 1);
        const sys::Memcpy3d copy{.srcMemoryType = sys::memorytype_host,
                                 .srcHost = values.data(),
                                 .srcPitch = row,
                                 .srcHeight = rows,
                                 .dstMemoryType = sys::memorytype_array,
                                 .dstArray = array,
                                 .WidthInBytes = row,
                                 .Height = rows,
                                 .Depth = std::max<std::size_t>(shape.Depth, 1)};
        OK(Memcpy3D_v2(&copy));
    }

    template <class T>
    static sys::ResourceDesc array_of(const sys::Array3dDescriptor& shape, const std::vector<T>& values) {
        sys::ResourceDesc resource{.resType = sys::resource_type_array};
        upload(resource.res.array.hArray = make<sys::Array>(cu().Array3DCreate_v2, &shape), values);
        return resource;
    }

    float sample(const sys::ResourceDesc& resource, const sys::TextureDesc& settings, sim::Coordinates at) const {
        float result = -1;
        sim::register_kernel<sys::TexObject>("sample", [&](const sim::Thread& thread, sys::TexObject texture) {
            result = thread.sample(texture, at)[0];
        });
        const auto texture = make<sys::TexObject>(cu().TexObjectCreate, &resource, &settings, nullptr);
        REQUIRE(launch(function(load(".entry sample(.param .u64 t) { ret; }"), "sample"), texture) == sys::success);
        OK(StreamSynchronize(stream));
        return result;
    }
};

constexpr unsigned gl_texture_2d = 0x0DE1, gl_texture_2d_array = 0x8C1A;

} // namespace

TEST_CASE_FIXTURE(Images, "a texture has address modes, filters and normalised values" * simulator) {
    const auto line = array_of<float>({4, 0, 0, sys::ad_format_float, 1, 0}, {1, 2, 3, 4});
    const auto beyond = [&](sys::AddressMode mode) {
        return sample(line, {.addressMode = {mode}, .flags = sys::trsf_normalized_coordinates, .borderColor = {9}},
                      {1.3});
    };
    CHECK(beyond(sys::tr_address_mode_clamp) == 4);
    CHECK(beyond(sys::tr_address_mode_wrap) == 2);
    CHECK(beyond(sys::tr_address_mode_mirror) == 3);
    CHECK(beyond(sys::tr_address_mode_border) == 9);

    const auto square = array_of<std::uint8_t>({2, 2, 0, sys::ad_format_unsigned_int8, 1, 0}, {0, 255, 255, 255});
    sys::TextureDesc smooth{.filterMode = sys::tr_filter_mode_linear};
    // A GPU rounds what it filters from bytes to 16 bits, so these are not quite 0.75 and 0.25.
    CHECK(sample(square, smooth, {1, 1}) == 49151 / 65535.0F);
    CHECK(sample(square, smooth, {0.75, 0.5}) == 16384 / 65535.0F);
    CHECK(sample(array_of<std::uint16_t>({1, 0, 0, sys::ad_format_half, 1, 0}, {0xC100}), {}, {}) == -2.5F);
}

TEST_CASE_FIXTURE(Images, "a texture has layers, faces and levels" * simulator) {
    const std::vector<float> six{0, 1, 2, 3, 4, 5};
    CHECK(sample(array_of({2, 0, 3, sys::ad_format_float, 1, sys::array3d_layered}, six), {}, {.x = 1, .layer = 2}) ==
          5);
    CHECK(sample(array_of({1, 1, 6, sys::ad_format_float, 1, sys::array3d_cubemap}, six), {}, {0.2, -1, 0.3}) == 3);

    const sys::Array3dDescriptor shape{2, 0, 0, sys::ad_format_float, 1, 0};
    const auto levels = make<sys::MipmappedArray>(cu().MipmappedArrayCreate, &shape, 9);
    upload<float>(make<sys::Array>(cu().MipmappedArrayGetLevel, levels, 0), {4, 4});
    upload<float>(make<sys::Array>(cu().MipmappedArrayGetLevel, levels, 1), {8});
    sys::Array third = nullptr;
    GIVES(invalid_value, MipmappedArrayGetLevel(&third, levels, 2));
    sys::ResourceDesc resource{.resType = sys::resource_type_mipmapped_array};
    resource.res.mipmap = {levels};
    CHECK(sample(resource, {.mipmapFilterMode = sys::tr_filter_mode_linear, .maxMipmapLevelClamp = 1},
                 {.level = 0.25}) == 5);
}

TEST_CASE_FIXTURE(Images, "references are read as they were bound at the launch, and a surface has edges" * simulator) {
    sim::register_kernel<int>("move", [](const sim::Thread& thread, int x) {
        thread.store("target", thread.sample<int>("source", {})[0], x);
    });
    const sys::Module module = load(".global .texref source; .global .surfref target; .entry move(.param .u32 x) {}");
    const auto source = make<sys::Texref>(cu().ModuleGetTexRef, module, "source");
    const auto target = make<sys::Surfref>(cu().ModuleGetSurfRef, module, "target");
    const auto numbers = [](int value, unsigned flags) {
        return array_of<int>({2, 0, 0, sys::ad_format_signed_int32, 1, flags}, {value, value}).res.array.hArray;
    };
    GIVES(invalid_value, SurfRefSetArray(target, numbers(0, 0), 0));
    const sys::Array out = numbers(0, sys::array3d_surface_ldst);
    OK(SurfRefSetArray(target, out, 0));
    for (const int x : {0, 1}) {
        OK(TexRefSetArray(source, numbers(-5 - x, 0), sys::trsa_override_format));
        REQUIRE(launch(function(module, "move"), x) == sys::success);
    }
    OK(StreamSynchronize(stream));
    CHECK(make<std::array<int, 2>>(cu().MemcpyAtoH_v2, out, 0, 8) == std::array{-5, -6});
    REQUIRE(launch(function(module, "move"), 2) == sys::success);
    GIVES(illegal_address, StreamSynchronize(stream));
    CHECK_CONTAINS(sim::explanation(), "outside the surface");
}

TEST_CASE_FIXTURE(Images, "a kernel samples with integers, offsets, gathers and gradients") {
    const sys::Deviceptr out = allocate(16);
    const auto fetch = [&](const std::string& instruction, sys::TexObject texture) {
        const sys::Function fetcher =
            kernel(".param .u64 texture, .param .u64 out",
                   "ld.param.u64 %d0, [texture]; ld.param.u64 %d1, [out];"
                   "mov.f32 %f4, 1.0; mov.f32 %f5, 0.0; mov.f32 %f6, 0.5; mov.u32 %r0, 1; mov.u32 %r1, 2;" +
                       instruction + "st.v4.f32 [%d1], {%f0, %f1, %f2, %f3};");
        REQUIRE(run(fetcher, 1, 1, texture, out) == 0);
        const auto channels = read<std::array<float, 4>>(out);
        return std::vector(channels.begin(), channels.end());
    };
    const auto texture_of = [](const sys::ResourceDesc& resource, const sys::TextureDesc& settings) {
        OK(CtxSynchronize());
        return make<sys::TexObject>(cu().TexObjectCreate, &resource, &settings, nullptr);
    };
    const auto square = texture_of(
        array_of<float>({3, 3, 0, sys::ad_format_float, 1, sys::array3d_texture_gather}, {0, 1, 2, 3, 4, 5, 6, 7, 8}),
        {});
    CHECK(fetch("tex.2d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%d0, {%r0, %r1}];", square)[0] == 7);
    CHECK(fetch("tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%d0, {%f6, %f6}], {%r1, %r0};", square)[0] == 5);
    const auto gathered = fetch("tld4.r.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%d0, {%f4, %f4}];", square);
    for (std::size_t i = 0; i < gathered.size(); ++i)
        CHECK(gathered[i] == std::array<float, 4>{3, 4, 1, 0}[i]);

    const sys::Array3dDescriptor shape{4, 4, 0, sys::ad_format_float, 1, 0};
    sys::ResourceDesc resource{.resType = sys::resource_type_mipmapped_array};
    resource.res.mipmap = {make<sys::MipmappedArray>(cu().MipmappedArrayCreate, &shape, 3)};
    for (unsigned level = 0; level < 3; ++level)
        upload(make<sys::Array>(cu().MipmappedArrayGetLevel, resource.res.mipmap.hMipmappedArray, level),
               std::vector(16, static_cast<float>(level)));
    const auto levels = texture_of(resource, {.flags = sys::trsf_normalized_coordinates, .maxMipmapLevelClamp = 2});
    CHECK(fetch("tex.grad.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%d0, {%f6, %f6}], {%f6, %f5}, {%f5, %f6};", levels)[0] ==
          1);
}

TEST_CASE_FIXTURE(Images, "a texture may be destroyed while a kernel that uses it is queued") {
    const sys::ResourceDesc seven = array_of<int>({1, 1, 0, sys::ad_format_signed_int32, 1, 0}, {7});
    const sys::TextureDesc settings{};
    const auto texture = make<sys::TexObject>(cu().TexObjectCreate, &seven, &settings, nullptr);
    // The handle is in memory, so that the launch cannot tell which texture it needs.
    const sys::Deviceptr cell = allocate(sizeof texture);
    OK(MemcpyHtoD_v2(cell, &texture, sizeof texture));
    OK(CtxSynchronize());
    const sys::Function fetcher = kernel(".param .u64 cell", R"(
        ld.param.u64 %d1, [cell];
        ld.u64 %d0, [%d1];
        mov.f32 %f0, 0.5;
        tex.2d.v4.s32.f32 {%r0, %r1, %r2, %r3}, [%d0, {%f0, %f0}];
        st.u32 [%d1], %r0;)");
    REQUIRE(launch(fetcher, cell) == sys::success);
    OK(TexObjectDestroy(texture));
    OK(StreamSynchronize(stream));
    CHECK(read(cell) == 7);
    if (!sim::active())
        return;

    OK(MemcpyHtoD_v2(cell, &texture, sizeof texture));
    OK(CtxSynchronize());
    REQUIRE(launch(fetcher, cell) == sys::success);
    GIVES(illegal_address, StreamSynchronize(stream));
    CHECK_CONTAINS(sim::explanation(), "is not a texture");
}

TEST_CASE_FIXTURE(Images, "what is not modelled of textures is refused by name" * simulator) {
    const sys::ResourceDesc resource = array_of<float>({1, 1, 0, sys::ad_format_float, 1, 0}, {1});
    sys::TexObject texture = 0;
    const sys::TextureDesc plain{}, undocumented{.flags = 4};
    GIVES(not_supported, TexObjectCreate(&texture, &resource, &undocumented, nullptr));
    CHECK_CONTAINS(sim::explanation(), "flags 4 and 8");
    const sys::ResourceDesc blocks = array_of<double>({1, 1, 0, sys::ad_format_float, 2, 0}, {1});
    const sys::ResourceViewDesc view{sys::res_view_format_unsigned_bc1, 4, 4};
    GIVES(not_supported, TexObjectCreate(&texture, &blocks, &plain, &view));
    CHECK_CONTAINS(sim::explanation(), "block-compressed views");
}

DRIVER_TEST("a linear texture of small elements may be wider than the attribute says") {
    const std::size_t most =
        make<int>(cu().DeviceGetAttribute, sys::device_attribute_maximum_texture1d_linear_width, 0);
    CHECK(make<std::size_t>(cu().DeviceGetTexture1DLinearMaxWidth, sys::ad_format_float, 4, 0) == most);
    CHECK(make<std::size_t>(cu().DeviceGetTexture1DLinearMaxWidth, sys::ad_format_float, 2, 0) == 2 * most);
    CHECK(make<std::size_t>(cu().DeviceGetTexture1DLinearMaxWidth, sys::ad_format_unsigned_int8, 1, 0) == 4 * most);
}

SIM_TEST("an OpenGL buffer is memory only while it is mapped") {
    const unsigned buffer = sim::create_gl_buffer(8);
    auto resource = make<sys::GraphicsResource>(cu().GraphicsGLRegisterBuffer, buffer, 0);
    sys::Deviceptr address = 0;
    std::size_t size = 0;
    GIVES(not_mapped, GraphicsResourceGetMappedPointer_v2(&address, &size, resource));
    OK(GraphicsMapResources(1, &resource, stream));
    GIVES(already_mapped, GraphicsMapResources(1, &resource, stream));
    CHECK_ERROR("while it is mapped", sim::gl_contents(buffer));
    OK(GraphicsResourceGetMappedPointer_v2(&address, &size, resource));
    OK(MemsetD8Async(address, 7, size, stream));
    OK(GraphicsUnmapResources(1, &resource, stream));
    GIVES(invalid_value, MemsetD8Async(address, 7, size, stream));
    CHECK(sim::gl_contents(buffer)[7] == std::byte{7});
    OK(GraphicsUnregisterResource(resource));

    GIVES(invalid_value, GLMapBufferObject_v2(&address, &size, buffer));
    OK(GLRegisterBufferObject(buffer));
    OK(GLMapBufferObject_v2(&address, &size, buffer));
    OK(MemsetD8_v2(address, 9, 1));
    OK(GLUnmapBufferObject(buffer));
    CHECK(sim::gl_contents(buffer)[0] == std::byte{9});
    sim::delete_gl_object(buffer);
}

TEST_CASE_FIXTURE(Images, "an OpenGL texture has an array for each layer and level" * simulator) {
    const unsigned texture =
        sim::create_gl_texture({.target = gl_texture_2d_array, .width = 4, .height = 2, .depth = 3, .levels = 2});
    sys::GraphicsResource resource = nullptr;
    GIVES(invalid_value, GraphicsGLRegisterImage(&resource, texture, gl_texture_2d, 0));
    OK(GraphicsGLRegisterImage(&resource, texture, gl_texture_2d_array, 0));
    OK(GraphicsMapResources(1, &resource, stream));
    GIVES(not_mapped_as_pointer, GraphicsResourceGetMappedPointer_v2(nullptr, nullptr, resource));
    upload<std::uint32_t>(make<sys::Array>(cu().GraphicsSubResourceGetMappedArray, resource, 2, 1), {0, 0x05050505});
    OK(GraphicsUnmapResources(1, &resource, stream));
    REQUIRE(sim::gl_contents(texture, 2, 1).size() == 8);
    CHECK(sim::gl_contents(texture, 2, 1)[4] == std::byte{5});
    CHECK(sim::gl_contents(texture, 1, 1)[4] == std::byte{0});
    sim::delete_gl_object(texture);
}

SIM_TEST("OpenGL may be absent, or on another vendor's GPU") {
    unsigned count = 0;
    sys::Device device = -1;
    sim::set_gl_device(sim::no_gl_context);
    GIVES(invalid_graphics_context, GLGetDevices_v2(&count, &device, 1, sys::gl_device_list_all));
    sim::set_gl_device(sim::other_vendors_gpu);
    GIVES(operating_system, GLRegisterBufferObject(1));
    GIVES(no_device, GLGetDevices_v2(&count, &device, 1, sys::gl_device_list_all));
    sim::set_gl_device(0);
    OK(GLGetDevices_v2(&count, &device, 1, sys::gl_device_list_all));
    CHECK(device == 0);
}
