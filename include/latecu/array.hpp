// Arrays: device memory in the private layout that textures and surfaces read best.
#pragma once

#include <latecu/context.hpp>
#include <latecu/copy.hpp>
#include <latecu/texel.hpp>

namespace latecu {

/// How an array is addressed. Layers and faces are counted by the extent's depth, and found at an offset's z.
enum class ArrayShape {
    automatic, ///< 1D for a count; for an extent, 2D if its depth is one and otherwise 3D
    plain_1d,
    plain_2d,
    plain_3d,
    layered_1d, ///< `{width, 1, layers}`
    layered_2d,
    cubemap,         ///< `{side, side, 6}`, with the faces in the order +x, -x, +y, -y, +z, -z
    layered_cubemap, ///< `{side, side, 6 * layers}`
};

struct ArrayOptions {
    ArrayShape shape = ArrayShape::automatic;
    /// Whether kernels may write to it, through a Surface.
    bool surface = false;
    /// Whether kernels may gather from it (tex2Dgather). For plain 2D arrays only.
    bool gather = false;

    friend bool operator==(const ArrayOptions&, const ArrayOptions&) = default;
};

/// All that it takes to make an array. One that comes from an array has its shape spelt out.
struct ArrayDescriptor {
    TexelFormat format{};
    Extent extent{};
    ArrayOptions options{};

    friend bool operator==(const ArrayDescriptor&, const ArrayDescriptor&) = default;
};

template <class T>
class ArrayView;

namespace detail {

/// A region of an array, and what the whole of it is like.
struct ArrayPart {
    Region region;
    ArrayDescriptor whole;
};

template <class T>
concept ArrayElement = std::is_void_v<T> || Texel<T>;

/// The size that an array's texels must have to be seen as T; zero for any.
template <class T>
inline constexpr std::size_t texel_size = sizeof(T);
template <class T>
    requires std::is_void_v<T>
inline constexpr std::size_t texel_size<T> = 0;

constexpr ArrayOptions for_one_dimension(ArrayOptions options) {
    if (options.shape == ArrayShape::automatic)
        options.shape = ArrayShape::plain_1d;
    return options;
}

ArrayPart allocate_array(ContextRef context, const ArrayDescriptor& descriptor, std::size_t element_size);

/// The whole of an array that lives as long as `anchor` says, as the driver describes it.
ArrayPart borrow_array(const Anchor& anchor, sys::Array array, std::size_t element_size);

/// Throws unless `element_size` is zero or the size of the format's texels.
void check_texel_size(TexelFormat format, std::size_t element_size, const char* operation);

sys::Array3dDescriptor query_descriptor(const Region& array);
sys::ArrayDescriptor query_descriptor_2d(const Region& array);

} // namespace detail

/// What arrays and their views can do, besides copy() and fill(). T may be const, or void for a format that is known
/// only at run time.
template <class T>
class ArrayBase : public detail::ContextObject<sys::Array> {
    static_assert(detail::ArrayElement<T>, "a texel has 1, 2 or 4 channels: see <latecu/texel.hpp>");

public:
    using element_type = T;

    Extent extent() const noexcept { return layout_.extent; }
    std::size_t width() const noexcept { return layout_.extent.width; }
    std::size_t height() const noexcept { return layout_.extent.height; }
    std::size_t depth() const noexcept { return layout_.extent.depth; }
    std::size_t size() const noexcept { return layout_.count(); }
    bool empty() const noexcept { return size() == 0; }
    std::size_t element_size() const noexcept { return layout_.element_size; }
    std::size_t size_bytes() const noexcept { return size() * element_size(); }

    /// Where in the whole array this view starts.
    Offset origin() const noexcept { return origin_; }

    /// The whole array, even from a view of a part.
    const ArrayDescriptor& descriptor() const noexcept { return whole_; }
    TexelFormat format() const noexcept { return whole_.format; }
    ArrayShape shape() const noexcept { return whole_.options.shape; }

