// The arithmetic of a texture filter, with a GPU's weights and rounding.
//
// A GPU mixes four texels at a time: a quad. A bilinear sample is one quad. A second slice or a second mip level adds
// another, and so does each tap of an anisotropic filter. Weights are whole numbers, and those of a sample add up to a
// power of two.
#pragma once

#include "emulator/driver/texture/texel_format.hpp"

#include <span>

namespace latecu::emulator {

/// A weight of 1, and so also the number of steps between two texels or two levels.
inline constexpr int full_weight = 256;

/// The part of a weight that `fraction` (of 256) stands for, rounded to the nearest.
constexpr int share_of(int weight, int fraction) {
    return (weight * fraction + full_weight / 2) / full_weight;
}

/// Its corners are in the order (x0, y0), (x1, y0), (x0, y1), (x1, y1).
struct Quad {
    /// Divides a weight between the corners: first along x, then along y, rounding each time.
    void spread(int weight, int x_fraction, int y_fraction) {
        const int right = share_of(weight, x_fraction), left = weight - right;
        const int first = share_of(left, full_weight - y_fraction), last = share_of(right, y_fraction);
        weights = {first, right - last, left - first, last};
        used = (x_fraction != 0 ? 0b1111U : 0b0101U) & (y_fraction != 0 ? 0b1111U : 0b0011U);
    }

    std::array<const std::byte*, 4> texels;
    std::array<int, 4> weights;
    /// A bit for each corner whose weight was not 0 before rounding. A NaN or an infinity there spoils the result.
    unsigned used;
};

/// A quad that is all one texel.
inline Quad single_texel(const std::byte* texel, int weight) {
    return {{texel, texel, texel, texel}, {weight, 0, 0, 0}, 1};
}

/// The weighted mean of the quads' texels. The weights add up to 2 to the power of `weight_bits`, which is 8 or more.
Channels filter(const TexelFormat& format, std::span<const Quad> quads, int weight_bits);

} // namespace latecu::emulator
