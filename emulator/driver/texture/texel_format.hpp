// What a texture's bytes mean: how a texel is read, and how a border colour is stored as one.
#pragma once

#include "emulator/driver/texture/arrays.hpp"

#include <array>
#include <cstring>

namespace latecu::emulator {

/// What a texture gives: four integers, or the bits of four floats. Channels that the texels lack are 0.
using Channels = std::array<std::uint32_t, 4>;

enum class ChannelType : std::uint8_t {
    uint8,
    uint16,
    uint32,
    sint8,
    sint16,
    sint32,
    unorm8,
    unorm16, ///< Integers that are read as floats from 0 to 1.
    snorm8,
    snorm16, ///< The same, from -1 to 1.
    srgb8,
    float16,
    float32
};

/// An sRGB byte as a linear number, to a GPU's 8 bits of precision.
float srgb_to_linear(std::uint8_t code);
/// The exponent of that number in the GPU's table, in which some numbers are not normalised.
int srgb_exponent(std::uint8_t code);

class TexelFormat {
public:
    /// `flags` are those of a texture's description.
    TexelFormat(const Shape& shape, unsigned flags);

    unsigned channels() const { return channels_; }
    unsigned bytes() const { return channels_ * channel_bytes_; }
    ChannelType type(unsigned channel) const { return types_[channel]; }

    /// A channel as it is stored, of type T.
    template <class T>
    static T load(const std::byte* texel, unsigned channel) {
        T value;
        std::memcpy(&value, texel + channel * sizeof value, sizeof value);
        return value;
    }

    /// Reads a texel with no filter.
    Channels read(const std::byte* texel) const;
    /// A border colour has no more range or precision than a texel, and is read and filtered as one.
    std::array<std::byte, 16> encode_border(const float (&colour)[4]) const;

private:
    std::array<ChannelType, 4> types_{};
    unsigned channels_, channel_bytes_;
};

} // namespace latecu::emulator
