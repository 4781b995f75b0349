// Resource views, through which a texture sees some levels and layers of an array, perhaps in another format.
#include "emulator/driver/texture/textures.hpp"

namespace latecu::emulator {
namespace {

// The formats come in threes, with 1, 2 and 4 channels.
Shape in_format(Shape shape, sys::ResourceViewFormat format) {
    constexpr sys::ArrayFormat channel_formats[] = {sys::ad_format_unsigned_int8,  sys::ad_format_signed_int8,
                                                    sys::ad_format_unsigned_int16, sys::ad_format_signed_int16,
                                                    sys::ad_format_unsigned_int32, sys::ad_format_signed_int32,
                                                    sys::ad_format_half,           sys::ad_format_float};
    require(format > sys::res_view_format_none && format <= sys::res_view_format_unsigned_bc7, "unknown view format");
    const std::size_t element = element_size(shape.Format, shape.NumChannels);
    if (format >= sys::res_view_format_unsigned_bc1) {
        require(element >= 8, "a block-compressed view needs elements of 8 or 16 bytes");
        refuse(sys::error_not_supported, "block-compressed views are not modelled");
    }
    shape.Format = channel_formats[(format - 1) / 3];
    shape.NumChannels = 1U << (format - 1) % 3;
    require(element_size(shape.Format, shape.NumChannels) == element, "the view's elements differ in size");
    return shape;
}

// A range that runs past the last one is cut short. Of layered cubemaps, a GPU starts at a face and counts whole cubes.
void select_layers(Texels& texels, const sys::ResourceViewDesc& view) {
    Shape& shape = texels.shape;
    const std::size_t faces = shape.Flags & sys::array3d_cubemap ? 6 : 1;
    const std::size_t first = std::min<std::size_t>(view.firstLayer, shape.Depth - faces);
    texels.data += first * texels.pitch * shape.rows();
    shape.Depth = faces * std::min(std::size_t{view.lastLayer} - view.firstLayer + 1, (shape.Depth - first) / faces);
}

void select_levels(std::vector<Texels>& levels, const sys::ResourceViewDesc& view) {
    levels.resize(std::min(levels.size(), std::size_t{view.lastMipmapLevel} + 1));
    levels.erase(levels.begin(),
                 levels.begin() + std::min<std::ptrdiff_t>(view.firstMipmapLevel, std::ssize(levels) - 1));
}

} // namespace

void apply_view(Sampler& sampler, const sys::ResourceViewDesc& view) {
    const Shape whole = sampler.levels.front().shape;
    const bool is_layered = (whole.Flags & sys::array3d_layered) != 0;
    const Shape viewed = in_format(whole, view.format);
    require(view.width == whole.Width && view.height == whole.Height && view.depth == whole.Depth,
            "the view's size is not the array's");
    require(view.firstMipmapLevel <= view.lastMipmapLevel && (sampler.is_mipmapped || view.lastMipmapLevel == 0) &&
                view.firstLayer <= view.lastLayer && (is_layered || view.lastLayer == 0),
            "the view's levels or layers are out of order, or the array has none");
    require(std::ranges::count(view.reserved, 0U) == std::ssize(view.reserved), "the reserved words must be 0");

    select_levels(sampler.levels, view);
    for (Texels& texels : sampler.levels) {
        texels.shape.Format = viewed.Format;
        texels.shape.NumChannels = viewed.NumChannels;
        if (is_layered)
            select_layers(texels, view);
    }
}

} // namespace latecu::emulator
