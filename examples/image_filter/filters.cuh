// What the kernels and the program share. Both compilers read this file.
#pragma once

#include <latecu/expose.hpp>

#include <array>
#include <cstdint>

namespace img {

using Pixel = std::array<std::uint8_t, 4>;

/// A block blurs a square of this many pixels a side.
constexpr int tile = 16;

/// The blur reaches this far around each pixel.
constexpr int radius = 3;

struct Size {
    int width;
    int height;

    /// Where a pixel is. Past the edge, the edge repeats.
    LATECU_HOST_DEVICE int index(int x, int y) const {
        return (y < 0 ? 0 : y < height ? y : height - 1) * width + (x < 0 ? 0 : x < width ? x : width - 1);
    }
};

/// How much a neighbour counts along each axis, by its distance.
LATECU_CONSTANT unsigned weights[radius + 1];

template <int Radius>
LATECU_KERNEL void blur(const Pixel* in, Pixel* out, Size size);

LATECU_EXPOSE(weights, blur<radius>);

} // namespace img
