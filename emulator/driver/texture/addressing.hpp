// From coordinates to texels: a GPU's fixed-point positions, its address modes, and the faces of a cubemap.
#pragma once

#include "emulator/driver/texture/filter.hpp"
#include "emulator/ptx/host/image.hpp"

#include <algorithm>
#include <cmath>

namespace latecu::emulator {

/// The two texels that a filter mixes along one axis, and the weight (of 256) of the second.
struct TexelPair {
    int first = 0, second = 0, fraction = 0;
};

/// One dimension of one mip level.
class Axis {
public:
    /// The index that stands for the border colour.
    static constexpr int border = -1;

    Axis() = default;
    /// `precision` is 0 unless the coordinates are normalised.
    Axis(int size, sys::AddressMode mode, int precision)
        : size_(size), mode_(mode), scale_(precision != 0 ? size : 1), fraction_bits_(std::max(precision, 9)),
          limit_(precision != 0 && !repeats() ? 64 : 0x1p24F) {}

    /// How many bits of a normalised coordinate's fraction count, in a texture whose longest side is this.
    static int precision_for(std::uint32_t side) { return side <= 1 << 13 ? 21 : side <= 1 << 16 ? 22 : 23; }

    int size() const { return size_; }

    /// Where a coordinate lies, in 512ths of a texel. A normalised one is cut to fixed point before it is scaled, which
    /// is why `i / width` usually lies in the texel before `i`. NaNs and subnormal numbers count as 0.
    std::int64_t position(float coordinate) const {
        const float finite =
            std::abs(coordinate) >= std::numeric_limits<float>::min() ? std::clamp(coordinate, -limit_, limit_) : 0;
        const double scaled = double{finite} * (1 << fraction_bits_);
        auto fixed = static_cast<std::int64_t>(scaled);
        fixed -= static_cast<double>(fixed) > scaled;
        if (repeats())
            fixed &= (2 << fraction_bits_) - 1;
        return fixed * scale_ >> (fraction_bits_ - 9);
    }

    /// The texel at a position.
    int nearest(std::int64_t position) const { return resolve(static_cast<int>(position >> 9)); }

    /// The texels whose centres a position lies between. They may be outside.
    static TexelPair straddle(std::int64_t position) {
        const std::int64_t steps = ((position + 1) >> 1) - full_weight / 2;
        const auto first = static_cast<int>(steps >> 8);
        return {first, first + 1, static_cast<int>(steps & (full_weight - 1))};
    }

    /// The same, after the address mode.
    TexelPair around(std::int64_t position) const {
        const TexelPair pair = straddle(position);
        const int first = resolve(pair.first), second = resolve(pair.second);
        return {first, second, first == second && mode_ == sys::tr_address_mode_clamp ? 0 : pair.fraction};
    }

    /// Applies the address mode to an index.
    int resolve(int index) const {
        if (index >= 0 && index < size_)
            return index;
        if (!repeats())
            return mode_ == sys::tr_address_mode_border ? border : std::clamp(index, 0, size_ - 1);
        const int period = mode_ == sys::tr_address_mode_wrap ? size_ : 2 * size_;
        const int folded = (index % period + period) % period;
        return folded < size_ ? folded : period - 1 - folded;
    }

private:
    bool repeats() const { return mode_ == sys::tr_address_mode_wrap || mode_ == sys::tr_address_mode_mirror; }

    int size_ = 1;
    sys::AddressMode mode_ = sys::tr_address_mode_clamp;
    int scale_ = 1, fraction_bits_ = 9;
    float limit_ = 0; ///< Coordinates beyond it give the same texels as it does.
};

/// A point on a face of a cube, with coordinates from 0 to 1.
struct FacePoint {
    int face;
    float u, v;
};
FacePoint face_point(const ptx::Sample::Vector& direction);

/// The way from one direction to another, in the coordinates of the first one's face. A way that leaves the face is
/// measured as if the cube were unfolded.
struct FaceStep {
    ptx::Sample::Vector step;
    bool leaves_face;
};
FaceStep face_step(const ptx::Sample::Vector& from, const ptx::Sample::Vector& to);

struct FaceTexel {
    int face, x, y;
};
/// For a texel that lies just over one edge of its face: the texel that is there, on the neighbouring face.
FaceTexel across_edge(FaceTexel texel, int size);

} // namespace latecu::emulator
