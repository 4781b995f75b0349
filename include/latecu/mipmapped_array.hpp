// Mipmapped arrays: an array, and ever smaller ones for a texture to choose from.
#pragma once

#include <latecu/array.hpp>

namespace latecu {

/// How many levels it takes to get from an array of this size and shape down to a single texel.
std::size_t full_level_count(Extent extent, ArrayShape shape = ArrayShape::automatic) noexcept;

namespace detail {

struct Mipmap {
    sys::MipmappedArray handle = nullptr;
    Anchor anchor;
    ArrayDescriptor descriptor;
    std::size_t level_count = 0;
};

Mipmap allocate_mipmap(ContextRef context, const ArrayDescriptor& descriptor, std::size_t level_count,
                       std::size_t element_size);
Mipmap borrow_mipmap(const Anchor& anchor, sys::MipmappedArray handle, std::size_t level_count,
                     std::size_t element_size);
ArrayPart level_of(const Mipmap& mipmap, std::size_t level);

} // namespace detail

/// What a MipmappedArray and a MipmappedArrayRef can do.
template <class T>
class MipmappedArrayBase : public detail::ContextObject<sys::MipmappedArray> {
    static_assert(detail::ArrayElement<T>, "a texel has 1, 2 or 4 channels: see <latecu/texel.hpp>");

public:
    /// What level zero is like.
    const ArrayDescriptor& descriptor() const noexcept { return descriptor_; }
    std::size_t level_count() const noexcept { return level_count_; }

    /// Each level has half the size of the one before, rounded down, and all of its layers. Nothing fills them for you.
    ArrayView<T> level(Count index) const {
        return ArrayView<T>(detail::level_of({native_, anchor_, descriptor_, level_count_}, index));
    }

protected:
    LATECU_DETAIL_BASE(MipmappedArrayBase, "mipmapped array");

    void assign(const detail::Mipmap& mipmap) noexcept {
        native_ = mipmap.handle;
        anchor_ = mipmap.anchor;
        descriptor_ = mipmap.descriptor;
        level_count_ = mipmap.level_count;
    }

private:
    ArrayDescriptor descriptor_;
    std::size_t level_count_ = 0;
};

/// A mipmapped array that someone else keeps alive.
template <class T>
class MipmappedArrayRef : public MipmappedArrayBase<T> {
public:
    LATECU_DETAIL_EMPTY_REF(MipmappedArrayRef);
    explicit MipmappedArrayRef(const detail::Mipmap& mipmap) noexcept { this->assign(mipmap); }

    template <class U>
        requires detail::SameElement<U, T> && std::is_convertible_v<U*, T*>
    MipmappedArrayRef(const MipmappedArrayBase<U>& other) noexcept {
        this->assign({other.native(), detail::Access::anchor(other), other.descriptor(), other.level_count()});
    }

    template <class U>
        requires detail::SameElement<U, T> && std::is_convertible_v<U*, T*>
    MipmappedArrayRef(const detail::Owner<MipmappedArrayBase<U>>& owner LATECU_DETAIL_LIFETIME_BOUND) noexcept
        : MipmappedArrayRef(static_cast<const MipmappedArrayBase<U>&>(owner)) {}

    /// The driver cannot tell how many levels there are. Throws if there are fewer, or T has the wrong size.
    static MipmappedArrayRef from_native(ContextRef context, sys::MipmappedArray array, Count level_count) {
        return MipmappedArrayRef(
            detail::borrow_mipmap(detail::Access::anchor(context), array, level_count, detail::texel_size<T>));
    }
};

template <class T>
class MipmappedArray : public detail::Owner<MipmappedArrayBase<T>> {
    static_assert(!std::is_const_v<T>, "an array's elements cannot be const; a MipmappedArrayRef's can");

public:
    MipmappedArray() = default;

    /// Takes over the anchor's reference.
    explicit MipmappedArray(const detail::Mipmap& mipmap) noexcept { this->assign(mipmap); }

    /// There may be from one level to full_level_count().
    template <detail::BareCount Integer>
    MipmappedArray(ContextRef context, Integer width, Count level_count, const ArrayOptions& options = {})
        requires Texel<T>
        : MipmappedArray(context, Extent(width, 1), level_count, detail::for_one_dimension(options)) {}

    MipmappedArray(ContextRef context, Extent extent, Count level_count, const ArrayOptions& options = {})
        requires Texel<T>
        : MipmappedArray(context, ArrayDescriptor{texel_format<T>, extent, options}, level_count) {}

    /// An array of any format whose texels have the size of T.
    template <class Descriptor>
        requires std::is_same_v<Descriptor, ArrayDescriptor> // Deduced, so that a braced list is always an extent.
    MipmappedArray(ContextRef context, const Descriptor& descriptor, Count level_count)
        : MipmappedArray(detail::allocate_mipmap(context, descriptor, level_count, detail::texel_size<T>)) {}
};

} // namespace latecu
