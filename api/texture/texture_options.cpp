// Sampling options. The driver accepts most wrong combinations and then samples in some other way, so they are refused.
#include "api/core/call.hpp"
#include "api/texture/texture.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

bool is_small_integer(sys::ArrayFormat channel) {
    return channel == sys::ad_format_unsigned_int8 || channel == sys::ad_format_signed_int8 ||
           channel == sys::ad_format_unsigned_int16 || channel == sys::ad_format_signed_int16;
}

bool is_wide_integer(sys::ArrayFormat channel) {
    return channel == sys::ad_format_unsigned_int32 || channel == sys::ad_format_signed_int32;
}

bool reads_integers(const TextureOptions& options, sys::ArrayFormat channel) {
    return is_wide_integer(channel) || (is_small_integer(channel) && !options.normalized_values);
}

bool repeats(Addressing mode) {
    return mode == Addressing::wrap || mode == Addressing::mirror;
}

/// The rule that the options break for a source, or null.
const char* broken_rule(const TextureOptions& options, const TextureSource& source) {
    const sys::ArrayFormat channel = source.format().channel;
    const sys::Resourcetype type = source.native().resType;
    const auto& [x, y, z] = options.addressing;
    if (type == sys::resource_type_linear &&
        (options.filter != Filter::nearest || options.normalized_coordinates || x != Addressing::clamp))
        return "linear memory is fetched by index, with no filter, addressing or normalized_coordinates; use an Array";
    if (type == sys::resource_type_mipmapped_array && !options.normalized_coordinates)
        return "a mipmapped array needs normalized_coordinates";
    if ((repeats(x) || repeats(y) || repeats(z)) && !options.normalized_coordinates)
        return "wrapping and mirroring need normalized_coordinates";
    if (options.normalized_values && is_wide_integer(channel))
        return "normalized_values is for 8- and 16-bit integers, and these texels have 32-bit ones";
    if ((options.filter == Filter::linear || options.level_filter == Filter::linear) &&
        reads_integers(options, channel))
        return "a linear filter needs texels that are floats, or 8- or 16-bit integers with normalized_values";
    if (options.srgb && !(channel == sys::ad_format_unsigned_int8 && options.normalized_values))
        return "srgb needs texels of unsigned bytes, with normalized_values";
    if (options.seamless && source.shape() != ArrayShape::cubemap && source.shape() != ArrayShape::layered_cubemap)
        return "only a cubemap can be seamless";
    if (!(0 <= options.min_level && options.min_level <= options.max_level))
        return "min_level must be from zero to max_level";
    if (options.max_anisotropy < 1 || options.max_anisotropy > 16)
        return "max_anisotropy must be from 1 to 16";
    return nullptr;
}

/// In the order of Addressing.
constexpr std::array native_modes{sys::tr_address_mode_clamp, sys::tr_address_mode_border, sys::tr_address_mode_wrap,
                                  sys::tr_address_mode_mirror};

sys::AddressMode to_native(Addressing mode) {
    return native_modes.at(static_cast<std::size_t>(mode));
}

Addressing from_native(sys::AddressMode mode) {
    return static_cast<Addressing>(std::find(native_modes.begin(), native_modes.end(), mode) - native_modes.begin());
}

sys::FilterMode to_native(Filter filter) {
    return filter == Filter::linear ? sys::tr_filter_mode_linear : sys::tr_filter_mode_point;
}

Filter from_native(sys::FilterMode mode) {
    return mode == sys::tr_filter_mode_linear ? Filter::linear : Filter::nearest;
}

} // namespace

sys::TextureDesc describe_sampling(const TextureOptions& options, const TextureSource& source, const char* operation) {
    if (const char* rule = broken_rule(options, source))
        refuse(operation, rule);
    const int flags = (reads_integers(options, source.format().channel) ? sys::trsf_read_as_integer : 0) |
                      (options.normalized_coordinates ? sys::trsf_normalized_coordinates : 0) |
                      (options.srgb ? sys::trsf_srgb : 0) | (options.seamless ? sys::trsf_seamless_cubemap : 0);
    const auto& [x, y, z] = options.addressing;
    const auto& [red, green, blue, alpha] = options.border_color;
    return {.addressMode = {to_native(x), to_native(y), to_native(z)},
            .filterMode = to_native(options.filter),
            .flags = static_cast<unsigned>(flags),
            .maxAnisotropy = options.max_anisotropy,
            .mipmapFilterMode = to_native(options.level_filter),
            .mipmapLevelBias = options.level_bias,
            .minMipmapLevelClamp = options.min_level,
            .maxMipmapLevelClamp = options.max_level,
            .borderColor = {red, green, blue, alpha}};
}

TextureOptions options_of(const sys::TextureDesc& sampling, TexelFormat format) noexcept {
    const auto& [x, y, z] = sampling.addressMode;
    return {.addressing = {from_native(x), from_native(y), from_native(z)},
            .filter = from_native(sampling.filterMode),
            .normalized_coordinates = (sampling.flags & sys::trsf_normalized_coordinates) != 0,
            .normalized_values = is_small_integer(format.channel) && (sampling.flags & sys::trsf_read_as_integer) == 0,
            .srgb = (sampling.flags & sys::trsf_srgb) != 0,
            .seamless = (sampling.flags & sys::trsf_seamless_cubemap) != 0,
            .border_color = std::to_array(sampling.borderColor),
            .level_filter = from_native(sampling.mipmapFilterMode),
            .level_bias = sampling.mipmapLevelBias,
            .min_level = sampling.minMipmapLevelClamp,
            .max_level = sampling.maxMipmapLevelClamp,
            .max_anisotropy = std::max(sampling.maxAnisotropy, 1U)};
}

} // namespace latecu::detail
