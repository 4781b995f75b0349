// Importing another API's memory, such as Vulkan's, and mapping it as buffers and arrays.
#include <latecu/external_memory.hpp>

#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"
#include "api/memory/os_handle.hpp"
#include "api/texture/array.hpp"

namespace latecu {

using namespace detail;

namespace {

void require_inside(ExternalMemoryRef memory, std::size_t offset, std::size_t bytes, const char* operation) {
    if (offset > memory.size_bytes() || bytes > memory.size_bytes() - offset)
        refuse(operation, text("{} bytes at offset {} reach outside the {} that were imported", bytes, offset,
                               memory.size_bytes()));
}

} // namespace

ExternalMemory::ExternalMemory(ContextRef context, OsHandle handle, Count bytes, const ExternalMemoryOptions& options) {
    const ContextGuard guard(context);
    context.device().require(Feature::external_memory);
    if (!handle)
        refuse_empty("OsHandle");
    if (bytes == 0)
        refuse("ExternalMemory", "it needs the size of the whole allocation, which cannot be zero");

    size_bytes_ = bytes;
    const unsigned flags = options.dedicated ? sys::external_memory_dedicated : 0;
    auto memory = make_resource<Owned<&Driver::DestroyExternalMemory>>(Access::anchor(context));
    if (const sys::Result result = import_memory(memory->handle, std::move(handle), bytes, flags);
        result != sys::success)
        fail(result, name_of<&Driver::ImportExternalMemory>(),
             text("The handle must be an opaque one, for an allocation of {} bytes on the GPU whose deviceUUID is {}.",
                  size_bytes_, to_string(context.device().uuid())));
    adopt(*this, std::move(memory));
}

ExternalMemoryRef ExternalMemoryRef::from_native(ContextRef context, sys::ExternalMemory memory, Count bytes) {
    auto reference = borrow<ExternalMemoryRef>(memory, context);
    reference.size_bytes_ = bytes;
    return reference;
}

Region detail::map_external_buffer(ExternalMemoryRef memory, std::size_t offset, const Layout& layout,
                                   std::size_t alignment) {
    const ContextGuard guard(memory);
    const sys::ExternalMemoryBufferDesc description{.offset = offset, .size = span_bytes(layout)};
    require_inside(memory, offset, span_bytes(layout), "ExternalBuffer");
    if (offset % alignment != 0)
        refuse("ExternalBuffer", text("offset {} is not a multiple of the elements' alignment, {}", offset, alignment));
    auto buffer = make_resource<PlainAllocation>(Access::anchor(memory));
    if (description.size != 0)
        buffer->handle = ask<sys::Deviceptr, &Driver::ExternalMemoryGetMappedBuffer>(memory.native(), &description);
    return into_region(std::move(buffer), MemoryKind::device, layout);
}

Mipmap detail::map_external_mipmap(ExternalMemoryRef memory, const ArrayDescriptor& descriptor, std::size_t level_count,
                                   const ExternalArrayOptions& options, std::size_t element_size) {
    constexpr const char* operation = "ExternalArray";
    const ContextGuard guard(memory);
    const ArrayDescriptor resolved = resolve_descriptor(descriptor, element_size, operation);
    const std::size_t least_bytes = span_bytes(make_layout(resolved.format.size(), resolved.extent));
    if (least_bytes == 0)
        refuse(operation, "an image has at least one texel");
    check_level_count(resolved, level_count, operation);
    require_inside(memory, options.offset, least_bytes, operation);

    sys::ExternalMemoryMipmappedArrayDesc description{
        .offset = options.offset, .arrayDesc = to_native(resolved), .numLevels = static_cast<unsigned>(level_count)};
    if (options.color_attachment)
        description.arrayDesc.Flags |= sys::array3d_color_attachment;
    auto array = make_resource<Owned<&Driver::MipmappedArrayDestroy>>(Access::anchor(memory));
    const sys::Result result =
        try_call<&Driver::ExternalMemoryGetMappedMipmappedArray>(&array->handle, memory.native(), &description);
    if (result != sys::success)
        fail(result, name_of<&Driver::ExternalMemoryGetMappedMipmappedArray>(),
             "The format, extent, levels and offset must be those of the image, and its tiling optimal.");
    return {array->handle, std::move(array).into_anchor(), resolved, level_count};
}

ArrayPart detail::map_external_array(ExternalMemoryRef memory, const ArrayDescriptor& descriptor,
                                     const ExternalArrayOptions& options, std::size_t element_size) {
    const Mipmap mipmap = map_external_mipmap(memory, descriptor, 1, options, element_size);
    auto reference = Retained<>::adopt(mipmap.anchor.resource);
    ArrayPart level = level_of(mipmap, 0);
    level.region.anchor = std::move(reference).into_anchor();
    return level;
}

} // namespace latecu
