#include <latecu/texel.hpp>

#include "api/core/call.hpp"
#include "api/texture/array.hpp"

namespace latecu {

std::size_t TexelFormat::size() const noexcept {
    switch (channel) {
    case sys::ad_format_unsigned_int8:
    case sys::ad_format_signed_int8:
        return channels;
    case sys::ad_format_unsigned_int16:
    case sys::ad_format_signed_int16:
    case sys::ad_format_half:
        return 2 * channels;
    case sys::ad_format_unsigned_int32:
    case sys::ad_format_signed_int32:
    case sys::ad_format_float:
        return 4 * channels;
    // The rest have their channel count in their name.
    case sys::ad_format_unorm_int8x1:
    case sys::ad_format_snorm_int8x1:
        return 1;
    case sys::ad_format_unorm_int8x2:
    case sys::ad_format_snorm_int8x2:
    case sys::ad_format_unorm_int16x1:
    case sys::ad_format_snorm_int16x1:
        return 2;
    case sys::ad_format_unorm_int8x4:
    case sys::ad_format_snorm_int8x4:
    case sys::ad_format_unorm_int16x2:
    case sys::ad_format_snorm_int16x2:
    case sys::ad_format_unorm_int_101010_2:
        return 4;
    case sys::ad_format_unorm_int16x4:
    case sys::ad_format_snorm_int16x4:
        return 8;
    default:
        return 0;
    }
}

void detail::check_texel_size(TexelFormat format, std::size_t element_size, const char* operation) {
    if (element_size != 0 && element_size != format.size())
        refuse(operation, text("the texels have {} bytes, and the element type {}", format.size(), element_size));
}

void detail::check_format(TexelFormat format, std::size_t element_size, const char* operation) {
    if (format.channels != 1 && format.channels != 2 && format.channels != 4)
        refuse(operation, text("a texel has 1, 2 or 4 channels, not {}", format.channels));
    if (format.size() == 0)
        refuse(operation,
               text("format {} has no texels of its own: it is compressed, for video, or unknown",
                    static_cast<int>(format.channel)),
               sys::error_not_supported);
    check_texel_size(format, element_size, operation);
}

} // namespace latecu
