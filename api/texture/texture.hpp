// What texture and surface objects share with texture and surface references.
#pragma once

#include <latecu/texture.hpp>

namespace latecu::detail {

/// The options in the driver's terms. Throws for those that do not suit the source.
sys::TextureDesc describe_sampling(const TextureOptions& options, const TextureSource& source, const char* operation);

/// The reverse, for a texture of this format.
TextureOptions options_of(const sys::TextureDesc& sampling, TexelFormat format) noexcept;

/// Throws unless kernels can write to the array.
void require_surface(const ArrayView<void>& array, const char* operation);

} // namespace latecu::detail
