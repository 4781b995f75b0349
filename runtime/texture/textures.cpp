// Texture and surface objects. Their handles, modes and views are the driver's; their other descriptions differ.
#include "runtime/core/cuda12.hpp"
#include "runtime/memory/channels.hpp"

#include <algorithm>

namespace latecu::runtime {
namespace {

sys::ResourceDesc to_driver(const cudaResourceDesc& resource) {
    sys::ResourceDesc converted{.resType = twin<sys::Resourcetype>(resource.resType), .flags = resource.flags};
    if (resource.resType == cudaResourceTypeArray) {
        require(resource.res.array.array != nullptr, cudaErrorInvalidResourceHandle);
        converted.res.array = {twin<sys::Array>(resource.res.array.array)};
    } else if (resource.resType == cudaResourceTypeMipmappedArray) {
        converted.res.mipmap = {twin<sys::MipmappedArray>(resource.res.mipmap.mipmap)};
    } else if (resource.resType == cudaResourceTypeLinear) {
        const auto& [address, channels, bytes] = resource.res.linear;
        const TexelFormat texel = TexelFormat::of(channels);
        converted.res.linear = {twin<sys::Deviceptr>(address), texel.format, texel.channels, bytes};
    } else {
        require(resource.resType == cudaResourceTypePitch2D);
        const auto& [address, channels, width, height, pitch] = resource.res.pitch2D;
        const TexelFormat texel = TexelFormat::of(channels);
        converted.res.pitch2D = {twin<sys::Deviceptr>(address), texel.format, texel.channels, width, height, pitch};
    }
    return converted;
}

TexelFormat texel_of(const sys::ResourceDesc& resource) {
    switch (resource.resType) {
    case sys::resource_type_array:
        return TexelFormat::of(twin<cudaArray_t>(resource.res.array.hArray));
    case sys::resource_type_mipmapped_array:
        return TexelFormat::of(
            twin<cudaArray_t>(get(&Driver::MipmappedArrayGetLevel, resource.res.mipmap.hMipmappedArray, 0)));
    case sys::resource_type_linear:
        return TexelFormat::of(resource.res.linear.format, resource.res.linear.numChannels);
    default:
        return TexelFormat::of(resource.res.pitch2D.format, resource.res.pitch2D.numChannels);
    }
}

cudaResourceDesc from_driver(const sys::ResourceDesc& resource) {
    cudaResourceDesc converted{.resType = twin<cudaResourceType>(resource.resType)};
    if (resource.resType == sys::resource_type_array) {
        converted.res.array = {twin<cudaArray_t>(resource.res.array.hArray)};
    } else if (resource.resType == sys::resource_type_mipmapped_array) {
        converted.res.mipmap = {twin<cudaMipmappedArray_t>(resource.res.mipmap.hMipmappedArray)};
    } else if (resource.resType == sys::resource_type_linear) {
        const auto& linear = resource.res.linear;
        converted.res.linear = {twin<void*>(linear.devPtr), texel_of(resource).description(), linear.sizeInBytes};
    } else {
        const auto& pitched = resource.res.pitch2D;
        converted.res.pitch2D = {twin<void*>(pitched.devPtr), texel_of(resource).description(), pitched.width,
                                 pitched.height, pitched.pitchInBytes};
    }
    return converted;
}

/// The settings that are a field in the runtime and a flag in the driver.
constexpr std::pair<int cudaTextureDesc::*, unsigned> switches[] = {
    {&cudaTextureDesc::sRGB, sys::trsf_srgb},
    {&cudaTextureDesc::normalizedCoords, sys::trsf_normalized_coordinates},
    {&cudaTextureDesc::disableTrilinearOptimization, sys::trsf_disable_trilinear_optimization},
    {&cudaTextureDesc::seamlessCubemap, sys::trsf_seamless_cubemap},
};

/// Copies the settings that have the same name in both.
template <class To, class From>
To with_settings_of(const From& from) {
    To to{.filterMode = twin<decltype(To::filterMode)>(from.filterMode),
          .maxAnisotropy = from.maxAnisotropy,
          .mipmapFilterMode = twin<decltype(To::filterMode)>(from.mipmapFilterMode),
          .mipmapLevelBias = from.mipmapLevelBias,
          .minMipmapLevelClamp = from.minMipmapLevelClamp,
          .maxMipmapLevelClamp = from.maxMipmapLevelClamp};
    for (int axis = 0; axis < 3; ++axis)
        to.addressMode[axis] = twin<std::remove_extent_t<decltype(To::addressMode)>>(from.addressMode[axis]);
    std::ranges::copy(from.borderColor, to.borderColor);
    return to;
}

/// Integers are read as they are or, up to 16 bits, normalised. The other formats each have one way. As in NVIDIA's
/// runtime, a view has no say in this.
void require_readable(const TexelFormat& texel, const cudaTextureDesc& settings) {
    const bool is_normalised = settings.readMode != cudaReadModeElementType;
    if (!texel.is_integer())
        return require(is_normalised != texel.is_float(), cudaErrorInvalidNormSetting);
    const bool gives_floats = is_normalised && texel.bits <= 16;
    require(gives_floats || settings.filterMode != cudaFilterModeLinear, cudaErrorInvalidFilterSetting);
    require(gives_floats || !is_normalised, cudaErrorInvalidNormSetting);
}

} // namespace

void cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                             const cudaTextureDesc* settings, const cudaResourceViewDesc* view) {
    require(texture != nullptr);
    const sys::ResourceDesc source = to_driver(required(resource));
    auto converted = with_settings_of<sys::TextureDesc>(required(settings));
    for (const auto& [field, flag] : switches)
        converted.flags |= settings->*field != 0 ? flag : 0;

    const TexelFormat texel = texel_of(source);
    require_readable(texel, *settings);
    if (texel.is_integer() && settings->readMode == cudaReadModeElementType)
        converted.flags |= sys::trsf_read_as_integer;
    call(&Driver::TexObjectCreate, texture, &source, &converted, view);
}

