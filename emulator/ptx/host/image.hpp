// Textures and surfaces, as the instructions that use them see them. The host implements them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace latecu::ptx {

/// The operands of one read of a texture.
struct Sample {
    /// What the instruction takes the texture for. A GPU reads a 1D array as a plane with one row, so `line` is only
    /// for linear memory and for layered 1D arrays.
    enum class Geometry : std::uint8_t { line, plane, volume, cube };
    using Vector = std::array<float, 3>;

    Geometry geometry = Geometry::plane;
    bool is_indexed = false;    ///< Whether `index` and `level_index` stand in for `at` and `level`.
    bool has_gradients = false; ///< Whether the level follows from `along_x` and `along_y`.
    std::int8_t gather = -1; ///< From 0 to 3: that channel of each of the four texels that a linear filter would mix.
    Vector at{};             ///< A direction for a cubemap.
    std::array<std::int32_t, 3> index{};
    std::uint32_t layer = 0;
    /// The level of detail. The default is what compilers pass when there is none: too low for any bias to count.
    float level = -32;
    std::optional<std::uint32_t> level_index;
    Vector along_x{}, along_y{};
    std::array<std::int32_t, 3> offset{}; ///< In texels.
};

/// A texture or a surface.
class Image {
public:
    struct Layout {
        std::uint32_t width = 0, height = 0, depth = 0; ///< In elements. 0 for a dimension that it lacks.
        std::uint32_t layers = 0;                       ///< Six for each cube. 0 if it has none.
        std::uint32_t levels = 1, element_bytes = 0;
        bool has_normalized_coordinates = false;
        std::byte* data = nullptr; ///< A surface's bytes: rows `pitch` apart, then slices or layers with no gap.
        std::size_t pitch = 0;
    };

    virtual Layout layout() const = 0;
    /// Four 32-bit channels: integers or floats, as the texture gives them.
    virtual std::array<std::uint32_t, 4> sample(const Sample& sample) const = 0;

protected:
    ~Image() = default;
};

} // namespace latecu::ptx
