// OpenGL interoperation, against the mock objects that a test declares.
#include "emulator/driver/texture/arrays.hpp"
#include "emulator/sim/simulator.hpp"

#include <span>
#include <utility>

namespace latecu::emulator {
namespace {

constexpr int no_gl_context = -1, other_vendors_gpu = -2;
constexpr unsigned gl_texture_3d = 0x806F, gl_texture_cube_map = 0x8513;

struct GlObject {
    bool is_buffer() const { return target == 0; }
    bool is_volume() const { return target == gl_texture_3d; }
    std::size_t layers() const { return is_volume() ? 1 : shape.slices(); }

    // One layer of one level, or all of a level of a 3D texture.
    Shape image_shape(unsigned level) const {
        Shape image = shape.at_level(level);
        image.Depth = is_volume() ? image.Depth : 0;
        image.Flags = 0;
        return image;
    }

    std::shared_ptr<std::byte> image(unsigned layer, unsigned level) const {
        require(layer < layers() && level < levels.size(), "there is no such layer or level");
        return {levels[level], levels[level].get() + layer * image_shape(level).bytes()};
    }

    unsigned target = 0;
    Shape shape{}; // A buffer is a row of bytes.
    unsigned level_count = 1;
    std::vector<std::shared_ptr<std::byte>> levels;
    bool is_mapped = false;
    Marks unmapped; // What OpenGL has to wait for.
};

// The parent of the pointer and the arrays of a mapped resource, so that unmapping destroys them.
struct MappedResource : ContextObject {
    std::shared_ptr<Allocation> memory;
    std::map<std::pair<unsigned, unsigned>, std::shared_ptr<Array>> arrays; // By layer and level.
    std::shared_ptr<MipmappedArray> mipmaps;
};

struct GraphicsResource : ContextObject {
    using Handle = sys::GraphicsResource;

    void on_destroy() override { object->is_mapped &= !mapping; }

