// A GPU's texture unit, in software. Its rules were fitted to samples from an H200, and tests/emulator/driver/sampling
// holds it to the GPU's answers. A sample goes through level_of_detail.hpp, addressing.hpp and filter.hpp in turn.
#pragma once

#include "emulator/driver/texture/addressing.hpp"
#include "emulator/driver/texture/level_of_detail.hpp"
#include "emulator/driver/texture/textures.hpp"

namespace latecu::emulator {

/// A texture or surface, made ready for a running kernel. It keeps the texels alive, and is used without the lock.
class TextureUnit final : public ptx::Image {
public:
    /// The sampler has to be usable.
    explicit TextureUnit(const Sampler& sampler);

    Layout layout() const override { return layout_; }
    Channels sample(const ptx::Sample& where) const override;

    /// What an instruction has to take the texture for. Any other reads zeros.
    ptx::Sample::Geometry geometry() const { return geometry_; }

private:
    struct Level {
        std::shared_ptr<ContextObject> owner;
        const std::byte* data;
        std::size_t row_pitch, slice_pitch;
        std::array<Axis, 3> axes;
    };

    /// Where a sample is, once its layer and its face of a cube are known.
    struct Location {
        ptx::Sample::Vector at;
        std::array<std::int32_t, 3> offset;
        int slice, face;
    };

    using Position = std::array<std::int64_t, 3>;
    class Quads;

    Location locate(const ptx::Sample& where) const;
    Footprint footprint(const ptx::Sample& where) const;
    Position position(const Level& level, const Location& location) const;
    const std::byte* texel(const Level& level, int x, int y, int slice) const;
    const std::byte* nearest(const Level& level, const Location& location, const Position& position) const;
    Quad quad(const Level& level, TexelPair x, TexelPair y, int slice, int weight) const;
    Quad seamless_quad(const Level& level, const Location& location, const Position& position, int weight) const;
    void add_quads(Quads& quads, const Level& level, const Location& location, const Position& position,
                   int weight) const;
    Channels fetch(const ptx::Sample& where) const;
    Channels gather(const Level& level, const Location& location, std::size_t channel) const;

    TexelFormat format_;
    LevelSelector selector_;
    std::array<std::byte, 16> border_;
    std::vector<Level> levels_;
    Layout layout_;
    ptx::Sample::Geometry geometry_;
    std::uint32_t last_layer_;
    bool is_linear_memory_, is_linear_filter_, is_filtered_, is_seamless_;
};

} // namespace latecu::emulator
