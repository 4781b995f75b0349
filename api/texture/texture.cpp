// Texture objects, and checking the memory or array that one reads.
#include "api/texture/texture.hpp"

#include "api/core/owned.hpp"
#include "api/core/region.hpp"
#include "api/texture/array.hpp"

namespace latecu {

using namespace detail;

namespace {

std::size_t limit(Device device, sys::DeviceAttribute which) {
    return static_cast<std::size_t>(device.attribute(which));
}

void require_aligned(std::size_t value, std::size_t alignment, const char* what) {
    if (alignment != 0 && value % alignment != 0)
        refuse("texture", text("{} must be a multiple of {} bytes, and this one is {} past; that of a whole "
                               "DeviceBuffer or PitchedBuffer always is",
                               what, alignment, value % alignment));
}

void require_within(const Extent& extent, const Extent& most) {
    if (extent.width > most.width || extent.height > most.height)
        refuse("texture", text("this device reads at most {} texels of such memory, and there are {}",
                               extent_text(most), extent_text(extent)));
}

TexelFormat format_of(const sys::ResourceDesc& source, const Anchor& anchor) {
    switch (source.resType) {
    case sys::resource_type_array:
        return borrow_array(anchor, source.res.array.hArray, 0).whole.format;
    case sys::resource_type_mipmapped_array:
        return borrow_mipmap(anchor, source.res.mipmap.hMipmappedArray, 1, 0).descriptor.format;
    case sys::resource_type_linear:
        return {source.res.linear.format, source.res.linear.numChannels};
    default:
        return {source.res.pitch2D.format, source.res.pitch2D.numChannels};
    }
}

} // namespace

void TextureSource::assign(const ArrayView<const void>& array) {
    require_whole(array, "texture");
    native_.resType = sys::resource_type_array;
    native_.res.array = {array.native()};
    format_ = array.format();
    shape_ = array.shape();
    anchor_ = Access::anchor(array);
}

void TextureSource::assign(const MipmappedArrayRef<const void>& array) {
    require_usable(array);
    native_.resType = sys::resource_type_mipmapped_array;
    native_.res.mipmap = {array.native()};
    format_ = array.descriptor().format;
    shape_ = array.descriptor().options.shape;
    anchor_ = Access::anchor(array);
}

void TextureSource::assign(const Region& memory, int rank, TexelFormat format) {
    const Layout& layout = memory.layout;
    require_value(memory);
    check_format(format, layout.element_size, "texture");
    if (layout.count() == 0)
        refuse("texture", "the memory has no elements");

    const Device device = context_of(memory.anchor).device();
    const sys::Deviceptr address = device_address(memory.address);
    require_aligned(address, limit(device, sys::device_attribute_texture_alignment), "the address");
    if (rank == 1) {
        require_within(layout.extent, {ask<std::size_t, &Driver::DeviceGetTexture1DLinearMaxWidth>(
                                           format.channel, format.channels, device.native()),
                                       1});
        native_.resType = sys::resource_type_linear;
        native_.res.linear = {address, format.channel, format.channels, layout.row_bytes()};
    } else {
        require_aligned(layout.pitch.row, limit(device, sys::device_attribute_texture_pitch_alignment), "the pitch");
        require_within(layout.extent, {limit(device, sys::device_attribute_maximum_texture2d_linear_width),
                                       limit(device, sys::device_attribute_maximum_texture2d_linear_height)});
        if (const std::size_t most = limit(device, sys::device_attribute_maximum_texture2d_linear_pitch);
            layout.pitch.row > most)
            refuse("texture", text("the pitch is {} bytes, and this device takes at most {}", layout.pitch.row, most));
        native_.resType = sys::resource_type_pitch2d;
        native_.res.pitch2D = {
            address, format.channel, format.channels, layout.extent.width, layout.extent.height, layout.pitch.row};
    }
    format_ = format;
    shape_ = rank == 1 ? ArrayShape::plain_1d : ArrayShape::plain_2d;
    anchor_ = memory.anchor;
}

Texture::Texture(const TextureSource& source, const TextureOptions& options) {
    const sys::TextureDesc sampling = describe_sampling(options, source, "Texture");
    const ContextGuard guard(source.context());
    auto texture = make_resource<Owned<&Driver::TexObjectDestroy>>(Access::anchor(source));
    texture->handle = ask<sys::TexObject, &Driver::TexObjectCreate>(&source.native(), &sampling, nullptr);
    adopt(*this, std::move(texture));
}

TextureRef TextureRef::from_native(ContextRef context, sys::TexObject texture) {
    return borrow<TextureRef>(texture, context);
}

TextureOptions TextureBase::options() const {
    const ContextGuard guard(*this);
    return options_of(ask<sys::TextureDesc, &Driver::TexObjectGetTextureDesc>(native_),
                      format_of(native_source(), anchor_));
}

sys::ResourceDesc TextureBase::native_source() const {
    const ContextGuard guard(*this);
    return ask<sys::ResourceDesc, &Driver::TexObjectGetResourceDesc>(native_);
}

} // namespace latecu
