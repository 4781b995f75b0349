#include "emulator/driver/texture/texture_unit.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

using Geometry = ptx::Sample::Geometry;

Geometry geometry_of(const Sampler& sampler) {
    const Shape& shape = sampler.levels.front().shape;
    if (shape.Flags & sys::array3d_cubemap)
        return Geometry::cube;
    if (sampler.is_linear_memory || (shape.is_stacked() && shape.Height == 0))
        return Geometry::line;
    return shape.Depth == 0 || shape.is_stacked() ? Geometry::plane : Geometry::volume;
}

ptx::Image::Layout layout_of(const Sampler& sampler) {
    const Texels& texels = sampler.levels.front();
    const Shape& shape = texels.shape;
    const auto narrow = [](std::size_t size) { return static_cast<std::uint32_t>(size); };
    return {.width = narrow(shape.Width),
            .height = narrow(shape.Height),
            .depth = shape.is_stacked() ? 0 : narrow(shape.Depth),
            .layers = shape.is_stacked() ? narrow(shape.Depth) : 0,
            .levels = narrow(sampler.levels.size()),
            .element_bytes = narrow(element_size(shape.Format, shape.NumChannels)),
            .has_normalized_coordinates =
                (sampler.settings.flags & sys::trsf_normalized_coordinates) || sampler.levels.size() > 1,
            .data = texels.data,
            .pitch = texels.pitch};
}

/// Only three texels meet at a corner of a cube. They share the weight of the one that is missing.
void share_among_others(Quad& quad, std::size_t missing) {
    const int weight = std::exchange(quad.weights[missing], 0), third = (weight + 1) / 3;
    quad.weights[missing ^ 1] += third;
    quad.weights[missing ^ 2] += third;
    quad.weights[missing ^ 3] += weight - 2 * third;
    quad.used = 0b1111;
}

} // namespace

/// Room for the quads of any sample: each tap may read two levels. A volume has one tap.
class TextureUnit::Quads { // NOLINT(*-member-init): clearing them would cost more than a sample does.
public:
    void add(const Quad& quad) { quads_[count_++] = quad; }
    std::span<const Quad> all() const { return {quads_.data(), count_}; }

private:
    std::array<Quad, std::size_t{2} * Taps::most> quads_;
    std::size_t count_ = 0;
};

TextureUnit::TextureUnit(const Sampler& sampler)
    : format_(sampler.levels.front().shape, sampler.settings.flags),
      selector_(sampler.settings, static_cast<int>(sampler.levels.size()),
                geometry_of(sampler) == Geometry::plane || geometry_of(sampler) == Geometry::cube),
      border_(format_.encode_border(sampler.settings.borderColor)), layout_(layout_of(sampler)),
      geometry_(geometry_of(sampler)),
      last_layer_(std::max(layout_.layers / (geometry_ == Geometry::cube ? 6 : 1), 1U) - 1),
      is_linear_memory_(sampler.is_linear_memory),
      is_linear_filter_(sampler.settings.filterMode == sys::tr_filter_mode_linear),
      is_filtered_(is_linear_filter_ || selector_.is_anisotropic() ||
                   (sampler.is_mipmapped && sampler.settings.mipmapFilterMode == sys::tr_filter_mode_linear)),
      is_seamless_(geometry_ == Geometry::cube && (sampler.settings.flags & sys::trsf_seamless_cubemap)) {
    const int precision = Axis::precision_for(std::max({layout_.width, layout_.height, layout_.depth}));
    const auto axis = [&](std::size_t size, std::size_t dimension) {
        sys::AddressMode mode = sampler.settings.addressMode[dimension];
        const bool is_cube = geometry_ == Geometry::cube;
        // Wrapping and mirroring need the flag, even where several levels make the coordinates normalised anyway.
        const bool may_repeat = is_cube || (sampler.settings.flags & sys::trsf_normalized_coordinates);
        if (is_seamless_ || (!may_repeat && mode != sys::tr_address_mode_border))
            mode = sys::tr_address_mode_clamp;
        return Axis(static_cast<int>(size), mode, is_cube || layout_.has_normalized_coordinates ? precision : 0);
    };
    for (const Texels& texels : sampler.levels) {
        const Shape& shape = texels.shape;
        levels_.push_back({texels.owner.lock(),
                           texels.data,
                           texels.pitch,
                           texels.pitch * shape.rows(),
                           {axis(shape.Width, 0), geometry_ == Geometry::line ? Axis() : axis(shape.rows(), 1),
                            geometry_ == Geometry::volume ? axis(shape.Depth, 2) : Axis()}});
    }
}

