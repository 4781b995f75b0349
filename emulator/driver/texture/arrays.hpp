// Arrays and mipmapped arrays.
#pragma once

#include "emulator/driver/memory/memory.hpp"

#include <algorithm>

namespace latecu::emulator {

/// Whether it is one of the UNORM and SNORM formats: integers that every texture reads as floats.
inline bool is_normalized_format(sys::ArrayFormat format) {
    return format >= sys::ad_format_unorm_int8x1 && format <= sys::ad_format_snorm_int16x4;
}
/// For such a format, the integers that it stores. Any other is returned as it is.
sys::ArrayFormat storage_format(sys::ArrayFormat format);
std::size_t channel_size(sys::ArrayFormat format);
std::size_t element_size(sys::ArrayFormat format, unsigned channels);

/// An array's shape, with the sizes that follow from it. Its elements are stored row after row with no padding.
struct Shape : sys::Array3dDescriptor {
    /// Whether the depth counts layers or faces, which are not filtered between and do not shrink with the level.
    bool is_stacked() const { return (Flags & (sys::array3d_layered | sys::array3d_cubemap)) != 0; }
    std::size_t row_bytes() const { return checked_multiply(Width, element_size(Format, NumChannels)); }
    std::size_t rows() const { return std::max<std::size_t>(Height, 1); }
    std::size_t slices() const { return std::max<std::size_t>(Depth, 1); }
    std::size_t bytes() const { return checked_multiply(checked_multiply(row_bytes(), rows()), slices()); }
    Shape at_level(unsigned level) const;
    unsigned most_levels() const;
};

struct Array : ContextObject {
    using Handle = sys::Array;

    void on_destroy() override { charge.clear(); }
    std::size_t bytes() const override { return charge.bytes(); }

    Shape shape{};
    std::shared_ptr<std::byte> storage;
    MemoryCharge charge;
};

struct MipmappedArray : ContextObject {
    using Handle = sys::MipmappedArray;

    void on_destroy() override { charge.clear(); }
    std::size_t bytes() const override { return charge.bytes(); }

    std::vector<std::shared_ptr<Array>> levels;
    MemoryCharge charge;
};

/// Makes an array that is a mip level or a mapping of a graphics resource, which the program may not destroy itself.
std::shared_ptr<Array> add_array(ContextObject& parent, const Shape& shape, std::shared_ptr<std::byte> storage);

} // namespace latecu::emulator
