// Texture and surface references: the deprecated way to bind them, through a module's variables.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/texture/textures.hpp"

namespace latecu::emulator {
namespace {

sys::ResourceDesc resource_of(sys::Array array) {
    sys::ResourceDesc resource{.resType = sys::resource_type_array};
    resource.res.array.hArray = array;
    return resource;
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
    const std::size_t misalignment = address % texture->context->device->limit(sys::device_attribute_texture_alignment);
    if (address == 0) {
        texture->sampler.levels.clear();
    } else {
        sys::ResourceDesc resource{.resType = sys::resource_type_linear};
        resource.res.linear = {address - misalignment, texture->format, texture->channels,
                               checked_add(size, misalignment)};
        bind(which, resource);
    }
    write_if_given(offset, misalignment);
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
        // A surface object does not need the flag.
        require(get<Array>(array)->shape.Flags & sys::array3d_surface_ldst, "the array was not made for surfaces");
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
        if (texture->sampler.is_linear_memory && !texture->sampler.levels.empty())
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
    cu.TexRefSetFlags = [](Texref t, unsigned flags) {
        require(!(flags & sys::trsf_seamless_cubemap), "a reference cannot be seamless");
        settings(t).flags = checked_texture_flags(flags);
    };
    cu.TexRefGetFlags = [](unsigned* flags, Texref t) { required(flags) = settings(t).flags; };
    cu.TexRefSetBorderColor = [](Texref t, float* colour) {
        std::copy_n(&required(colour), 4, settings(t).borderColor);
    };
    cu.TexRefGetBorderColor = [](float* colour, Texref t) {
        std::copy_n(settings(t).borderColor, 4, &required(colour));
    };
    cu.TexRefSetMaxAnisotropy = [](Texref t, unsigned max) { settings(t).maxAnisotropy = max; };
    cu.TexRefGetMaxAnisotropy = [](int* max, Texref t) { required(max) = static_cast<int>(settings(t).maxAnisotropy); };
    cu.TexRefSetMipmapFilterMode = [](Texref t, FilterMode mode) { settings(t).mipmapFilterMode = checked(mode); };
    cu.TexRefGetMipmapFilterMode = [](FilterMode* mode, Texref t) { required(mode) = settings(t).mipmapFilterMode; };
    cu.TexRefSetMipmapLevelBias = [](Texref t, float bias) { settings(t).mipmapLevelBias = bias; };
    cu.TexRefGetMipmapLevelBias = [](float* bias, Texref t) { required(bias) = settings(t).mipmapLevelBias; };
    cu.TexRefSetMipmapLevelClamp = [](Texref t, float min, float max) {
        settings(t).minMipmapLevelClamp = min;
        settings(t).maxMipmapLevelClamp = max;
    };
    cu.TexRefGetMipmapLevelClamp = [](float* min, float* max, Texref t) {
        required(min) = settings(t).minMipmapLevelClamp;
        required(max) = settings(t).maxMipmapLevelClamp;
    };
}

} // namespace

void model_texture_references(Model& cu) {
    model_reference_bindings(cu);
    model_reference_settings(cu);
}

} // namespace latecu::emulator
