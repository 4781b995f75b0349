// Views: typed, sized, non-owning windows on memory of any kind. Buffers have all the same operations.
#pragma once

#include <latecu/context.hpp>
#include <latecu/detail/region.hpp>

namespace latecu {

template <class T, int rank, MemoryKind kind>
class View;

/// What buffers and views can do. T may be const, or void for elements whose size is known only at run time.
/// As with a pointer, a const buffer or view still gives access to its elements.
template <class T, int rank, MemoryKind kind>
class ViewBase : public detail::ContextObject<T*> {
    static_assert(detail::Storable<T>, "elements must be trivially copyable");
    static_assert(rank >= 1 && rank <= 3 && kind != MemoryKind::array);

    static constexpr bool linear = rank == 1;
    static constexpr bool host_reaches = kind != MemoryKind::device && !std::is_void_v<T>;
    static constexpr bool kernels_reach = kind == MemoryKind::device || kind == MemoryKind::managed;

public:
    using element_type = T;

    T* data() const noexcept { return this->native_; }
    std::size_t size() const noexcept { return layout_.count(); }
    bool empty() const noexcept { return size() == 0; }
    std::size_t element_size() const noexcept { return layout_.element_size; }
    /// The size of the elements, without padding.
    std::size_t size_bytes() const noexcept { return size() * element_size(); }

    Extent extent() const noexcept { return layout_.extent; }
    std::size_t width() const noexcept { return layout_.extent.width; }
    std::size_t height() const noexcept { return layout_.extent.height; }
    std::size_t depth() const noexcept { return layout_.extent.depth; }
    /// Bytes from one row to the next.
    std::size_t pitch() const noexcept { return layout_.pitch.row; }
    /// Bytes from one slice to the next.
    std::size_t slice_pitch() const noexcept { return layout_.pitch.slice; }

    // Parts. Each throws if it would reach outside.

    View<T, 1, kind> subspan(Count offset, Count count) const
        requires linear
    {
        return View<T, 1, kind>(detail::part_of(region(), {offset, 0}, {count, 1}));
    }
    View<T, 1, kind> subspan(Count offset) const
        requires linear
    {
        return subspan(offset, offset < size() ? size() - offset : 0);
    }
    View<T, 1, kind> first(Count count) const
        requires linear
    {
        return subspan(0, count);
    }

    View<T, rank, kind> subview(Offset offset, Extent extent) const
        requires(!linear)
    {
        return View<T, rank, kind>(detail::part_of(region(), offset, extent));
    }
    View<T, 1, kind> row(Count y, Count z = 0) const
        requires(!linear)
    {
        return View<T, 1, kind>(detail::part_of(region(), {0, y, z}, {width(), 1}));
    }
    View<T, 2, kind> slice(Count z) const
        requires(rank == 3)
    {
        return View<T, 2, kind>(detail::part_of(region(), {0, 0, z}, {width(), height()}));
    }

    // The same memory, seen another way. Each throws if that does not fit.

    View<T, 2, kind> as_2d(Extent extent, Pitch pitch = {}) const
        requires linear
    {
        return View<T, 2, kind>(detail::reshape(region(), extent, pitch, 2));
    }
    View<T, 3, kind> as_3d(Extent extent, Pitch pitch = {}) const
        requires linear
    {
        return View<T, 3, kind>(detail::reshape(region(), extent, pitch, 3));
    }
    template <class U>
    View<U, 1, kind> as() const
        requires(linear && (std::is_const_v<U> || !std::is_const_v<T>))
    {
        return View<U, 1, kind>(detail::reinterpret(region(), sizeof(U), alignof(U)));
    }

    /// Pinned or managed memory as kernels see it.
    View<T, rank, MemoryKind::device> on_device() const
        requires(kind == MemoryKind::pinned || kind == MemoryKind::managed)
    {
        return View<T, rank, MemoryKind::device>(detail::device_alias(region()));
    }

    // Elements, where the host can reach them. As in std::span, indices are not checked.

    T* begin() const noexcept
        requires(host_reaches && linear)
    {
        return data();
    }
    T* end() const noexcept
        requires(host_reaches && linear)
    {
        return data() + size();
    }
    decltype(auto) operator[](std::size_t index) const noexcept
        requires(host_reaches && linear)
    {
        return data()[index];
    }
    decltype(auto) operator()(std::size_t x, std::size_t y, std::size_t z = 0) const noexcept
        requires(host_reaches && !linear)
    {
        return reinterpret_cast<T*>(static_cast<char*>(address()) + z * slice_pitch() + y * pitch())[x];
    }

protected:
    LATECU_DETAIL_BASE(ViewBase, "buffer or view");

    detail::Region region() const noexcept { return {kind, address(), layout_, this->anchor_, {}, false}; }

    void assign(const detail::Region& region) noexcept {
        this->native_ = static_cast<T*>(region.address);
        this->anchor_ = region.anchor;
        layout_ = region.layout;
    }

