// A Region is any buffer or view with its element type erased, so that copies and fills are compiled only once.
#pragma once

#include <latecu/detail/object.hpp>
#include <latecu/extent.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace latecu {

enum class MemoryKind {
    pageable, ///< ordinary host memory
    pinned,   ///< host memory that is locked in place, so the GPU reaches it directly
    device,
    managed, ///< moves between host and devices on demand
    array,   ///< on the device, in a private layout made for textures
};

namespace detail {

struct Layout {
    std::size_t element_size = 0; ///< zero only in an object that holds nothing
    Extent extent;
    Pitch pitch; ///< both filled in; unused for arrays

    std::size_t count() const noexcept { return extent.width * extent.height * extent.depth; }
    std::size_t row_bytes() const noexcept { return extent.width * element_size; }
};

struct Region {
    MemoryKind kind = MemoryKind::pageable;
    void* address = nullptr; ///< the first element, or the sys::Array
    Layout layout;
    Anchor anchor;
    Offset origin;           ///< arrays only: where the region starts
    bool flat_array = false; ///< arrays only: the whole array has one dimension and no layers
};

/// Fills in pitches of zero. Throws if rows or slices would overlap, or the size overflows.
Layout make_layout(std::size_t element_size, Extent extent, Pitch pitch = {}, int rank = 3);

/// A part of a region. Throws if it reaches outside, or if the region holds nothing.
Region part_of(const Region& whole, Offset offset, Extent extent);

/// A linear region as rows and slices, or as elements of another type. Throws if they do not fit.
Region reshape(const Region& linear, Extent extent, Pitch pitch, int rank);
Region reinterpret(const Region& linear, std::size_t element_size, std::size_t alignment);

/// Memory that latecu did not allocate. Throws for a null pointer to any elements.
Region foreign_region(MemoryKind kind, const void* address, const Layout& layout, const Anchor& context);

/// The address at which kernels see a pinned or managed region.
Region device_alias(const Region& host);

[[noreturn]] void refuse_empty(const char* noun);

/// Throws if the region is that of an empty owner or view, which the message calls `noun`.
void require_value(const Region& region, const char* noun = "buffer or view");

/// One of latecu's buffers, views or arrays.
template <class T>
concept OwnMemory = requires(const T& memory) { Access::region(memory); };

/// Such an object, or anything contiguous in ordinary host memory: a vector, a span, an array.
template <class T>
concept Memory = OwnMemory<std::remove_cvref_t<T>> || requires(T& range) { std::span(range); };

template <class T>
struct ElementOf {
    using type = typename decltype(std::span(std::declval<T&>()))::element_type;
};

template <class T>
    requires OwnMemory<std::remove_cvref_t<T>>
struct ElementOf<T> {
    using type = typename std::remove_cvref_t<T>::element_type;
};

template <class T>
using Element = typename ElementOf<T>::type;

template <class T>
concept Storable = std::is_void_v<T> || std::is_trivially_copyable_v<T>;

/// A value that is complete in its own bytes. A span is not: no one means to upload its address and size.
template <class T>
concept SelfContained = std::is_trivially_copyable_v<T> && !std::ranges::enable_borrowed_range<T>;

/// Elements of these types may be copied to each other. Where one is void, their sizes are compared at run time.
template <class A, class B>
concept SameElement =
    Storable<A> && Storable<B> &&
    (std::is_same_v<std::remove_const_t<A>, std::remove_const_t<B>> || std::is_void_v<A> || std::is_void_v<B>);

/// Memory that can be written, and is not a temporary container that would take the result with it.
template <class T>
concept Writable = Memory<T> && !std::is_const_v<Element<T>> &&
                   (std::is_lvalue_reference_v<T> || OwnMemory<std::remove_cvref_t<T>> ||
                    std::is_constructible_v<std::span<Element<T>>, T>);

template <class From, class To>
concept Copyable = Memory<From> && Writable<To> && SameElement<Element<From>, Element<To>>;

template <Memory T>
Region region_of(T&& memory) {
    if constexpr (OwnMemory<std::remove_cvref_t<T>>) {
        return Access::region(memory);
    } else {
        const std::span range(memory);
        const std::size_t bytes = range.size_bytes();
        return {MemoryKind::pageable,
                const_cast<void*>(static_cast<const void*>(range.data())),
                {sizeof(Element<T>), {range.size(), 1}, {bytes, bytes}},
                {},
                {},
                false};
    }
}

} // namespace detail
} // namespace latecu
