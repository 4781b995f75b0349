// The fixture for tests that read textures and write surfaces. texture_test.cpp defines it.
#pragma once

#include "tests/api/suite.hpp"

#include <latecu/surface.hpp>
#include <latecu/texture.hpp>

namespace test {

/// Which texture instruction takes a sample.
enum class Geometry { by_index, line, plane, volume, layered_line, layered_plane, cube, layered_cube };

struct At {
    float x = 0, y = 0, z = 0;
    unsigned layer = 0;
    float level = 0;
};

struct Textures : Gpu {
    Textures();

    /// The four channels that a kernel reads.
    std::array<float, 4> sample(TextureRef texture, Geometry geometry, At at) const;

    /// The first channel of a 2D texture.
    float red(TextureRef texture, At at) const { return sample(texture, Geometry::plane, at)[0]; }

    /// Adds to one four-byte texel of a 2D surface, and waits.
    void add(SurfaceRef surface, int x, int y, int amount) const;

    /// kernels/textures.ptx
    Module kernels;
};

} // namespace test