    T* kernel_argument() const
        requires kernels_reach
    {
        if (element_size() == 0)
            detail::refuse_empty(noun);
        return data();
    }

private:
    void* address() const noexcept { return const_cast<void*>(static_cast<const void*>(data())); }

    detail::Layout layout_;
};

/// A view of memory that someone else keeps alive. Buffers convert to it, as do views of non-const or typed elements.
template <class T, int rank, MemoryKind kind>
class View : public ViewBase<T, rank, kind> {
    static constexpr bool typed = !std::is_void_v<T>;
    static constexpr bool pageable = kind == MemoryKind::pageable;

public:
    LATECU_DETAIL_EMPTY_REF(View);
    explicit View(const detail::Region& region) noexcept { this->assign(region); }

    template <class U>
        requires detail::SameElement<U, T> && std::is_convertible_v<U*, T*>
    View(const ViewBase<U, rank, kind>& other) noexcept : View(detail::Access::region(other)) {}

    template <class U, MemoryKind from>
        requires((from == kind || (pageable && from != MemoryKind::device)) && detail::SameElement<U, T> &&
                 std::is_convertible_v<U*, T*>)
    View(const detail::Owner<ViewBase<U, rank, from>>& owner LATECU_DETAIL_LIFETIME_BOUND) noexcept
        : View(detail::Access::region(owner)) {}

    /// Pinned or managed rows, for host code that takes any. As through a std::span, copies treat them as pageable.
    template <class U, MemoryKind from>
        requires(pageable && (from == MemoryKind::pinned || from == MemoryKind::managed) && detail::SameElement<U, T> &&
                 std::is_convertible_v<U*, T*>)
    View(const ViewBase<U, rank, from>& other) noexcept : View(detail::Access::region(other)) {}

    /// Rows and slices over ordinary host memory: a vector, a span or an array. Throws if that is too small.
    template <class Range>
        requires(pageable && rank > 1 && std::is_constructible_v<std::span<T>, Range>)
    View(Range&& elements, Extent extent, Pitch pitch = {})
        : View(detail::reshape(detail::region_of(std::span<T>(std::forward<Range>(elements))), extent, pitch, rank)) {}

    /// A view of someone else's allocation in `context`. Its size is taken on trust.
    static View from_native(ContextRef context, T* data, Count count)
        requires(!pageable && typed && rank == 1)
    {
        return foreign(context, data, sizeof(T), {count, 1}, {});
    }
    static View from_native(ContextRef context, T* data, Count count, ElementSize element)
        requires(!pageable && !typed && rank == 1)
    {
        return foreign(context, data, element.bytes, {count, 1}, {});
    }
    static View from_native(ContextRef context, T* data, Extent extent, Pitch pitch = {})
        requires(!pageable && typed && rank > 1)
    {
        return foreign(context, data, sizeof(T), extent, pitch);
    }
    static View from_native(ContextRef context, T* data, Extent extent, ElementSize element, Pitch pitch = {})
        requires(!pageable && !typed && rank > 1)
    {
        return foreign(context, data, element.bytes, extent, pitch);
    }

    /// The same for ordinary host memory, which has no context.
    static View from_native(T* data, Extent extent, Pitch pitch = {})
        requires(pageable && typed)
    {
        return foreign({}, data, sizeof(T), extent, pitch);
    }
    static View from_native(T* data, Extent extent, ElementSize element, Pitch pitch = {})
        requires(pageable && !typed)
    {
        return foreign({}, data, element.bytes, extent, pitch);
    }

private:
    static View foreign(ContextRef context, T* data, std::size_t element_size, Extent extent, Pitch pitch) {
        return View(detail::foreign_region(kind, data, detail::make_layout(element_size, extent, pitch, rank),
                                           detail::Access::anchor(context)));
    }
};

template <class T>
using DeviceSpan = View<T, 1, MemoryKind::device>;
template <class T>
using DeviceView2D = View<T, 2, MemoryKind::device>;
template <class T>
using DeviceView3D = View<T, 3, MemoryKind::device>;

template <class T>
using PinnedSpan = View<T, 1, MemoryKind::pinned>;
template <class T>
using PinnedView2D = View<T, 2, MemoryKind::pinned>;
template <class T>
using PinnedView3D = View<T, 3, MemoryKind::pinned>;

template <class T>
using ManagedSpan = View<T, 1, MemoryKind::managed>;

// Linear pageable memory needs no view of ours: pass the vector or the std::span.
template <class T>
using HostView2D = View<T, 2, MemoryKind::pageable>;
template <class T>
using HostView3D = View<T, 3, MemoryKind::pageable>;

} // namespace latecu

/// The elements outlive a view, so a temporary one converts to a std::span and suits the range algorithms.
template <class T, latecu::MemoryKind kind>
inline constexpr bool std::ranges::enable_borrowed_range<latecu::View<T, 1, kind>> = true;
