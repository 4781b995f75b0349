// Surface objects, through which kernels write to an array.
#include <latecu/surface.hpp>

#include "api/core/owned.hpp"
#include "api/texture/array.hpp"
#include "api/texture/texture.hpp"

namespace latecu {

using namespace detail;

void detail::require_surface(const ArrayView<void>& array, const char* operation) {
    require_whole(array, operation);
    if (!array.descriptor().options.surface)
        refuse(operation, "the array must be made, or its image registered, with {.surface = true}");
}

Surface::Surface(const ArrayView<void>& array) {
    require_surface(array, "Surface");
    const sys::ResourceDesc source = TextureSource(array).native();
    adopt(*this, create<&Driver::SurfObjectCreate, &Driver::SurfObjectDestroy>(array, &source));
}

SurfaceRef SurfaceRef::from_native(ContextRef context, sys::SurfObject surface) {
    return borrow<SurfaceRef>(surface, context);
}

ArrayView<void> SurfaceBase::array() const {
    const ContextGuard guard(*this);
    const auto source = ask<sys::ResourceDesc, &Driver::SurfObjectGetResourceDesc>(native_);
    return ArrayView<void>(borrow_array(anchor_, source.res.array.hArray, 0));
}

} // namespace latecu