    /// The same in the driver's own words, for other CUDA code. The second is for plain 1D and 2D arrays.
    sys::Array3dDescriptor native_descriptor() const { return detail::query_descriptor(region()); }
    sys::ArrayDescriptor native_descriptor_2d() const { return detail::query_descriptor_2d(region()); }

    // Parts, for copies and fills. Each throws if it would reach outside.

    ArrayView<T> subview(Offset offset, Extent extent) const {
        return ArrayView<T>({detail::part_of(region(), offset, extent), whole_});
    }
    /// A stretch of the first row, which is all that a 1D array has.
    ArrayView<T> subspan(Count offset, Count count) const { return subview({offset, 0}, {count, 1}); }
    ArrayView<T> row(Count y, Count z = 0) const { return subview({0, y, z}, {width(), 1}); }
    /// A slice, a layer or a face.
    ArrayView<T> slice(Count z) const { return subview({0, 0, z}, {width(), height()}); }

    /// The same texels as another type, for copies and fills. Throws unless it has the same size.
    template <class U>
        requires(std::is_const_v<U> || !std::is_const_v<T>)
    ArrayView<U> as() const {
        if (!*this)
            detail::refuse_empty(noun);
        detail::check_texel_size(format(), detail::texel_size<U>, "as");
        return ArrayView<U>({region(), whole_});
    }

protected:
    LATECU_DETAIL_BASE(ArrayBase, "array");

    detail::Region region() const noexcept {
        return {MemoryKind::array, native_, layout_, anchor_, origin_, shape() == ArrayShape::plain_1d};
    }

    void assign(const detail::ArrayPart& part) noexcept {
        native_ = static_cast<sys::Array>(part.region.address);
        anchor_ = part.region.anchor;
        layout_ = part.region.layout;
        origin_ = part.region.origin;
        whole_ = part.whole;
    }

private:
    detail::Layout layout_;
    Offset origin_;
    ArrayDescriptor whole_;
};

/// All or part of an array that someone else keeps alive. Arrays convert to it, as do views of non-const or typed
/// elements.
template <class T>
class ArrayView : public ArrayBase<T> {
public:
    LATECU_DETAIL_EMPTY_REF(ArrayView);
    explicit ArrayView(const detail::ArrayPart& part) noexcept { this->assign(part); }

    template <class U>
        requires detail::SameElement<U, T> && std::is_convertible_v<U*, T*>
    ArrayView(const ArrayBase<U>& other) noexcept {
        this->assign({detail::Access::region(other), other.descriptor()});
    }

    template <class U>
        requires detail::SameElement<U, T> && std::is_convertible_v<U*, T*>
    ArrayView(const detail::Owner<ArrayBase<U>>& owner LATECU_DETAIL_LIFETIME_BOUND) noexcept
        : ArrayView(static_cast<const ArrayBase<U>&>(owner)) {}

    /// Asks the driver what the array is like. Throws unless its texels have the size of T.
    static ArrayView from_native(ContextRef context, sys::Array array) {
        return ArrayView(detail::borrow_array(detail::Access::anchor(context), array, detail::texel_size<T>));
    }
};

/// An array, not initialised. It must outlive the work that uses it; textures and surfaces keep it alive.
template <class T>
class Array : public detail::Owner<ArrayBase<T>> {
    static_assert(!std::is_const_v<T>, "an array's elements cannot be const; an ArrayView's can");

public:
    Array() = default;

    template <detail::BareCount Integer>
    Array(ContextRef context, Integer width, const ArrayOptions& options = {})
        requires Texel<T>
        : Array(context, Extent(width, 1), detail::for_one_dimension(options)) {}

    Array(ContextRef context, Extent extent, const ArrayOptions& options = {})
        requires Texel<T>
        : Array(context, ArrayDescriptor{texel_format<T>, extent, options}) {}

    /// An array of any format whose texels have the size of T.
    template <class Descriptor>
        requires std::is_same_v<Descriptor, ArrayDescriptor> // Deduced, so that a braced list is always an extent.
    Array(ContextRef context, const Descriptor& descriptor) {
        this->assign(detail::allocate_array(context, descriptor, detail::texel_size<T>));
    }
};

} // namespace latecu