void cudaGetTextureObjectTextureDesc(cudaTextureDesc* settings, cudaTextureObject_t texture) {
    const sys::TextureDesc found = get(&Driver::TexObjectGetTextureDesc, texture);
    required(settings) = with_settings_of<cudaTextureDesc>(found);
    for (const auto& [field, flag] : switches)
        settings->*field = (found.flags & flag) != 0;
    const TexelFormat texel = texel_of(get(&Driver::TexObjectGetResourceDesc, texture));
    const bool is_as_stored = (found.flags & sys::trsf_read_as_integer) != 0 || texel.is_float();
    settings->readMode = is_as_stored ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
}

void cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
    required(resource) = from_driver(get(&Driver::TexObjectGetResourceDesc, texture));
}

void cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
    const sys::ResourceDesc source = to_driver(required(resource));
    call(&Driver::SurfObjectCreate, &required(surface), &source);
}

void cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
    required(resource) = from_driver(get(&Driver::SurfObjectGetResourceDesc, surface));
}

// The same with the shorter structs of CUDA 12.

void cudaCreateTextureObject(cudaTextureObject_t* texture, const cuda12::cudaResourceDesc* resource,
                             const cudaTextureDesc* settings, const cuda12::cudaResourceViewDesc* view) {
    const auto wide_resource = cuda12::widened<cudaResourceDesc>(resource);
    const auto wide_view = view != nullptr ? cuda12::widened<cudaResourceViewDesc>(view) : cudaResourceViewDesc{};
    cudaCreateTextureObject(texture, &wide_resource, settings, view != nullptr ? &wide_view : nullptr);
}

void cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cuda12::cudaResourceDesc* resource) {
    const auto wide = cuda12::widened<cudaResourceDesc>(resource);
    cudaCreateSurfaceObject(surface, &wide);
}

void cudaGetTextureObjectResourceDesc(cuda12::cudaResourceDesc* resource, cudaTextureObject_t texture) {
    cuda12::narrow(resource, from_driver(get(&Driver::TexObjectGetResourceDesc, texture)));
}

void cudaGetSurfaceObjectResourceDesc(cuda12::cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
    cuda12::narrow(resource, from_driver(get(&Driver::SurfObjectGetResourceDesc, surface)));
}

void cudaGetTextureObjectResourceViewDesc(cuda12::cudaResourceViewDesc* view, cudaTextureObject_t texture) {
    cuda12::narrow(view, get(&Driver::TexObjectGetResourceViewDesc, texture));
}

} // namespace latecu::runtime
