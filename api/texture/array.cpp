// CUDA arrays: their shapes and limits, and allocating or borrowing one.
#include "api/texture/array.hpp"

#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

constexpr std::size_t cube_faces = 6;

bool has_rows(ArrayShape shape) {
    return shape != ArrayShape::plain_1d && shape != ArrayShape::layered_1d;
}

bool has_slices(ArrayShape shape) {
    return shape != ArrayShape::plain_1d && shape != ArrayShape::plain_2d;
}

bool has_layers(ArrayShape shape) {
    return shape == ArrayShape::layered_1d || shape == ArrayShape::layered_2d || shape == ArrayShape::layered_cubemap;
}

bool has_faces(ArrayShape shape) {
    return shape == ArrayShape::cubemap || shape == ArrayShape::layered_cubemap;
}

/// The rule that an extent breaks for a shape, or null.
const char* broken_rule(const Extent& extent, ArrayShape shape) {
    if (!has_rows(shape) && extent.height != 1)
        return "a 1D array has a height of one";
    if (!has_slices(shape) && extent.depth != 1)
        return "a 1D or 2D array without layers has a depth of one";
    if (has_faces(shape) && extent.width != extent.height)
        return "a cubemap's faces are square";
    if (has_faces(shape) && (has_layers(shape) ? extent.depth % cube_faces != 0 : extent.depth != cube_faces))
        return "a cubemap has a depth of six for each layer";
    return nullptr;
}

ArrayShape shape_of(const sys::Array3dDescriptor& native) {
    const bool layered = (native.Flags & sys::array3d_layered) != 0;
    if ((native.Flags & sys::array3d_cubemap) != 0)
        return layered ? ArrayShape::layered_cubemap : ArrayShape::cubemap;
    if (layered)
        return native.Height == 0 ? ArrayShape::layered_1d : ArrayShape::layered_2d;
    if (native.Depth != 0)
        return ArrayShape::plain_3d;
    return native.Height == 0 ? ArrayShape::plain_1d : ArrayShape::plain_2d;
}

ArrayDescriptor from_native(const sys::Array3dDescriptor& native) {
    return {.format = {native.Format, native.NumChannels},
            .extent = {native.Width, std::max<std::size_t>(native.Height, 1), std::max<std::size_t>(native.Depth, 1)},
            .options = {.shape = shape_of(native),
                        .surface = (native.Flags & sys::array3d_surface_ldst) != 0,
                        .gather = (native.Flags & sys::array3d_texture_gather) != 0}};
}

/// The largest texture of a shape. Surfaces, gathering and mipmaps can have lower limits.
Extent largest_extent(const DeviceInfo& device, ArrayShape shape) {
    const auto limit = [&](sys::DeviceAttribute which) { return std::max(device.attribute(which).value_or(0), 0); };
    switch (shape) {
    case ArrayShape::plain_1d:
        return {limit(sys::device_attribute_maximum_texture1d_width), 1};
    case ArrayShape::plain_2d:
        return {limit(sys::device_attribute_maximum_texture2d_width),
                limit(sys::device_attribute_maximum_texture2d_height)};
    case ArrayShape::layered_1d:
        return {limit(sys::device_attribute_maximum_texture1d_layered_width), 1,
                limit(sys::device_attribute_maximum_texture1d_layered_layers)};
    case ArrayShape::layered_2d:
        return {limit(sys::device_attribute_maximum_texture2d_layered_width),
                limit(sys::device_attribute_maximum_texture2d_layered_height),
                limit(sys::device_attribute_maximum_texture2d_layered_layers)};
    case ArrayShape::cubemap: {
        const int side = limit(sys::device_attribute_maximum_texturecubemap_width);
        return {side, side, cube_faces};
    }
    case ArrayShape::layered_cubemap: {
        const int side = limit(sys::device_attribute_maximum_texturecubemap_layered_width);
        return {side, side, limit(sys::device_attribute_maximum_texturecubemap_layered_layers)};
    }
    default:
        return {limit(sys::device_attribute_maximum_texture3d_width),
                limit(sys::device_attribute_maximum_texture3d_height),
                limit(sys::device_attribute_maximum_texture3d_depth)};
    }
}

Layout layout_of(const ArrayDescriptor& descriptor) {
    return make_layout(descriptor.format.size(), descriptor.extent);
}

template <auto creator, class Native>
void create_array(sys::Array& handle, const Native& native, const ArrayDescriptor& descriptor, ContextRef context) {
    if (const sys::Result result = try_allocate<creator>(context, &handle, &native); result != sys::success)
        fail_array(result, name_of<creator>(), descriptor, context.device());
}

