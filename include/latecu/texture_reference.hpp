// Texture and surface references: the variables by which older modules name their images. CUDA 12's compiler no longer
// emits them, but drivers still load modules that have them. New code uses Texture and Surface.
#pragma once

#include <latecu/module.hpp>
#include <latecu/texture.hpp>

#include <string>

namespace latecu {

/// What a TextureReference can do. A binding is the module's, so it holds for every later launch, from any thread.
class TextureReferenceBase : public detail::ContextObject<sys::Texref> {
public:
    /// Replaces the binding and all of its options. The source is kept alive until the next bind(), or until this
    /// object dies.
    void bind(const TextureSource& source, const TextureOptions& options = {}) const;

    // The rest ask the driver.

    /// What is bound; each is empty or null if that is something else, or nothing.
    ArrayView<const void> array() const;
    sys::MipmappedArray native_mipmapped_array() const;
    const void* address() const;

    TexelFormat format() const;
    TextureOptions options() const;
    /// The driver's sys::trsf_ bits, which options() spells out.
    unsigned flags() const;

protected:
    LATECU_DETAIL_BASE(TextureReferenceBase, "texture reference");
};

class TextureReference : public detail::Owner<TextureReferenceBase> {
public:
    TextureReference() = default;

    /// Looks up a module's `.texref`, and keeps the module alive.
    TextureReference(ModuleRef loaded, const std::string& name);

    /// Makes a reference that belongs to no module.
    static TextureReference create(ContextRef context);

    /// Borrows someone else's. The result holds on to what it binds, and never destroys the reference.
    static TextureReference from_native(ContextRef context, sys::Texref reference);
};

/// What a SurfaceReference can do.
class SurfaceReferenceBase : public detail::ContextObject<sys::Surfref> {
public:
    /// Takes what a Surface does. The array is kept alive until the next bind(), or until this object dies.
    void bind(const ArrayView<void>& array) const;

    /// Asks the driver what is bound; empty if nothing is.
    ArrayView<void> array() const;

protected:
    LATECU_DETAIL_BASE(SurfaceReferenceBase, "surface reference");
};

class SurfaceReference : public detail::Owner<SurfaceReferenceBase> {
public:
    SurfaceReference() = default;

    /// Looks up a module's `.surfref`, and keeps the module alive.
    SurfaceReference(ModuleRef loaded, const std::string& name);

    /// Borrows someone else's. The result holds on to what it binds.
    static SurfaceReference from_native(ContextRef context, sys::Surfref reference);
};

} // namespace latecu
