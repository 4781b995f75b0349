// A texture unit: address modes, filters with 8-bit weights, layers, cubemaps and mipmaps.
#include "emulator/driver/texture/textures.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace latecu::emulator {
namespace {

// A double holds every value of every format exactly.
using Texel = std::array<double, 4>;
using Point = std::array<double, 3>;

template <class T>
double read(const std::byte* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

double from_half(unsigned bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31), fraction = static_cast<int>(bits & 1023);
    const double magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                             : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                             : fraction == 0 ? HUGE_VAL
                                             : std::nan("");
    return bits >> 15 ? -magnitude : magnitude;
}

double read_channel(const std::byte* address, sys::ArrayFormat format, bool normalize) {
    const auto scale = [&](double value, double most) { return normalize ? std::max(value / most, -1.0) : value; };
    switch (format) {
    case sys::ad_format_unsigned_int8:
        return scale(read<std::uint8_t>(address), UINT8_MAX);
    case sys::ad_format_unsigned_int16:
        return scale(read<std::uint16_t>(address), UINT16_MAX);
    case sys::ad_format_signed_int8:
        return scale(read<std::int8_t>(address), INT8_MAX);
    case sys::ad_format_signed_int16:
        return scale(read<std::int16_t>(address), INT16_MAX);
    case sys::ad_format_unsigned_int32:
        return read<std::uint32_t>(address);
    case sys::ad_format_signed_int32:
        return read<std::int32_t>(address);
    case sys::ad_format_half:
        return from_half(static_cast<unsigned>(read<std::uint16_t>(address)));
    default:
        return read<float>(address);
    }
}

double from_srgb(double value) {
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

// The index that an address mode makes of one that may be outside; negative for the border.
double resolve(double index, double size, sys::AddressMode mode, bool normalized) {
    if (mode == sys::tr_address_mode_border)
        return index < size ? index : -1;
    if (!normalized || mode == sys::tr_address_mode_clamp)
        return std::clamp(index, 0.0, size - 1);
    const double period = mode == sys::tr_address_mode_wrap ? size : 2 * size;
    const double folded = index - std::floor(index / period) * period;
    return folded < size ? folded : period - 1 - folded;
}

// A coordinate, counted from the middle of the first texel in steps of 1/256.
double between_texels(double coordinate) {
    return std::round((coordinate - 0.5) * 256) / 256;
}

Texel mix(const Texel& a, const Texel& b, double weight) {
    Texel mixed{};
    for (std::size_t i = 0; i < mixed.size(); ++i)
        mixed[i] = weight == 0 ? a[i] : (1 - weight) * a[i] + weight * b[i];
    return mixed;
}

// Turns a direction into a point on a face of a cube, and returns the face.
unsigned to_face(Point& point) {
    const auto [x, y, z] = point;
    const double longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
    const unsigned face = std::abs(z) == longest ? 4U + (z < 0) : std::abs(y) == longest ? 2U + (y < 0) : 0U + (x < 0);
    const double across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
    point = {(across[face] / longest + 1) / 2, (down[face] / longest + 1) / 2, 0};
    return face;
}

class Level {
public:
    Level(const Sampler& sampler, const Texels& texels)
        : sampler_(sampler), settings_(sampler.settings), texels_(texels), shape_(texels.shape),
          sizes_{static_cast<double>(shape_.Width), static_cast<double>(shape_.rows()),
                 static_cast<double>(shape_.slices())},
          axes_(shape_.Height == 0                         ? 1
                : shape_.Depth == 0 || shape_.is_stacked() ? 2
                                                           : 3),
          is_cube_(shape_.Flags & sys::array3d_cubemap),
          normalized_(is_cube_ || (settings_.flags & sys::trsf_normalized_coordinates)) {}

    Texel sample(const ptx::Sample& where) const {
        if (sampler_.is_indexed) {
            const double index = std::floor(where.at[0]) + where.offset[0];
            return index >= 0 && index < sizes_[0] ? texel({index, 0, 0}) : Texel{};
        }
        Point given = where.at, point{};
        if (is_cube_)
            point[2] = 6 * std::min<double>(where.layer, sizes_[2] / 6 - 1) + to_face(given);
        else if (shape_.is_stacked())
            point[2] = std::min<double>(where.layer, sizes_[2] - 1);
        for (std::size_t axis = 0; axis < axes_; ++axis) {
            // An integer names the middle of its texel, where a filter changes nothing.
            const double scaled = where.is_index ? given[axis] + 0.5 : given[axis] * scale(axis);
            point[axis] = (std::isnan(scaled) ? 0 : std::clamp(scaled, -1e12, 1e12)) + where.offset[axis];
        }
        return where.gather < 0 ? filter(point, 0) : gather(point, static_cast<std::size_t>(where.gather) % 4);
    }

    /// The level of detail at which the longer of two steps crosses one texel.
    double level_for(const ptx::Sample& where) const {
        const double to_cube_face = 2 * std::max({std::abs(where.at[0]), std::abs(where.at[1]), std::abs(where.at[2])});
        const auto length = [&](Point step) {
            for (std::size_t axis = 0; axis < step.size(); ++axis)
                step[axis] *= is_cube_ ? sizes_[0] / to_cube_face : axis < axes_ ? scale(axis) : 0;
            return std::sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
        };
        return std::log2(std::fmax(length(where.along_x), length(where.along_y)));
    }

private:
    double scale(std::size_t axis) const { return normalized_ ? sizes_[axis] : 1; }

    double resolved(double index, std::size_t axis) const {
        return resolve(index, sizes_[axis], is_cube_ ? sys::tr_address_mode_clamp : settings_.addressMode[axis],
                       normalized_);
    }

    // Settles one axis, by choosing a texel or mixing two, and then the others.
    Texel filter(Point point, std::size_t axis) const {
        if (axis == axes_)
            return texel(point);
        const auto at = [&](double index) {
            Point next = point;
            next[axis] = resolved(index, axis);
            return next[axis] < 0 ? border() : filter(next, axis + 1);
        };
        if (settings_.filterMode == sys::tr_filter_mode_point)
            return at(std::floor(point[axis]));
        const double position = between_texels(point[axis]), first = std::floor(position);
        return mix(at(first), at(first + 1), position - first);
    }

    Texel gather(const Point& point, std::size_t channel) const {
        const double left = std::floor(between_texels(point[0])), top = std::floor(between_texels(point[1]));
        const auto at = [&](double x, double y) {
            const Point corner{resolved(x, 0), resolved(y, 1), axes_ == 3 ? 0 : point[2]};
            return (corner[0] < 0 || corner[1] < 0 ? border() : texel(corner))[channel];
        };
        return {at(left, top + 1), at(left + 1, top + 1), at(left + 1, top), at(left, top)};
    }

    Texel border() const {
        const float* colour = settings_.borderColor;
        return {colour[0], colour[1], colour[2], colour[3]};
    }

    Texel texel(const Point& point) const {
        const auto index = [&](std::size_t axis) { return static_cast<std::size_t>(point[axis]); };
        const std::size_t size = channel_size(shape_.Format);
        const std::byte* address =
            texels_.data + (index(2) * shape_.rows() + index(1)) * texels_.pitch + index(0) * size * shape_.NumChannels;
        const bool normalize = !(settings_.flags & sys::trsf_read_as_integer);
        const bool is_srgb = normalize && (settings_.flags & sys::trsf_srgb) && size == 1;
        Texel channels{0, 0, 0, 1};
        for (std::size_t i = 0; i < shape_.NumChannels; ++i) {
            channels[i] = read_channel(address + i * size, shape_.Format, normalize);
            if (is_srgb && i < 3)
                channels[i] = from_srgb(channels[i]);
        }
        return channels;
    }

    const Sampler& sampler_;
    const sys::TextureDesc& settings_;
    const Texels& texels_;
    const Shape& shape_;
    Point sizes_;
    std::size_t axes_;
    bool is_cube_, normalized_;
};

} // namespace

bool Sampler::gives_integers() const {
    const sys::ArrayFormat format = levels.front().shape.Format;
    return format != sys::ad_format_float && format != sys::ad_format_half &&
           (channel_size(format) == 4 || (settings.flags & sys::trsf_read_as_integer));
}

void Sampler::require_usable() const {
    require(!levels.empty(), sys::error_illegal_address, "its texture or surface is bound to nothing");
    levels.front().owner->require_usable();
}

std::array<std::uint32_t, 4> sample(const Sampler& sampler, const ptx::Sample& where) {
    const sys::TextureDesc& settings = sampler.settings;
    const double given = where.has_gradients ? Level(sampler, sampler.levels.front()).level_for(where) : where.level;
    const double wanted = std::fmin(std::fmax(given + settings.mipmapLevelBias, settings.minMipmapLevelClamp),
                                    settings.maxMipmapLevelClamp);
    double level = std::fmin(std::fmax(wanted, 0), static_cast<double>(sampler.levels.size() - 1));
    if (settings.mipmapFilterMode == sys::tr_filter_mode_point)
        level = std::floor(level + 0.5);
    const auto at_level = [&](double index) {
        return Level(sampler, sampler.levels[static_cast<std::size_t>(index)]).sample(where);
    };
    Texel texel = at_level(std::floor(level));
    if (level != std::floor(level))
        texel = mix(texel, at_level(std::ceil(level)), level - std::floor(level));
    std::array<std::uint32_t, 4> channels{};
    for (std::size_t i = 0; i < texel.size(); ++i)
        channels[i] = sampler.gives_integers() ? static_cast<std::uint32_t>(std::llround(texel[i]))
                                               : std::bit_cast<std::uint32_t>(static_cast<float>(texel[i]));
    return channels;
}

} // namespace latecu::emulator