template <class Native, auto entry>
Native query(const Region& array) {
    require_value(array, "array");
    if (array.address == nullptr)
        refuse("native_descriptor", "the array has no elements, so the driver does not know of it");
    const ContextGuard guard(context_of(array.anchor));
    return ask<Native, entry>(static_cast<sys::Array>(array.address));
}

} // namespace

ArrayDescriptor resolve_descriptor(ArrayDescriptor descriptor, std::size_t element_size, const char* operation) {
    check_format(descriptor.format, element_size, operation);
    const Extent& extent = descriptor.extent;
    ArrayShape& shape = descriptor.options.shape;
    if (shape == ArrayShape::automatic)
        shape = extent.depth == 1 ? ArrayShape::plain_2d : ArrayShape::plain_3d;
    if (const char* rule = broken_rule(extent, shape))
        refuse(operation, text("{}, but the extent is {}", rule, extent_text(extent)));
    if (descriptor.options.gather && shape != ArrayShape::plain_2d)
        refuse(operation, "only a plain 2D array can be gathered from");
    layout_of(descriptor); // Throws if the size overflows.
    narrow<int>(std::max({extent.width, extent.height, extent.depth}), operation, "the longest side");
    return descriptor;
}

sys::Array3dDescriptor to_native(const ArrayDescriptor& descriptor) noexcept {
    const auto& [shape, surface, gather] = descriptor.options;
    const int flags = (has_layers(shape) ? sys::array3d_layered : 0) | (has_faces(shape) ? sys::array3d_cubemap : 0) |
                      (surface ? sys::array3d_surface_ldst : 0) | (gather ? sys::array3d_texture_gather : 0);
    return {.Width = descriptor.extent.width,
            .Height = has_rows(shape) ? descriptor.extent.height : 0,
            .Depth = has_slices(shape) ? descriptor.extent.depth : 0,
            .Format = descriptor.format.channel,
            .NumChannels = descriptor.format.channels,
            .Flags = static_cast<unsigned>(flags)};
}

void fail_array(sys::Result result, const char* function, const ArrayDescriptor& descriptor, Device device) {
    if (result != sys::error_invalid_value)
        fail_allocation(result, function, span_bytes(layout_of(descriptor)));
    fail(result, function,
         text("The request was for {} texels. In that shape this device takes at most {}, and may take less for "
              "surfaces, gathering and mipmaps.",
              extent_text(descriptor.extent), extent_text(largest_extent(device.info(), descriptor.options.shape))));
}

void require_whole(const ArrayView<const void>& array, const char* operation) {
    if (!array)
        refuse_empty("array");
    if (array.extent() != array.descriptor().extent)
        refuse(operation, text("it takes a whole array, and this view has {} of {} texels", extent_text(array.extent()),
                               extent_text(array.descriptor().extent)));
    if (array.empty())
        refuse(operation, "the array has no elements");
}

ArrayPart allocate_array(ContextRef context, const ArrayDescriptor& descriptor, std::size_t element_size) {
    const ArrayDescriptor resolved = resolve_descriptor(descriptor, element_size, "Array");
    const Layout layout = layout_of(resolved);
    const ContextGuard guard(context);
    auto array = make_resource<Owned<&Driver::ArrayDestroy>>(Access::anchor(context));
    if (layout.count() != 0) {
        const sys::Array3dDescriptor native = to_native(resolved);
        if (native.Depth == 0 && native.Flags == 0) {
            const sys::ArrayDescriptor plain{native.Width, native.Height, native.Format, native.NumChannels};
            create_array<&Driver::ArrayCreate_v2>(array->handle, plain, resolved, context);
        } else {
            create_array<&Driver::Array3DCreate_v2>(array->handle, native, resolved, context);
        }
    }
    return {into_region(std::move(array), MemoryKind::array, layout), resolved};
}

ArrayPart borrow_array(const Anchor& anchor, sys::Array array, std::size_t element_size) {
    const ContextGuard guard(context_of(anchor));
    if (array == nullptr)
        refuse("from_native", "the array is null", sys::error_invalid_handle);
    const ArrayDescriptor whole = from_native(ask<sys::Array3dDescriptor, &Driver::Array3DGetDescriptor_v2>(array));
    check_format(whole.format, element_size, "ArrayView");
    return {{.kind = MemoryKind::array, .address = array, .layout = layout_of(whole), .anchor = anchor}, whole};
}

sys::Array3dDescriptor query_descriptor(const Region& array) {
    return query<sys::Array3dDescriptor, &Driver::Array3DGetDescriptor_v2>(array);
}

sys::ArrayDescriptor query_descriptor_2d(const Region& array) {
    if (query_descriptor(array).Depth != 0)
        refuse("native_descriptor_2d", "the array has slices, layers or faces; use native_descriptor()");
    return query<sys::ArrayDescriptor, &Driver::ArrayGetDescriptor_v2>(array);
}

} // namespace latecu::detail
