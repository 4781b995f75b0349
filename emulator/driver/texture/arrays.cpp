// The driver's functions for arrays and mipmapped arrays, with the device's limits on their sizes.
#include "emulator/driver/texture/arrays.hpp"
#include "emulator/driver/core/model.hpp"

#include <bit>

namespace latecu::emulator {
namespace {

struct Limits {
    std::size_t width, height, depth;
};

Limits limits_for(const Shape& shape, const Device& gpu) {
    using namespace sys;
    const auto max = [&](DeviceAttribute attribute) { return gpu.limit(attribute); };
    const bool layered = shape.Flags & array3d_layered;
    if (shape.Flags & array3d_cubemap) {
        require(shape.Width == shape.Height && shape.Depth > 0 && shape.Depth % 6 == 0,
                "a cubemap is square, and has six faces a layer");
        const std::size_t side = max(device_attribute_maximum_texturecubemap_width);
        return {side, side, layered ? max(device_attribute_maximum_texturecubemap_layered_layers) : 6};
    }
    if (layered) {
        require(shape.Depth > 0, "a layered array has at least one layer");
        return {max(device_attribute_maximum_texture2d_layered_width),
                max(device_attribute_maximum_texture2d_layered_height),
                max(device_attribute_maximum_texture2d_layered_layers)};
    }
    if (shape.Depth > 0) {
        require(shape.Height > 0, "an array with a depth needs a height, unless it is layered");
        return {max(device_attribute_maximum_texture3d_width), max(device_attribute_maximum_texture3d_height),
                max(device_attribute_maximum_texture3d_depth)};
    }
    if (shape.Height > 0)
        return {max(device_attribute_maximum_texture2d_width), max(device_attribute_maximum_texture2d_height), 0};
    return {max(shape.Flags & array3d_surface_ldst ? device_attribute_maximum_surface1d_width
                                                   : device_attribute_maximum_texture1d_width),
            0, 0};
}

Shape checked_shape(const sys::Array3dDescriptor* descriptor, const Device& gpu) {
    const Shape shape{required(descriptor)};
    constexpr unsigned modelled =
        sys::array3d_layered | sys::array3d_surface_ldst | sys::array3d_cubemap | sys::array3d_texture_gather;
    require((shape.Flags & ~modelled) == 0, sys::error_not_supported, "these array flags are not modelled");
    require(!(shape.Flags & sys::array3d_texture_gather) || (shape.Height > 0 && shape.Depth == 0),
            "only a 2D array can be gathered from");
    const Limits max = limits_for(shape, gpu);
    require(shape.Width > 0 && shape.Width <= max.width && shape.Height <= max.height && shape.Depth <= max.depth,
            "the array is empty, or larger than the device allows");
    return shape;
}

void create_array(sys::Array* out, const sys::Array3dDescriptor* descriptor) {
    auto& result = required(out);
    const auto context = current_context();
    const Shape shape = checked_shape(descriptor, *context->device);
    context->device->require_room(shape.bytes());
    auto storage = make_storage(shape.bytes());
    const auto array = create_in<Array>(context);
    array->shape = shape;
    array->storage = std::move(storage);
    array->charge.set(*context->device, shape.bytes());
    result = handle(*array);
}

void create_mipmapped(sys::MipmappedArray* out, const sys::Array3dDescriptor* descriptor, unsigned level_count) {
    auto& result = required(out);
    const auto context = current_context();
    const Shape shape = checked_shape(descriptor, *context->device);
    std::vector<std::shared_ptr<std::byte>> storage;
    std::size_t total = 0;
    for (unsigned level = 0; level < std::clamp(level_count, 1U, shape.most_levels()); ++level) {
        context->device->require_room(total += shape.at_level(level).bytes());
        storage.push_back(make_storage(shape.at_level(level).bytes()));
    }
    const auto parent = create_in<MipmappedArray>(context);
    parent->charge.set(*context->device, total);
    for (unsigned level = 0; level < storage.size(); ++level)
        parent->levels.push_back(add_array(*parent, shape.at_level(level), storage[level]));
    result = handle(*parent);
}

template <class T>
void destroy_array(typename T::Handle which) {
    const auto array = get<T>(which);
    require(array->created_by != nullptr, sys::error_array_is_mapped, "the array is a level or a mapping of another");
    finish(tails(*array->context));
    destroy(*array);
}

template <class T>
void refuse_query(typename T::Handle which, const std::string& reason) {
    get<T>(which);
    refuse(sys::error_invalid_value, "the array " + reason);
}

} // namespace

// The UNORM and SNORM formats are numbered in threes: for 1, 2 and 4 channels.
sys::ArrayFormat storage_format(sys::ArrayFormat format) {
    constexpr sys::ArrayFormat integers[] = {sys::ad_format_unsigned_int8, sys::ad_format_unsigned_int16,
                                             sys::ad_format_signed_int8, sys::ad_format_signed_int16};
    return is_normalized_format(format) ? integers[(format - sys::ad_format_unorm_int8x1) / 3] : format;
}

std::size_t channel_size(sys::ArrayFormat format) {
    switch (storage_format(format)) {
    case sys::ad_format_unsigned_int8:
    case sys::ad_format_signed_int8:
        return 1;
    case sys::ad_format_unsigned_int16:
    case sys::ad_format_signed_int16:
    case sys::ad_format_half:
        return 2;
    case sys::ad_format_unsigned_int32:
    case sys::ad_format_signed_int32:
    case sys::ad_format_float:
        return 4;
    default:
        require(format > sys::ad_format_float, "there is no such array format");
        refuse(sys::error_not_supported, "packed, planar and compressed formats are not modelled");
    }
}

std::size_t element_size(sys::ArrayFormat format, unsigned channels) {
    const std::size_t channel = channel_size(format);
    require(channels == 1 || channels == 2 || channels == 4, "an element has 1, 2 or 4 channels");
    require(!is_normalized_format(format) || channels == 1U << (format - sys::ad_format_unorm_int8x1) % 3,
            "the number of channels is not that of the format");
    return channel * channels;
}

Shape Shape::at_level(unsigned level) const {
    const auto shrink = [&](std::size_t size) { return size == 0 ? 0 : std::max<std::size_t>(size >> level, 1); };
    return {{shrink(Width), shrink(Height), is_stacked() ? Depth : shrink(Depth), Format, NumChannels, Flags}};
}

unsigned Shape::most_levels() const {
    return static_cast<unsigned>(std::bit_width(std::max({Width, Height, is_stacked() ? 0 : Depth})));
}

std::shared_ptr<Array> add_array(ContextObject& parent, const Shape& shape, std::shared_ptr<std::byte> storage) {
    auto array = create<Array>(&parent, Owner::driver);
    array->context = parent.context;
    array->shape = shape;
    array->storage = std::move(storage);
    return array;
}

void model_arrays(Model& cu) {
    cu.Array3DCreate_v2 = create_array;
    cu.ArrayCreate_v2 = [](sys::Array* out, const sys::ArrayDescriptor* flat) {
        const sys::Array3dDescriptor descriptor{required(flat).Width, flat->Height,      0,
                                                flat->Format,         flat->NumChannels, 0};
        create_array(out, &descriptor);
    };
    cu.ArrayDestroy = destroy_array<Array>;
    cu.Array3DGetDescriptor_v2 = [](sys::Array3dDescriptor* out, sys::Array array) {
        required(out) = static_cast<const sys::Array3dDescriptor&>(get<Array>(array)->shape);
    };
    cu.ArrayGetDescriptor_v2 = [](sys::ArrayDescriptor* out, sys::Array array) {
        const Shape shape = get<Array>(array)->shape;
        require(shape.Depth == 0, "the array has three dimensions");
        required(out) = {shape.Width, shape.Height, shape.Format, shape.NumChannels};
    };

    // No array here is of a kind that these ask about.
    cu.ArrayGetPlane = [](sys::Array*, sys::Array array, unsigned) { refuse_query<Array>(array, "has no planes"); };
    cu.ArrayGetSparseProperties = [](sys::ArraySparseProperties*, sys::Array array) {
        refuse_query<Array>(array, "is not sparse");
    };
    cu.MipmappedArrayGetSparseProperties = [](sys::ArraySparseProperties*, sys::MipmappedArray array) {
        refuse_query<MipmappedArray>(array, "is not sparse");
    };
    cu.ArrayGetMemoryRequirements = [](sys::ArrayMemoryRequirements*, sys::Array array, sys::Device) {
        refuse_query<Array>(array, "was not made for deferred mapping");
    };
    cu.MipmappedArrayGetMemoryRequirements = [](sys::ArrayMemoryRequirements*, sys::MipmappedArray array, sys::Device) {
        refuse_query<MipmappedArray>(array, "was not made for deferred mapping");
    };

    cu.MipmappedArrayCreate = create_mipmapped;
    cu.MipmappedArrayDestroy = destroy_array<MipmappedArray>;
    cu.MipmappedArrayGetLevel = [](sys::Array* out, sys::MipmappedArray which, unsigned level) {
        const auto parent = get<MipmappedArray>(which);
        require(level < parent->levels.size(), "there is no such level");
        required(out) = handle(*parent->levels[level]);
    };
}

} // namespace latecu::emulator
