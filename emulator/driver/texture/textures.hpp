// The textures and surfaces through which kernels see arrays and memory.
#pragma once

#include "emulator/driver/texture/arrays.hpp"

#include <array>

namespace latecu::emulator {

/// Elements that a texture or surface is bound to: an array, or linear memory.
struct Texels {
    std::shared_ptr<ContextObject> owner;
    std::byte* data = nullptr;
    Shape shape{};
    std::size_t pitch = 0;
};

/// All that decides what a texture gives.
struct Sampler {
    /// For a kernel that is about to use it: faults if it is bound to nothing, or to what has gone.
    void require_usable() const;
    /// Whether it gives integers and not floats. It has to be bound.
    bool gives_integers() const;

    sys::TextureDesc settings{};
    std::vector<Texels> levels; ///< Empty if it is bound to nothing.
    bool is_indexed = false;    ///< Linear memory, which has neither filters nor address modes.
};

/// Samples as a texture unit would, into four 32-bit channels. It needs no lock, and the sampler has to be usable.
std::array<std::uint32_t, 4> sample(const Sampler& sampler, const ptx::Sample& where);

/// A texture or surface: an object, or a reference. A surface has no use for the sampler's settings.
struct Binding : ContextObject {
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

} // namespace latecu::emulator