inline TextureUnit::Location TextureUnit::locate(const ptx::Sample& where) const {
    const auto layer = static_cast<int>(std::min(where.layer, last_layer_));
    if (geometry_ != Geometry::cube)
        return {where.at, where.offset, layer, 0};
    const FacePoint point = face_point(where.at);
    return {{point.u, point.v, 0}, {}, 6 * layer + point.face, point.face};
}

Footprint TextureUnit::footprint(const ptx::Sample& where) const {
    const auto size = [&](std::size_t axis) {
        return layout_.has_normalized_coordinates ? levels_.front().axes[axis].size() : 1;
    };
    if (geometry_ == Geometry::line || geometry_ == Geometry::plane)
        return {where.along_x, where.along_y, {size(0), size(1), 0}};

    // The hardware takes no gradients in three dimensions. Compiled code gives it the points at their ends instead.
    const auto end_of = [&](const ptx::Sample::Vector& gradient) {
        return ptx::Sample::Vector{where.at[0] + gradient[0], where.at[1] + gradient[1], where.at[2] + gradient[2]};
    };
    if (geometry_ == Geometry::cube) {
        const FaceStep x = face_step(where.at, end_of(where.along_x)), y = face_step(where.at, end_of(where.along_y));
        const int side = levels_.front().axes[0].size();
        return {x.step, y.step, {side, side, 0}, !x.leaves_face && !y.leaves_face};
    }
    const auto step = [&](const ptx::Sample::Vector& gradient) {
        const ptx::Sample::Vector end = end_of(gradient);
        ptx::Sample::Vector difference{};
        const auto or_zero = [](float x) { return std::isnan(x) ? 0 : x; };
        for (std::size_t i = 0; i < difference.size(); ++i) {
            const bool overflows = std::abs(end[i]) > 0x1p100F;
            difference[i] = overflows ? HUGE_VALF : or_zero(end[i]) - or_zero(where.at[i]);
        }
        return difference;
    };
    return {step(where.along_x), step(where.along_y), {size(0), size(1), size(2)}};
}

inline TextureUnit::Position TextureUnit::position(const Level& level, const Location& location) const {
    const auto along = [&](std::size_t i) {
        return level.axes[i].position(location.at[i]) + std::int64_t{512} * location.offset[i];
    };
    return {along(0), along(1), geometry_ == Geometry::volume ? along(2) : 0};
}

inline const std::byte* TextureUnit::texel(const Level& level, int x, int y, int slice) const {
    if (x == Axis::border || y == Axis::border || slice == Axis::border)
        return border_.data();
    return level.data + static_cast<std::size_t>(slice) * level.slice_pitch +
           static_cast<std::size_t>(y) * level.row_pitch + static_cast<std::size_t>(x) * format_.bytes();
}

inline const std::byte* TextureUnit::nearest(const Level& level, const Location& location,
                                             const Position& position) const {
    return texel(level, level.axes[0].nearest(position[0]), level.axes[1].nearest(position[1]),
                 geometry_ == Geometry::volume ? level.axes[2].nearest(position[2]) : location.slice);
}

inline Quad TextureUnit::quad(const Level& level, TexelPair x, TexelPair y, int slice, int weight) const {
    Quad quad{{texel(level, x.first, y.first, slice), texel(level, x.second, y.first, slice),
               texel(level, x.first, y.second, slice), texel(level, x.second, y.second, slice)},
              {},
              0};
    quad.spread(weight, x.fraction, y.fraction);
    return quad;
}

Quad TextureUnit::seamless_quad(const Level& level, const Location& location, const Position& position,
                                int weight) const {
    const int size = level.axes[0].size(), first_face = location.slice - location.face;
    // An anisotropic filter's taps stop at the edge.
    const auto straddle = [&](std::int64_t at) {
        return Axis::straddle(std::clamp<std::int64_t>(at, 0, 512LL * size));
    };
    const TexelPair x = straddle(position[0]), y = straddle(position[1]);
    const auto is_outside = [&](int index) { return index < 0 || index >= size; };
    Quad quad{};
    quad.spread(weight, x.fraction, y.fraction);
    for (std::size_t i = 0; i < 4; ++i) {
        FaceTexel at{location.face, i & 1 ? x.second : x.first, i & 2 ? y.second : y.first};
        if (is_outside(at.x) && is_outside(at.y)) {
            share_among_others(quad, i);
            at = {at.face, level.axes[0].resolve(at.x), level.axes[1].resolve(at.y)};
        } else if (is_outside(at.x) || is_outside(at.y)) {
            at = across_edge(at, size);
        }
        quad.texels[i] = texel(level, at.x, at.y, first_face + at.face);
    }
    return quad;
}

