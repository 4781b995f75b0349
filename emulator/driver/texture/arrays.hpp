// Arrays, and the textures and surfaces that kernels see them through.
#pragma once

#include "emulator/driver/memory/memory.hpp"

#include <algorithm>

namespace latecu::sim {

std::size_t channel_size(sys::ArrayFormat format);
std::size_t element_size(sys::ArrayFormat format, unsigned channels);

/// An array's shape, with the sizes that follow from it. Its elements are stored row after row with no padding.
struct Shape : sys::Array3dDescriptor {
    /// Whether the depth counts layers or faces, which are not filtered between and do not shrink with the level.
    bool is_stacked() const { return (Flags & (sys::array3d_layered | sys::array3d_cubemap)) != 0; }
    std::size_t row_bytes() const { return times(Width, element_size(Format, NumChannels)); }
    std::size_t rows() const { return std::max<std::size_t>(Height, 1); }
    std::size_t slices() const { return std::max<std::size_t>(Depth, 1); }
    std::size_t bytes() const { return times(times(row_bytes(), rows()), slices()); }
    Shape at_level(unsigned level) const;
    unsigned most_levels() const;
};

struct Array : Resident {
    using Handle = sys::Array;

    void retire() override { charge.clear(); }
    std::size_t bytes() const override { return charge.bytes(); }

    Shape shape{};
    std::shared_ptr<std::byte> storage;
    Charge charge;
};

struct MipmappedArray : Resident {
    using Handle = sys::MipmappedArray;

    void retire() override { charge.clear(); }
    std::size_t bytes() const override { return charge.bytes(); }

    std::vector<std::shared_ptr<Array>> levels;
    Charge charge;
};

/// Makes an array that is part of something else, and so is not the program's to destroy.
std::shared_ptr<Array> add_array(Resident& whole, const Shape& shape, std::shared_ptr<std::byte> storage);

/// Elements that a texture or surface is bound to: an array, or linear memory.
struct Texels {
    std::shared_ptr<Resident> owner;
    std::byte* data = nullptr;
    Shape shape{};
    std::size_t pitch = 0;
};

/// All that decides what a texture gives.
struct Sampler {
    /// Whether it gives integers and not floats. It has to be bound.
    bool gives_integers() const;

    sys::TextureDesc settings{};
    std::vector<Texels> levels; ///< Empty if it is bound to nothing.
    bool is_indexed = false;    ///< Linear memory, which has neither filters nor address modes.
};

/// Samples as a texture unit would, into four 32-bit channels.
void sample(const Sampler& sampler, const Coordinates& at, std::uint32_t* channels);
/// The address of an element of a surface.
std::byte* locate(const Sampler& surface, Xyz position, std::size_t element_size);

/// A texture or surface: an object, or a reference. A surface has no use for the sampler's settings.
struct Binding : Resident {
    sys::ResourceDesc resource{};
    Sampler sampler;
};

struct TextureObject : Binding {
    using Handle = sys::TexObject;
};

struct SurfaceObject : Binding {
    using Handle = sys::SurfObject;
};

struct TextureReference : Binding {
    using Handle = sys::Texref;

    sys::ArrayFormat format = sys::ad_format_float;
    unsigned channels = 1;
};

struct SurfaceReference : Binding {
    using Handle = sys::Surfref;
};

} // namespace latecu::sim
