// Texture objects: read-only views through which kernels get filtering, clamping and a cache made for images.
#pragma once

#include <latecu/mipmapped_array.hpp>
#include <latecu/view.hpp>

#include <array>

namespace latecu {

/// What a texture gives for a coordinate outside it. `wrap` and `mirror` need normalized coordinates.
enum class Addressing { clamp, border, wrap, mirror };

/// One mode for every dimension, or `{x, y}` or `{x, y, z}`.
struct AddressModes {
    Addressing x;
    Addressing y;
    Addressing z;

    constexpr AddressModes(Addressing all = Addressing::clamp) : x(all), y(all), z(all) {}
    constexpr AddressModes(Addressing along_x, Addressing along_y, Addressing along_z = Addressing::clamp)
        : x(along_x), y(along_y), z(along_z) {}

    friend constexpr bool operator==(const AddressModes&, const AddressModes&) = default;
};

/// What a texture gives between two texels, or two levels. `linear` needs values that are read as floats.
enum class Filter { nearest, linear };

struct TextureOptions {
    AddressModes addressing{};
    Filter filter = Filter::nearest;
    /// Whether coordinates run from 0 to 1 rather than to the size. A mipmapped array needs it.
    bool normalized_coordinates = false;
    /// Whether 8- and 16-bit integers are read as floats: from 0 to 1 if unsigned, and from -1 to 1 if signed.
    bool normalized_values = false;
    /// Whether normalized unsigned bytes are sRGB, to be read as linear light.
    bool srgb = false;
    /// Whether a cubemap is filtered across the edges of its faces.
    bool seamless = false;
    /// What Addressing::border gives.
    std::array<float, 4> border_color{};

    // For mipmapped arrays.

    Filter level_filter = Filter::nearest;
    float level_bias = 0;
    float min_level = 0;
    float max_level = 15;
    /// From 1 to 16.
    unsigned max_anisotropy = 1;

    friend bool operator==(const TextureOptions&, const TextureOptions&) = default;
};

/// What a texture reads, as a parameter. It converts from a whole array, a mipmapped array, and linear or pitched
/// memory that kernels can reach, and throws for what the device cannot read as a texture: memory that is empty,
/// misaligned or too large.
class TextureSource {
    template <int rank, MemoryKind kind>
    static constexpr bool readable = rank <= 2 && (kind == MemoryKind::device || kind == MemoryKind::managed);

public:
    template <class T>
    TextureSource(const ArrayBase<T>& array) {
        assign(ArrayView<const void>(array));
    }

    template <class T>
    TextureSource(const MipmappedArrayBase<T>& array) {
        assign(MipmappedArrayRef<const void>(array));
    }

    template <Texel T, int rank, MemoryKind kind>
        requires readable<rank, kind>
    TextureSource(const ViewBase<T, rank, kind>& memory) : TextureSource(memory, texel_format<T>) {}

    /// Memory of any element type, as texels of the same size.
    template <class T, int rank, MemoryKind kind>
        requires readable<rank, kind>
    TextureSource(const ViewBase<T, rank, kind>& memory, TexelFormat format) {
        assign(detail::Access::region(memory), rank, format);
    }

    const sys::ResourceDesc& native() const noexcept { return native_; }
    TexelFormat format() const noexcept { return format_; }
    ArrayShape shape() const noexcept { return shape_; }
    ContextRef context() const noexcept { return detail::context_of(anchor_); }

private:
    friend detail::Access;

    void assign(const ArrayView<const void>& array);
    void assign(const MipmappedArrayRef<const void>& array);
    void assign(const detail::Region& memory, int rank, TexelFormat format);

    sys::ResourceDesc native_{};
    TexelFormat format_;
    ArrayShape shape_ = ArrayShape::automatic;
    detail::Anchor anchor_;
};

/// What a Texture and a TextureRef can do. In a launch, one stands for a parameter of type sys::TexObject.
class TextureBase : public detail::ContextObject<sys::TexObject> {
public:
    /// These two ask the driver, which may leave out the border_color.
    TextureOptions options() const;
    sys::ResourceDesc native_source() const;

protected:
    LATECU_DETAIL_BASE(TextureBase, "texture");

    sys::TexObject kernel_argument() const {
        if (!*this)
            detail::refuse_empty(noun);
        return native_;
    }
};

/// A texture object that someone else keeps alive.
class TextureRef : public TextureBase {
public:
    LATECU_DETAIL_REF(TextureRef, TextureBase);

    static TextureRef from_native(ContextRef context, sys::TexObject texture);
};

/// A texture object. It keeps its source alive, and must itself outlive the kernels that read it.
class Texture : public detail::Owner<TextureBase> {
public:
    Texture() = default;

    /// Throws for options that the hardware would ignore or misread with this source.
    explicit Texture(const TextureSource& source, const TextureOptions& options = {});
};

} // namespace latecu
