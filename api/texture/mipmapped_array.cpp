// Mipmapped arrays: allocating or borrowing one, and its levels.
#include <latecu/mipmapped_array.hpp>

#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"
#include "api/texture/array.hpp"

#include <algorithm>
#include <bit>

namespace latecu {

std::size_t full_level_count(Extent extent, ArrayShape shape) noexcept {
    const bool depth_shrinks = shape == ArrayShape::automatic || shape == ArrayShape::plain_3d;
    return std::bit_width(std::max({extent.width, extent.height, depth_shrinks ? extent.depth : 1}));
}

namespace detail {
namespace {

ArrayPart ask_for_level(const Anchor& anchor, sys::MipmappedArray handle, std::size_t level, std::size_t element_size) {
    const ContextGuard guard(context_of(anchor));
    return borrow_array(anchor, ask<sys::Array, &Driver::MipmappedArrayGetLevel>(handle, static_cast<unsigned>(level)),
                        element_size);
}

} // namespace

void check_level_count(const ArrayDescriptor& descriptor, std::size_t level_count, const char* operation) {
    // The driver would quietly make as many as it saw fit.
    const std::size_t most = full_level_count(descriptor.extent, descriptor.options.shape);
    if (level_count == 0 || level_count > most)
        refuse(operation, text("an array of {} texels has from 1 to {} levels, not {}", extent_text(descriptor.extent),
                               most, level_count));
}

Mipmap allocate_mipmap(ContextRef context, const ArrayDescriptor& descriptor, std::size_t level_count,
                       std::size_t element_size) {
    const ArrayDescriptor resolved = resolve_descriptor(descriptor, element_size, "MipmappedArray");
    if (resolved.extent.width == 0 || resolved.extent.height == 0 || resolved.extent.depth == 0)
        refuse("MipmappedArray", "the first level needs at least one texel");
    check_level_count(resolved, level_count, "MipmappedArray");

    const ContextGuard guard(context);
    auto array = make_resource<Owned<&Driver::MipmappedArrayDestroy>>(Access::anchor(context));
    const sys::Array3dDescriptor native = to_native(resolved);
    const sys::Result result = try_allocate<&Driver::MipmappedArrayCreate>(context, &array->handle, &native,
                                                                           static_cast<unsigned>(level_count));
    if (result != sys::success)
        fail_array(result, name_of<&Driver::MipmappedArrayCreate>(), resolved, context.device());
    return {array->handle, std::move(array).into_anchor(), resolved, level_count};
}

Mipmap borrow_mipmap(const Anchor& anchor, sys::MipmappedArray handle, std::size_t level_count,
                     std::size_t element_size) {
    if (handle == nullptr)
        refuse("from_native", "the mipmapped array is null", sys::error_invalid_handle);
    const ArrayDescriptor descriptor = ask_for_level(anchor, handle, 0, element_size).whole;
    check_level_count(descriptor, level_count, "MipmappedArrayRef");
    ask_for_level(anchor, handle, level_count - 1, element_size);
    return {handle, anchor, descriptor, level_count};
}

ArrayPart level_of(const Mipmap& mipmap, std::size_t level) {
    if (mipmap.handle == nullptr)
        refuse_empty("mipmapped array");
    if (level >= mipmap.level_count)
        refuse("level", text("there is no level {} in an array of {} levels", level, mipmap.level_count));
    return ask_for_level(mipmap.anchor, mipmap.handle, level, 0);
}

} // namespace detail
} // namespace latecu
