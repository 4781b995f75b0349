// The textures and surfaces through which kernels see arrays and memory.
#pragma once

#include "emulator/driver/texture/arrays.hpp"

namespace latecu::emulator {

struct Model;

/// Elements that a texture or surface is bound to: an array, or linear memory.
struct Texels {
    std::weak_ptr<ContextObject> owner; ///< A texture does not keep what it is bound to.
    std::byte* data = nullptr;
    Shape shape{};
    std::size_t pitch = 0;
};

/// All that decides what a texture gives. A `TextureUnit` does the sampling.
struct Sampler {
    /// Whether it is bound, and to something that has not been freed.
    bool is_usable() const;

    sys::TextureDesc settings{};
    std::vector<Texels> levels;    ///< Empty if it is bound to nothing.
    bool is_linear_memory = false; ///< If so it is read by index, and has neither filters nor address modes.
    bool is_mipmapped = false;     ///< Even with a single level.
};

Sampler make_sampler(const sys::ResourceDesc& resource, const sys::TextureDesc& settings, const Device& gpu);
void apply_view(Sampler& sampler, const sys::ResourceViewDesc& view);
Sampler make_surface(const sys::ResourceDesc& resource, const Device& gpu);

/// These refuse a value that means nothing, or that is not modelled.
sys::AddressMode checked(sys::AddressMode mode);
sys::FilterMode checked(sys::FilterMode mode);
unsigned checked_texture_flags(unsigned flags);

/// A texture or surface: an object, or a reference. A surface has no use for the sampler's settings.
struct Binding : ContextObject {
    sys::ResourceDesc resource{};
    Sampler sampler;
};

struct TextureObject : Binding {
    using Handle = sys::TexObject;

    std::optional<sys::ResourceViewDesc> view;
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

/// The binding behind a handle that a kernel holds, or null. As on a GPU, destroying an object does not wait, and work
/// that was queued by then may go on using it.
std::shared_ptr<const Binding> find_binding_in_use(Id which);

/// The part of `model_textures` that is about references.
void model_texture_references(Model& cu);

} // namespace latecu::emulator
