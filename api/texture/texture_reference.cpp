// Texture and surface references, which older PTX uses in place of objects.
#include <latecu/texture_reference.hpp>

#include "api/core/deferring_mutex.hpp"
#include "api/core/owned.hpp"
#include "api/kernel/lookup.hpp"
#include "api/texture/texture.hpp"

namespace latecu {

using namespace detail;

namespace {

/// Keeps alive a reference's module or context, and what it was last bound to.
template <class Handle>
class ReferenceResource : public Resource {
public:
    explicit ReferenceResource(const Anchor& parent, Handle reference = nullptr) noexcept
        : Resource(parent), handle(reference) {}

    /// Runs `point_at_source` and keeps the source. Binding takes many calls, which two threads must not
    /// interleave.
    template <class Action>
    void rebind(const Anchor& source, Action point_at_source) {
        if (source.context != context())
            refuse("bind", "the reference and the memory belong to different contexts", sys::error_invalid_handle);
        Retained<> kept = Retained<>::retain(source.resource);
        const std::scoped_lock lock(mutex_);
        point_at_source();
        std::swap(source_, kept);
    }

    /// What keeps the bound memory alive, as far as latecu knows.
    Anchor source() {
        const std::scoped_lock lock(mutex_);
        return {context(), source_ ? source_.get() : context_resource()};
    }

    void disown() noexcept override { keep_parent_until_exit(); }

    Handle handle;

private:
    DeferringMutex mutex_;
    Retained<> source_;
};

class CreatedReference final : public ReferenceResource<sys::Texref> {
public:
    using ReferenceResource::ReferenceResource;

