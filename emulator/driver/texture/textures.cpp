// Texture and surface objects, and the references that came before them.
#include "emulator/driver/texture/textures.hpp"
#include "emulator/driver/core/model.hpp"

namespace latecu::emulator {
namespace {

Texels texels_of(const std::shared_ptr<Array>& array) {
    return {array, array->storage.get(), array->shape, array->shape.row_bytes()};
}

Texels texels_of(const Device& gpu, sys::Deviceptr address, const Shape& shape, std::size_t pitch) {
    require(address % gpu.limit(sys::device_attribute_texture_alignment) == 0,
            "the address is misaligned for a texture");
    require(shape.Width > 0 && pitch >= shape.row_bytes(), "the texture is empty, or a row does not fit in its pitch");
    const Range range =
        device_range(address, checked_add(checked_multiply(shape.rows() - 1, pitch), shape.row_bytes()));
    return {range.allocation, range.data, shape, pitch};
}

// The attribute holds for the largest elements.
std::size_t widest_line(const Device& gpu, sys::ArrayFormat format, unsigned channels) {
    return gpu.limit(sys::device_attribute_maximum_texture1d_linear_width) *
           (16 / std::max<std::size_t>(element_size(format, channels), 4));
}

std::vector<Texels> levels_of(const sys::ResourceDesc& resource, const Device& gpu) {
    require(resource.flags == 0, "the resource's flags must be 0");
    switch (resource.resType) {
    case sys::resource_type_array:
        return {texels_of(get<Array>(resource.res.array.hArray))};
    case sys::resource_type_mipmapped_array: {
        std::vector<Texels> levels;
        const auto whole = get<MipmappedArray>(resource.res.mipmap.hMipmappedArray);
        for (const auto& level : whole->levels)
            levels.push_back(texels_of(level));
        return levels;
    }
    case sys::resource_type_linear: {
        const auto& line = resource.res.linear;
        const std::size_t width = line.sizeInBytes / element_size(line.format, line.numChannels);
        require(width <= widest_line(gpu, line.format, line.numChannels), "the texture is too large");
        return {texels_of(gpu, line.devPtr, {{width, 0, 0, line.format, line.numChannels, 0}}, line.sizeInBytes)};
    }
    case sys::resource_type_pitch2d: {
        const auto& rows = resource.res.pitch2D;
        require(rows.pitchInBytes % gpu.limit(sys::device_attribute_texture_pitch_alignment) == 0,
                "the pitch is misaligned for a texture");
        require(rows.height > 0 && rows.height <= gpu.limit(sys::device_attribute_maximum_texture2d_linear_height) &&
                    rows.width <= gpu.limit(sys::device_attribute_maximum_texture2d_linear_width) &&
                    rows.pitchInBytes <= gpu.limit(sys::device_attribute_maximum_texture2d_linear_pitch),
                "the texture is empty or too large");
        const Shape shape{{rows.width, rows.height, 0, rows.format, rows.numChannels, 0}};
        return {texels_of(gpu, rows.devPtr, shape, rows.pitchInBytes)};
    }
    default:
        refuse(sys::error_invalid_value, "unknown resource type");
    }
}

Sampler make_sampler(const sys::ResourceDesc& resource, const sys::TextureDesc& settings, const Device& gpu) {
    return {settings, levels_of(resource, gpu), resource.resType == sys::resource_type_linear};
}

Sampler make_surface(const sys::ResourceDesc& resource, const Device& gpu) {
    require(resource.resType == sys::resource_type_array, "a surface is an array");
    Sampler surface = make_sampler(resource, {}, gpu);
    require(surface.levels.front().shape.Flags & sys::array3d_surface_ldst, "the array was not made for surfaces");
    return surface;
}

sys::ResourceDesc resource_of(sys::Array array) {
    sys::ResourceDesc resource{.resType = sys::resource_type_array};
    resource.res.array.hArray = array;
    return resource;
}

sys::AddressMode checked(sys::AddressMode mode) {
    require(mode >= sys::tr_address_mode_wrap && mode <= sys::tr_address_mode_border, "unknown address mode");
    return mode;
}

sys::FilterMode checked(sys::FilterMode mode) {
    require(mode == sys::tr_filter_mode_point || mode == sys::tr_filter_mode_linear, "unknown filter mode");
    return mode;
}

template <class T>
typename T::Handle create_object(const sys::ResourceDesc& resource, Sampler&& sampler) {
    const auto object = create_in<T>(current_context());
    object->resource = resource;
    object->sampler = std::move(sampler);
    return handle(*object);
}

// On a GPU these handles are indices into a table that each context has.
template <class T>
std::shared_ptr<T> get_object(typename T::Handle which) {
    const auto context = current_context();
    auto object = get<T>(which, sys::error_invalid_value);
    require(object->context == context, "the object belongs to another context than the current one");
    return object;
}

void model_objects(Model& cu) {
    cu.TexObjectCreate = [](sys::TexObject* out, const sys::ResourceDesc* resource, const sys::TextureDesc* settings,
                            const sys::ResourceViewDesc* view) {
        auto& result = required(out);
        require(!view, sys::error_not_supported, "resource views are not modelled");
        Sampler sampler = make_sampler(required(resource), required(settings), *current_context()->device);
        for (const sys::AddressMode mode : settings->addressMode)
            checked(mode);
        require(checked(settings->filterMode) == sys::tr_filter_mode_point || sampler.is_indexed ||
                    !sampler.gives_integers(),
                "integers cannot be filtered");
        if (resource->resType == sys::resource_type_mipmapped_array)
            sampler.settings.flags |= sys::trsf_normalized_coordinates;
        result = create_object<TextureObject>(*resource, std::move(sampler));
    };
    cu.TexObjectDestroy = [](sys::TexObject texture) { destroy(*get_object<TextureObject>(texture)); };
    cu.TexObjectGetResourceDesc = [](sys::ResourceDesc* out, sys::TexObject texture) {
        required(out) = get_object<TextureObject>(texture)->resource;
    };
    cu.TexObjectGetTextureDesc = [](sys::TextureDesc* out, sys::TexObject texture) {
        required(out) = get_object<TextureObject>(texture)->sampler.settings;
        std::fill_n(out->borderColor, 4, 0.0F); // The driver does not give it back.
    };

    cu.SurfObjectCreate = [](sys::SurfObject* out, const sys::ResourceDesc* resource) {
        auto& result = required(out);
        result = create_object<SurfaceObject>(*resource, make_surface(required(resource), *current_context()->device));
    };
    cu.SurfObjectDestroy = [](sys::SurfObject surface) { destroy(*get_object<SurfaceObject>(surface)); };
    cu.SurfObjectGetResourceDesc = [](sys::ResourceDesc* out, sys::SurfObject surface) {
        required(out) = get_object<SurfaceObject>(surface)->resource;
    };
}

// A reference takes on the format of what it is bound to.
void bind(sys::Texref which, const sys::ResourceDesc& resource) {
    const auto texture = get<TextureReference>(which);
    texture->sampler = make_sampler(resource, texture->sampler.settings, *texture->context->device);
    texture->resource = resource;
    texture->format = texture->sampler.levels.front().shape.Format;
    texture->channels = texture->sampler.levels.front().shape.NumChannels;
}

// The hardware binds only aligned addresses, so the caller is told how far into the texture theirs lies.
void bind_linear(std::size_t* offset, sys::Texref which, sys::Deviceptr address, std::size_t size) {
    const auto texture = get<TextureReference>(which);
    const std::size_t lead = address % texture->context->device->limit(sys::device_attribute_texture_alignment);
    if (address == 0) {
        texture->sampler.levels.clear();
    } else {
        sys::ResourceDesc resource{.resType = sys::resource_type_linear};
        resource.res.linear = {address - lead, texture->format, texture->channels, checked_add(size, lead)};
        bind(which, resource);
    }
    write_if_given(offset, lead);
}

const sys::ResourceDesc& bound(const Binding& binding, std::initializer_list<sys::Resourcetype> types) {
    require(!binding.sampler.levels.empty() && std::set(types).contains(binding.resource.resType),
            "the reference is not bound to such memory");
    return binding.resource;
}

void model_reference_bindings(Model& cu) {
    cu.TexRefCreate = [](sys::Texref* out) {
        auto& result = required(out);
        result = handle(*create_in<TextureReference>(current_context()));
    };
    cu.TexRefDestroy = [](sys::Texref which) {
        const auto texture = get<TextureReference>(which);
        require(texture->created_by != nullptr, "the reference belongs to a module");
        destroy(*texture);
    };
    cu.TexRefSetArray = [](sys::Texref texture, sys::Array array, unsigned flags) {
        require(flags <= sys::trsa_override_format, "unknown flags");
        bind(texture, resource_of(array));
    };
    cu.TexRefSetMipmappedArray = [](sys::Texref texture, sys::MipmappedArray array, unsigned flags) {
        require(flags <= sys::trsa_override_format, "unknown flags");
        sys::ResourceDesc resource{.resType = sys::resource_type_mipmapped_array};
        resource.res.mipmap = {array};
        bind(texture, resource);
    };
    cu.TexRefSetAddress_v2 = bind_linear;
    cu.TexRefSetAddress2D_v2 = cu.TexRefSetAddress2D_v3 = [](sys::Texref texture, const sys::ArrayDescriptor* shape,
                                                             sys::Deviceptr address, std::size_t pitch) {
        sys::ResourceDesc resource{.resType = sys::resource_type_pitch2d};
        resource.res.pitch2D = {address,      required(shape).Format, shape->NumChannels,
                                shape->Width, shape->Height,          pitch};
        bind(texture, resource);
    };
    cu.TexRefGetArray = [](sys::Array* out, sys::Texref texture) {
        required(out) = bound(*get<TextureReference>(texture), {sys::resource_type_array}).res.array.hArray;
    };
    cu.TexRefGetMipmappedArray = [](sys::MipmappedArray* out, sys::Texref texture) {
        required(out) =
            bound(*get<TextureReference>(texture), {sys::resource_type_mipmapped_array}).res.mipmap.hMipmappedArray;
    };
    cu.TexRefGetAddress_v2 = [](sys::Deviceptr* out, sys::Texref which) {
        const auto texture = get<TextureReference>(which);
        bound(*texture, {sys::resource_type_linear, sys::resource_type_pitch2d});
        required(out) = address_of(texture->sampler.levels.front().data);
    };

    cu.SurfRefSetArray = [](sys::Surfref which, sys::Array array, unsigned flags) {
        const auto surface = get<SurfaceReference>(which);
        require(flags == 0, "the flags must be 0");
        surface->sampler = make_surface(resource_of(array), *surface->context->device);
        surface->resource = resource_of(array);
    };
    cu.SurfRefGetArray = [](sys::Array* out, sys::Surfref surface) {
        required(out) = bound(*get<SurfaceReference>(surface), {sys::resource_type_array}).res.array.hArray;
    };
}

sys::TextureDesc& settings(sys::Texref texture) {
    return get<TextureReference>(texture)->sampler.settings;
}

sys::AddressMode& address_mode(sys::Texref texture, int axis) {
    require(axis >= 0 && axis < 3, "there is no such dimension");
    return settings(texture).addressMode[axis];
}

void model_reference_settings(Model& cu) {
    using sys::FilterMode, sys::Texref;
    cu.TexRefSetFormat = [](Texref which, sys::ArrayFormat format, int channels) {
        const auto texture = get<TextureReference>(which);
        element_size(format, channels);
        texture->format = format;
        texture->channels = channels;
        if (texture->sampler.is_indexed && !texture->sampler.levels.empty())
            bind_linear(nullptr, which, texture->resource.res.linear.devPtr, texture->resource.res.linear.sizeInBytes);
    };
    cu.TexRefGetFormat = [](sys::ArrayFormat* format, int* channels, Texref texture) {
        write_if_given(format, get<TextureReference>(texture)->format);
        write_if_given(channels, static_cast<int>(get<TextureReference>(texture)->channels));
    };
    cu.TexRefSetAddressMode = [](Texref t, int axis, sys::AddressMode mode) { address_mode(t, axis) = checked(mode); };
    cu.TexRefGetAddressMode = [](sys::AddressMode* mode, Texref t, int axis) {
        required(mode) = address_mode(t, axis);
    };
    cu.TexRefSetFilterMode = [](Texref t, FilterMode mode) { settings(t).filterMode = checked(mode); };
    cu.TexRefGetFilterMode = [](FilterMode* mode, Texref t) { required(mode) = settings(t).filterMode; };
    cu.TexRefSetFlags = [](Texref t, unsigned flags) { settings(t).flags = flags; };
    cu.TexRefGetFlags = [](unsigned* flags, Texref t) { required(flags) = settings(t).flags; };
    cu.TexRefSetBorderColor = [](Texref t, float* colour) {
        std::copy_n(&required(colour), 4, settings(t).borderColor);
    };
    cu.TexRefGetBorderColor = [](float* colour, Texref t) {
        std::copy_n(settings(t).borderColor, 4, &required(colour));
    };
    cu.TexRefSetMaxAnisotropy = [](Texref t, unsigned most) { settings(t).maxAnisotropy = most; };
    cu.TexRefGetMaxAnisotropy = [](int* most, Texref t) {
        required(most) = static_cast<int>(settings(t).maxAnisotropy);
    };
    cu.TexRefSetMipmapFilterMode = [](Texref t, FilterMode mode) { settings(t).mipmapFilterMode = checked(mode); };
    cu.TexRefGetMipmapFilterMode = [](FilterMode* mode, Texref t) { required(mode) = settings(t).mipmapFilterMode; };
    cu.TexRefSetMipmapLevelBias = [](Texref t, float bias) { settings(t).mipmapLevelBias = bias; };
    cu.TexRefGetMipmapLevelBias = [](float* bias, Texref t) { required(bias) = settings(t).mipmapLevelBias; };
    cu.TexRefSetMipmapLevelClamp = [](Texref t, float least, float most) {
        settings(t).minMipmapLevelClamp = least;
        settings(t).maxMipmapLevelClamp = most;
    };
    cu.TexRefGetMipmapLevelClamp = [](float* least, float* most, Texref t) {
        required(least) = settings(t).minMipmapLevelClamp;
        required(most) = settings(t).maxMipmapLevelClamp;
    };
}

} // namespace

void model_textures(Model& cu) {
    model_objects(cu);
    model_reference_bindings(cu);
    model_reference_settings(cu);

    cu.DeviceGetTexture1DLinearMaxWidth = [](std::size_t* width, sys::ArrayFormat format, unsigned channels,
                                             sys::Device gpu) {
        required(width) = widest_line(device(gpu), format, channels);
    };
}

} // namespace latecu::emulator
