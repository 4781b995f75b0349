// A texture unit: address modes, filters with 8-bit weights, layers, cubemaps and mipmaps.
#include "emulator/driver/texture/arrays.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace latecu::sim {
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
          normalized_(is_cube_ || (settings_.flags & sys::trsf_normalized_coordinates)) {
        texels.owner->require_usable();
    }

    Texel sample(const Coordinates& at) const {
        if (sampler_.is_indexed)
            return at.x >= 0 && at.x < sizes_[0] ? texel({std::floor(at.x), 0, 0}) : Texel{};
        Point given{at.x, at.y, at.z}, point{};
        if (is_cube_)
            point[2] = 6 * std::min<double>(at.layer, sizes_[2] / 6 - 1) + to_face(given);
        else if (shape_.is_stacked())
            point[2] = std::min<double>(at.layer, sizes_[2] - 1);
        for (std::size_t axis = 0; axis < axes_; ++axis) {
            const double scaled = given[axis] * (normalized_ ? sizes_[axis] : 1);
            point[axis] = std::isnan(scaled) ? 0 : std::clamp(scaled, -1e12, 1e12);
        }
        return filter(point, 0);
    }

private:
    // Settles one axis, by choosing a texel or mixing two, and then the others.
    Texel filter(Point point, std::size_t axis) const {
        if (axis == axes_)
            return texel(point);
        const auto at = [&](double index) {
            const auto mode = is_cube_ ? sys::tr_address_mode_clamp : settings_.addressMode[axis];
            Point next = point;
            next[axis] = resolve(index, sizes_[axis], mode, normalized_);
            return next[axis] < 0 ? border() : filter(next, axis + 1);
        };
        if (settings_.filterMode == sys::tr_filter_mode_point)
            return at(std::floor(point[axis]));
        const double position = std::round((point[axis] - 0.5) * 256) / 256, first = std::floor(position);
        return mix(at(first), at(first + 1), position - first);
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

void sample(const Sampler& sampler, const Coordinates& at, std::uint32_t* channels) {
    require(!sampler.levels.empty(), sys::error_illegal_address, "the texture is bound to nothing");
    const sys::TextureDesc& settings = sampler.settings;
    const double wanted = std::fmin(std::fmax(at.level + settings.mipmapLevelBias, settings.minMipmapLevelClamp),
                                    settings.maxMipmapLevelClamp);
    double level = std::fmin(std::fmax(wanted, 0), static_cast<double>(sampler.levels.size() - 1));
    if (settings.mipmapFilterMode == sys::tr_filter_mode_point)
        level = std::floor(level + 0.5);
    const auto at_level = [&](double index) {
        return Level(sampler, sampler.levels[static_cast<std::size_t>(index)]).sample(at);
    };
    Texel texel = at_level(std::floor(level));
    if (level != std::floor(level))
        texel = mix(texel, at_level(std::ceil(level)), level - std::floor(level));
    for (std::size_t i = 0; i < texel.size(); ++i)
        channels[i] = sampler.gives_integers() ? static_cast<std::uint32_t>(std::llround(texel[i]))
                                               : std::bit_cast<std::uint32_t>(static_cast<float>(texel[i]));
}

std::byte* locate(const Sampler& surface, Xyz position, std::size_t element_size) {
    require(!surface.levels.empty(), sys::error_illegal_address, "the surface is bound to nothing");
    const auto& [owner, data, shape, pitch] = surface.levels.front();
    owner->require_usable();
    require(position.x < pitch / element_size && position.y < shape.rows() && position.z < shape.slices(),
            sys::error_illegal_address, "a position is outside the surface");
    return data + (position.z * shape.rows() + position.y) * pitch + position.x * element_size;
}

} // namespace latecu::sim