inline void TextureUnit::add_quads(Quads& quads, const Level& level, const Location& location, const Position& position,
                                   int weight) const {
    if (!is_linear_filter_)
        return quads.add(single_texel(nearest(level, location, position), weight));
    if (is_seamless_)
        return quads.add(seamless_quad(level, location, position, weight));
    const TexelPair x = level.axes[0].around(position[0]), y = level.axes[1].around(position[1]);
    if (geometry_ != Geometry::volume)
        return quads.add(quad(level, x, y, location.slice, weight));
    const TexelPair z = level.axes[2].around(position[2]);
    const int first = share_of(weight, full_weight - z.fraction);
    quads.add(quad(level, x, y, z.first, first));
    if (z.fraction != 0)
        quads.add(quad(level, x, y, z.second, weight - first));
}

/// A read by integer coordinates has no filter and no address modes. Outside the texture it gives zeros, but the
/// instruction that names a level clamps instead. Linear memory ignores the level, the offset, and any but a huge
/// layer.
Channels TextureUnit::fetch(const ptx::Sample& where) const {
    const std::size_t level_index = is_linear_memory_ ? 0 : where.level_index.value_or(0);
    if (level_index >= levels_.size())
        return {};
    const Level& level = levels_[level_index];
    bool is_outside = false;
    const auto inside = [&](std::int64_t index, std::int64_t count) {
        is_outside |= index < 0 || index >= count;
        return static_cast<int>(std::clamp<std::int64_t>(index, 0, count - 1));
    };
    const auto along = [&](std::size_t i) {
        return inside(std::int64_t{where.index[i]} + (is_linear_memory_ ? 0 : where.offset[i]), level.axes[i].size());
    };
    const int layer = inside(is_linear_memory_ && where.layer < 0xFFFF ? 0 : where.layer, last_layer_ + 1);
    const std::byte* found = texel(level, along(0), along(1), along(2) + layer);
    return is_outside && !where.level_index ? Channels{} : format_.read(found);
}

Channels TextureUnit::gather(const Level& level, const Location& location, std::size_t channel) const {
    const Position at = position(level, location);
    const Quad corners = is_seamless_ ? seamless_quad(level, location, at, full_weight)
                                      : quad(level, level.axes[0].around(at[0]), level.axes[1].around(at[1]),
                                             location.slice, full_weight);
    const TexelPair x = Axis::straddle(at[0]), y = Axis::straddle(at[1]);
    const auto is_outside = [&](TexelPair pair, bool is_second) {
        return is_second ? pair.second >= level.axes[0].size() : pair.first < 0;
    };
    const auto corner = [&](std::size_t i) {
        Quad alone{corners.texels, {}, 1U << i};
        alone.weights[i] = full_weight;
        if (is_seamless_ && is_outside(x, i & 1) && is_outside(y, i & 2))
            share_among_others(alone, i);
        return filter(format_, {&alone, 1}, 8)[channel];
    };
    return {corner(2), corner(3), corner(1), corner(0)};
}

Channels TextureUnit::sample(const ptx::Sample& where) const {
    if (where.geometry != geometry_ || (is_linear_memory_ && !where.is_indexed))
        return {};
    if (where.is_indexed)
        return fetch(where);
    const Location location = locate(where);
    if (where.gather >= 0)
        return gather(levels_.front(), location, static_cast<std::size_t>(where.gather));

    const auto [chosen, taps] =
        where.has_gradients ? selector_.choose(footprint(where)) : selector_.choose(where.level);
    const Level* const level = &levels_[static_cast<std::size_t>(chosen / full_weight)];
    const int fraction = chosen % full_weight;
    if (!is_filtered_)
        return format_.read(nearest(*level, location, position(*level, location)));

    Quads quads;
    for (int i = 0; i <= (fraction != 0); ++i) {
        const Position middle = position(level[i], location);
        const int weight = i == 0 ? full_weight - fraction : fraction;
        if (taps.count() == 1) {
            add_quads(quads, level[i], location, middle, weight);
            continue;
        }
        const double texel_scale = std::exp2(static_cast<double>(fraction) / full_weight - i);
        for (int tap = 0; tap < taps.count(); ++tap) {
            const std::array<int, 2> offset = taps.offset(tap, texel_scale);
            add_quads(quads, level[i], location, {middle[0] + offset[0], middle[1] + offset[1], middle[2]},
                      taps.weight(tap, weight));
        }
    }
    return filter(format_, quads.all(), taps.weight_bits());
}

} // namespace latecu::emulator
