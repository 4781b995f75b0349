// Memory that Vulkan allocated, as buffers and arrays. Needs Feature::external_memory, and none of Vulkan's headers.
#pragma once

#include <latecu/mipmapped_array.hpp>
#include <latecu/os_handle.hpp>
#include <latecu/view.hpp>

namespace latecu {

struct ExternalMemoryOptions {
    /// Whether it was allocated for one image or buffer, with VkMemoryDedicatedAllocateInfo. This must be right.
    bool dedicated = false;
};

/// What an ExternalMemory and an ExternalMemoryRef can do.
class ExternalMemoryBase : public detail::ContextObject<sys::ExternalMemory> {
public:
    std::size_t size_bytes() const noexcept { return size_bytes_; }

protected:
    LATECU_DETAIL_BASE(ExternalMemoryBase, "external memory");

    std::size_t size_bytes_ = 0;
};

/// External memory that someone else keeps alive.
class ExternalMemoryRef : public ExternalMemoryBase {
public:
    LATECU_DETAIL_REF(ExternalMemoryRef, ExternalMemoryBase);

    /// The size is taken on trust.
    static ExternalMemoryRef from_native(ContextRef context, sys::ExternalMemory memory, Count bytes);
};

/// A VkDeviceMemory. The buffers and arrays made on it keep it alive, even after vkFreeMemory().
class ExternalMemory : public detail::Owner<ExternalMemoryBase> {
public:
    ExternalMemory() = default;

    /// Takes an opaque handle that was exported on the same GPU, and the whole allocation's size.
    ExternalMemory(ContextRef context, OsHandle handle, Count bytes, const ExternalMemoryOptions& options = {});
};

/// How a VkImage of optimal tiling lies in its memory. The driver cannot check this, or the descriptor beside it.
struct ExternalArrayOptions {
    /// What vkBindImageMemory() was given.
    std::size_t offset = 0;
    /// Whether the image has VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT.
    bool color_attachment = false;
};

namespace detail {

Region map_external_buffer(ExternalMemoryRef memory, std::size_t offset, const Layout& layout, std::size_t alignment);
Mipmap map_external_mipmap(ExternalMemoryRef memory, const ArrayDescriptor& descriptor, std::size_t level_count,
                           const ExternalArrayOptions& options, std::size_t element_size);

/// The only level of such a mipmap, with the reference to it.
ArrayPart map_external_array(ExternalMemoryRef memory, const ArrayDescriptor& descriptor,
                             const ExternalArrayOptions& options, std::size_t element_size);

} // namespace detail

/// A VkBuffer's elements. Two that overlap may get different addresses, so make one and take subspans.
template <class T>
class ExternalBuffer : public detail::Owner<ViewBase<T, 1, MemoryKind::device>> {
    static_assert(!std::is_void_v<T>, "use std::byte for elements of no type");

public:
    ExternalBuffer() = default;

    /// As many elements as fit in the memory.
    explicit ExternalBuffer(ExternalMemoryRef memory) : ExternalBuffer(memory, 0, memory.size_bytes() / sizeof(T)) {}

    /// `count` elements, from the offset in bytes that vkBindBufferMemory() was given.
    ExternalBuffer(ExternalMemoryRef memory, Count offset, Count count) {
        const detail::Layout layout = detail::make_layout(sizeof(T), {count, 1});
        this->assign(detail::map_external_buffer(memory, offset, layout, alignof(T)));
    }
};

/// A VkImage with one level.
template <class T>
class ExternalArray : public detail::Owner<ArrayBase<T>> {
public:
    ExternalArray() = default;

    ExternalArray(ExternalMemoryRef memory, const ArrayDescriptor& descriptor,
                  const ExternalArrayOptions& options = {}) {
        this->assign(detail::map_external_array(memory, descriptor, options, detail::texel_size<T>));
    }

    /// To the driver it is a level of a mipmapped array, which cannot be destroyed by itself.
    void release() = delete;
};

/// A VkImage with any number of levels.
template <class T>
class ExternalMipmappedArray : public detail::Owner<MipmappedArrayBase<T>> {
public:
    ExternalMipmappedArray() = default;

    ExternalMipmappedArray(ExternalMemoryRef memory, const ArrayDescriptor& descriptor, Count level_count,
                           const ExternalArrayOptions& options = {}) {
        this->assign(detail::map_external_mipmap(memory, descriptor, level_count, options, detail::texel_size<T>));
    }
};

} // namespace latecu