    void disown() noexcept override { handle = nullptr; }

private:
    void destroy() noexcept override {
        if (handle != nullptr)
            call_or_report<&Driver::TexRefDestroy>(handle);
    }
};

template <class Reference>
auto& resource_of(const Reference& reference) {
    return static_cast<ReferenceResource<decltype(reference.native())>&>(*Access::anchor(reference).resource);
}

template <auto entry, class Reference>
void look_up(Reference& reference, ModuleRef loaded, const std::string& name) {
    const ContextGuard guard(loaded);
    auto binding = make_resource<ReferenceResource<decltype(reference.native())>>(Access::anchor(loaded));
    check_lookup(try_call<entry>(&binding->handle, loaded.native(), name.c_str()), name_of<entry>(),
                 Access::noun<Reference>, name);
    adopt(reference, std::move(binding));
}

template <class Reference, class Handle>
Reference borrow_reference(ContextRef context, Handle handle) {
    require_usable(context);
    if (handle == nullptr)
        refuse("from_native", text("the {} is null", Access::noun<Reference>), sys::error_invalid_handle);
    Reference reference;
    adopt(reference, make_resource<ReferenceResource<Handle>>(Access::anchor(context), handle));
    return reference;
}

/// Asks for what is bound. The driver says "invalid value" when that is something else.
template <class Output, auto entry, class Reference>
Output ask_if_bound(const Reference& reference) {
    const ContextGuard guard(reference);
    Output output{};
    const sys::Result result = try_call<entry>(&output, reference.native());
    if (result == sys::error_invalid_value)
        return {};
    check(result, name_of<entry>());
    return output;
}

template <auto entry, class Reference>
ArrayView<void> bound_array(const Reference& reference) {
    const sys::Array array = ask_if_bound<sys::Array, entry>(reference);
    return array != nullptr ? ArrayView<void>(borrow_array(resource_of(reference).source(), array, 0))
                            : ArrayView<void>();
}

void set_sampling(sys::Texref reference, sys::TextureDesc sampling) {
    for (int dimension = 0; dimension < 3; ++dimension)
        call<&Driver::TexRefSetAddressMode>(reference, dimension, sampling.addressMode[dimension]);
    call<&Driver::TexRefSetFilterMode>(reference, sampling.filterMode);
    call<&Driver::TexRefSetFlags>(reference, sampling.flags);
    call<&Driver::TexRefSetBorderColor>(reference, sampling.borderColor);
    call<&Driver::TexRefSetMipmapFilterMode>(reference, sampling.mipmapFilterMode);
    call<&Driver::TexRefSetMipmapLevelBias>(reference, sampling.mipmapLevelBias);
    call<&Driver::TexRefSetMipmapLevelClamp>(reference, sampling.minMipmapLevelClamp, sampling.maxMipmapLevelClamp);
    call<&Driver::TexRefSetMaxAnisotropy>(reference, sampling.maxAnisotropy);
}

void set_source(sys::Texref reference, const TextureSource& source) {
    constexpr unsigned own_format = sys::trsa_override_format;
    const auto& what = source.native().res;
    const TexelFormat format = source.format();
    switch (source.native().resType) {
    case sys::resource_type_array:
        return call<&Driver::TexRefSetArray>(reference, what.array.hArray, own_format);
    case sys::resource_type_mipmapped_array:
        return call<&Driver::TexRefSetMipmappedArray>(reference, what.mipmap.hMipmappedArray, own_format);
    case sys::resource_type_linear:
        call<&Driver::TexRefSetFormat>(reference, format.channel, static_cast<int>(format.channels));
        // The source is aligned, so the offset that kernels would have to add is zero.
        ask<std::size_t, &Driver::TexRefSetAddress_v2>(reference, what.linear.devPtr, what.linear.sizeInBytes);
        return;
    default:
        const sys::ArrayDescriptor plane{what.pitch2D.width, what.pitch2D.height, format.channel, format.channels};
        return call<&Driver::TexRefSetAddress2D_v3>(reference, &plane, what.pitch2D.devPtr, what.pitch2D.pitchInBytes);
    }
}

} // namespace

TextureReference::TextureReference(ModuleRef loaded, const std::string& name) {
    look_up<&Driver::ModuleGetTexRef>(*this, loaded, name);
}

TextureReference TextureReference::create(ContextRef context) {
    const ContextGuard guard(context);
    auto created = make_resource<CreatedReference>(Access::anchor(context));
    created->handle = ask<sys::Texref, &Driver::TexRefCreate>();
    TextureReference reference;
    adopt(reference, std::move(created));
    return reference;
}

TextureReference TextureReference::from_native(ContextRef context, sys::Texref reference) {
    return borrow_reference<TextureReference>(context, reference);
}

void TextureReferenceBase::bind(const TextureSource& source, const TextureOptions& options) const {
    const sys::TextureDesc sampling = describe_sampling(options, source, "bind");
    const ContextGuard guard(*this);
    resource_of(*this).rebind(Access::anchor(source), [&] {
        // The source comes last, so that after a failure the one that is still kept is still the one bound.
        set_sampling(native_, sampling);
        set_source(native_, source);
    });
}

ArrayView<const void> TextureReferenceBase::array() const {
    return bound_array<&Driver::TexRefGetArray>(*this);
}

sys::MipmappedArray TextureReferenceBase::native_mipmapped_array() const {
    return ask_if_bound<sys::MipmappedArray, &Driver::TexRefGetMipmappedArray>(*this);
}

const void* TextureReferenceBase::address() const {
    return as_pointer(ask_if_bound<sys::Deviceptr, &Driver::TexRefGetAddress_v2>(*this));
}

TexelFormat TextureReferenceBase::format() const {
    const ContextGuard guard(*this);
    sys::ArrayFormat channel{};
    int channels = 0;
    call<&Driver::TexRefGetFormat>(&channel, &channels, native_);
    return {channel, static_cast<unsigned>(channels)};
}

unsigned TextureReferenceBase::flags() const {
    const ContextGuard guard(*this);
    return ask<unsigned, &Driver::TexRefGetFlags>(native_);
}

TextureOptions TextureReferenceBase::options() const {
    const ContextGuard guard(*this);
    sys::TextureDesc sampling{.filterMode = ask<sys::FilterMode, &Driver::TexRefGetFilterMode>(native_),
                              .flags = flags(),
                              .maxAnisotropy =
                                  static_cast<unsigned>(ask<int, &Driver::TexRefGetMaxAnisotropy>(native_)),
                              .mipmapFilterMode = ask<sys::FilterMode, &Driver::TexRefGetMipmapFilterMode>(native_),
                              .mipmapLevelBias = ask<float, &Driver::TexRefGetMipmapLevelBias>(native_)};
    for (int dimension = 0; dimension < 3; ++dimension)
        sampling.addressMode[dimension] = ask<sys::AddressMode, &Driver::TexRefGetAddressMode>(native_, dimension);
    call<&Driver::TexRefGetMipmapLevelClamp>(&sampling.minMipmapLevelClamp, &sampling.maxMipmapLevelClamp, native_);
    call<&Driver::TexRefGetBorderColor>(sampling.borderColor, native_);
    return options_of(sampling, format());
}

SurfaceReference::SurfaceReference(ModuleRef loaded, const std::string& name) {
    look_up<&Driver::ModuleGetSurfRef>(*this, loaded, name);
}

SurfaceReference SurfaceReference::from_native(ContextRef context, sys::Surfref reference) {
    return borrow_reference<SurfaceReference>(context, reference);
}

void SurfaceReferenceBase::bind(const ArrayView<void>& array) const {
    require_surface(array, "bind");
    const ContextGuard guard(*this);
    resource_of(*this).rebind(Access::anchor(array),
                              [&] { call<&Driver::SurfRefSetArray>(native_, array.native(), 0U); });
}

ArrayView<void> SurfaceReferenceBase::array() const {
    return bound_array<&Driver::SurfRefGetArray>(*this);
}

} // namespace latecu