    std::shared_ptr<GlObject> object;
    unsigned array_flags = 0;
    std::shared_ptr<MappedResource> mapping;
};

struct Gl {
    int device = 0;
    unsigned last_name = 0;
    std::map<unsigned, std::shared_ptr<GlObject>> objects;
    std::map<std::pair<Id, unsigned>, sys::GraphicsResource> legacy; // By context and buffer.
};

std::shared_ptr<GlObject> gl_object(unsigned name) {
    const auto found = singleton<Gl>().objects.find(name);
    require(found != singleton<Gl>().objects.end(), "there is no OpenGL object of that name");
    return found->second;
}

unsigned add_gl_object(unsigned target, const Shape& shape, unsigned level_count) {
    require(level_count >= 1 && level_count <= std::max(shape.most_levels(), 1U),
            "a texture of that size has not so many levels");
    GlObject object{target, shape, level_count};
    // The driver hands out an array for every level down to one texel, whether or not OpenGL has it.
    for (unsigned level = 0; level < (target == 0 ? 1 : std::max(shape.most_levels(), 1U)); ++level) {
        object.levels.push_back(make_zeros(shape.at_level(level).bytes()));
    }
    auto& gl = singleton<Gl>();
    gl.objects[++gl.last_name] = std::make_shared<GlObject>(std::move(object));
    return gl.last_name;
}

void require_gl_context() {
    require(singleton<Gl>().device != no_gl_context, sys::error_invalid_graphics_context,
            "no OpenGL context is current");
    require(singleton<Gl>().device != other_vendors_gpu, sys::error_operating_system,
            "OpenGL is running on another vendor's GPU");
}

sys::GraphicsResource register_object(unsigned name, unsigned target, unsigned flags) {
    const auto context = current_context();
    require_gl_context();

    const auto object = gl_object(name);
    require(object->target == target, "the OpenGL object is of another kind");
    require(object->shape.bytes() > 0, "the OpenGL object has no storage");
    require(flags < (target == 0 ? 3U : 16U), "unknown flags");
    const auto resource = create_in<GraphicsResource>(context);
    resource->object = object;
    resource->array_flags = flags & sys::graphics_register_flags_surface_ldst ? sys::array3d_surface_ldst : 0;
    return handle(*resource);
}

void unregister(sys::GraphicsResource which) {
    const auto resource = get<GraphicsResource>(which);
    if (resource->mapping)
        finish(tails(*resource->context));
    destroy(*resource);
}

std::set<std::shared_ptr<GraphicsResource>> resources_on(const Stream& stream, unsigned count,
                                                         sys::GraphicsResource* handles) {
    require(count > 0, "there are no resources");
    if (stream.capture)
        fail_capture(*stream.capture, sys::error_stream_capture_unsupported, "mapping cannot be captured");
    require_gl_context();
    std::set<std::shared_ptr<GraphicsResource>> resources;
    for (const sys::GraphicsResource which : std::span(&required(handles), count))
        require(resources.insert(get<GraphicsResource>(which)).second, sys::error_invalid_handle,
                "a resource is listed twice");
    return resources;
}

void map(unsigned count, sys::GraphicsResource* handles, sys::Stream where) {
    const auto stream = get_stream(where);
    const auto resources = resources_on(*stream, count, handles);
    for (const auto& resource : resources)
        require(!resource->object->is_mapped, sys::error_already_mapped, "a resource is already mapped");
    for (const auto& resource : resources) {
        GlObject& object = *resource->object;
        enqueue(*stream, {}, object.unmapped);
        object.is_mapped = true;
        resource->mapping = create<MappedResource>(resource.get(), Owner::driver);
        resource->mapping->context = resource->context;
        if (object.is_buffer())
            resource->mapping->memory = add_allocation(Allocation::plain, resource->context, resource->mapping.get(),
                                                       Owner::driver, object.levels[0], object.shape.bytes());
    }
}

void list_descendants(const Object& object, std::vector<std::shared_ptr<ContextObject>>& all) {
    for (const Id id : object.children) {
        all.push_back(std::static_pointer_cast<ContextObject>(find_object(id)));
        list_descendants(*find_object(id), all);
    }
}

void unmap(unsigned count, sys::GraphicsResource* handles, sys::Stream where) {
    const auto stream = get_stream(where);
    const auto resources = resources_on(*stream, count, handles);
    std::vector<std::shared_ptr<ContextObject>> parts;
    for (const auto& resource : resources) {
        require(resource->mapping != nullptr, sys::error_not_mapped, "a resource is not mapped");
        list_descendants(*resource->mapping, parts);
    }
    const Mark done = free_in_order(*stream, parts);
    for (const auto& resource : resources) {
        destroy(*std::exchange(resource->mapping, nullptr));
        resource->object->is_mapped = false;
        resource->object->unmapped = {done};
    }
}

std::shared_ptr<GraphicsResource> mapped(sys::GraphicsResource which, bool as_buffer) {
    auto resource = get<GraphicsResource>(which);
    require(resource->mapping != nullptr, sys::error_not_mapped, "the resource is not mapped");
    require(resource->object->is_buffer() == as_buffer,
            as_buffer ? sys::error_not_mapped_as_pointer : sys::error_not_mapped_as_array,
            "a buffer is mapped as a pointer, and an image as arrays");
    return resource;
}

void mapped_pointer(sys::Deviceptr* address, std::size_t* size, sys::GraphicsResource which) {
    const Allocation& memory = *mapped(which, true)->mapping->memory;
    write_if_given(address, memory.address);
    write_if_given(size, memory.size);
}

void mapped_array(sys::Array* out, sys::GraphicsResource which, unsigned layer, unsigned level) {
    const auto resource = mapped(which, false);
    const auto storage = resource->object->image(layer, level);
    auto& array = resource->mapping->arrays[{layer, level}];
    if (!array) {
        array = add_array(*resource->mapping, resource->object->image_shape(level), storage);
        array->shape.Flags |= resource->array_flags;
    }
    required(out) = handle(*array);
}

void mapped_mipmaps(sys::MipmappedArray* out, sys::GraphicsResource which) {
    const auto resource = mapped(which, false);
    const GlObject& object = *resource->object;
    auto& whole = resource->mapping->mipmaps;
    if (!whole) {
        whole = create<MipmappedArray>(resource->mapping.get(), Owner::driver);
        whole->context = resource->context;
        for (unsigned level = 0; level < object.level_count; ++level) {
            whole->levels.push_back(add_array(*whole, object.shape.at_level(level), object.levels[level]));
            whole->levels.back()->shape.Flags |= resource->array_flags;
        }
    }
    required(out) = handle(*whole);
}

void set_map_flags(sys::GraphicsResource resource, unsigned flags) {
    require(!get<GraphicsResource>(resource)->mapping, sys::error_already_mapped, "the resource is mapped");
    require(flags <= sys::graphics_map_resource_flags_write_discard, "unknown flags");
}

sys::GraphicsResource& legacy_resource(unsigned buffer) {
    return singleton<Gl>().legacy[{current_context()->id, buffer}];
}

sys::GraphicsResource registered_buffer(unsigned buffer) {
    require(find<GraphicsResource>(legacy_resource(buffer)) != nullptr, "the buffer object has not been registered");
    return legacy_resource(buffer);
}

void map_buffer(sys::Deviceptr* address, std::size_t* size, unsigned buffer, sys::Stream stream) {
    sys::GraphicsResource resource = registered_buffer(buffer);
    map(1, &resource, stream);
    mapped_pointer(address, size, resource);
}

void unmap_buffer(unsigned buffer, sys::Stream stream) {
    sys::GraphicsResource resource = registered_buffer(buffer);
    unmap(1, &resource, stream);
}

void model_buffer_objects(Model& cu) {
    cu.GLInit = [] { require_gl_context(); };
    cu.GLRegisterBufferObject = [](unsigned buffer) {
        require(!find<GraphicsResource>(legacy_resource(buffer)), sys::error_already_mapped,
                "the buffer is already registered");
        legacy_resource(buffer) = register_object(buffer, 0, 0);
    };
    cu.GLUnregisterBufferObject = [](unsigned buffer) { unregister(registered_buffer(buffer)); };
    cu.GLSetBufferObjectMapFlags = [](unsigned buffer, unsigned flags) {
        set_map_flags(registered_buffer(buffer), flags);
    };
    cu.GLMapBufferObjectAsync_v2 = map_buffer;
    cu.GLUnmapBufferObjectAsync = unmap_buffer;
    cu.GLMapBufferObject_v2 = [](sys::Deviceptr* address, std::size_t* size, unsigned buffer) {
        map_buffer(address, size, buffer, nullptr);
        wait_for(tails(*get_stream(nullptr)));
    };
    cu.GLUnmapBufferObject = [](unsigned buffer) {
        finish(tails(*current_context())); // It is ordered after the work of every stream.
        unmap_buffer(buffer, nullptr);
    };
}

} // namespace

void model_graphics(Model& cu) {
    model_buffer_objects(cu);

    cu.GLGetDevices = cu.GLGetDevices_v2 = [](unsigned* count, sys::Device* devices, unsigned most, sys::GLDeviceList) {
        // The documented code. With Mesa the driver gives 304, as for no context, and one has to ask OpenGL which it
        // is.
        require(singleton<Gl>().device != other_vendors_gpu, sys::error_no_device,
                "OpenGL is running on another vendor's GPU");
        require_gl_context();
        required(count) = 1;
        if (most > 0)
            required(devices) = singleton<Gl>().device;
    };
    cu.GraphicsGLRegisterBuffer = [](sys::GraphicsResource* out, unsigned buffer, unsigned flags) {
        auto& result = required(out);
        result = register_object(buffer, 0, flags);
    };
    cu.GraphicsGLRegisterImage = [](sys::GraphicsResource* out, unsigned image, unsigned target, unsigned flags) {
        auto& result = required(out);
        require(target != 0, "the target is 0");
        result = register_object(image, target, flags);
    };
    cu.GraphicsUnregisterResource = unregister;
    cu.GraphicsResourceSetMapFlags = cu.GraphicsResourceSetMapFlags_v2 = set_map_flags;
    cu.GraphicsMapResources = map;
    cu.GraphicsUnmapResources = unmap;
    cu.GraphicsResourceGetMappedPointer_v2 = mapped_pointer;
    cu.GraphicsSubResourceGetMappedArray = mapped_array;
    cu.GraphicsResourceGetMappedMipmappedArray = mapped_mipmaps;
}

void control_graphics(Controls& controls) {
    controls.set_gl_device = [](int gpu) {
        return control([&] {
            singleton<Gl>().device = gpu == no_gl_context || gpu == other_vendors_gpu ? gpu : device(gpu).ordinal;
        });
    };
    controls.create_gl_buffer = [](std::size_t bytes, unsigned* name) {
        return control([&] { *name = add_gl_object(0, {{bytes, 0, 0, sys::ad_format_unsigned_int8, 1, 0}}, 1); });
    };
    controls.create_gl_texture = [](const sim::GlTexture* texture, unsigned* name) {
        return control([&] {
            const bool is_cube = texture->target == gl_texture_cube_map;
            const std::size_t depth = is_cube ? 6 : texture->depth;
            const unsigned flags = is_cube                                         ? sys::array3d_cubemap
                                   : depth > 0 && texture->target != gl_texture_3d ? sys::array3d_layered
                                                                                   : 0;
            require(texture->target != 0, "the target is 0");
            *name = add_gl_object(texture->target,
                                  {{texture->width, texture->height, depth, texture->format, texture->channels, flags}},
                                  texture->levels);
        });
    };
    controls.gl_contents = [](unsigned name, unsigned layer, unsigned level, std::byte** data, std::size_t* size) {
        return control([&] {
            const auto object = gl_object(name);
            require(!object->is_mapped, "OpenGL may not use an object while it is mapped");
            require(level < object->level_count, "there is no such level");
            finish(Marks(object->unmapped));
            *data = object->image(layer, level).get();
            *size = object->image_shape(level).bytes();
        });
    };
    controls.delete_gl_object = [](unsigned name) {
        return control(
            [&] { require(singleton<Gl>().objects.erase(name) == 1, "there is no OpenGL object of that name"); });
    };
}

} // namespace latecu::emulator
