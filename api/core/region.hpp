// Size and address arithmetic on a Region (the memory behind a buffer or view), for copies, fills and allocators.
#pragma once

#include <latecu/detail/region.hpp>

#include <string>

namespace latecu::detail {

/// Throws if the product overflows.
std::size_t checked_product(std::size_t a, std::size_t b);

/// The bytes from the first element to the end of the last, padding included.
std::size_t span_bytes(const Layout& layout) noexcept;

/// "640", "640 x 480" or "640 x 480 x 3".
std::string extent_text(const Extent& extent);

inline bool on_host(const Region& region) noexcept {
    return region.kind == MemoryKind::pageable || region.kind == MemoryKind::pinned;
}

/// Whether the elements follow each other in memory with no padding.
inline bool is_contiguous(const Region& region) noexcept {
    return region.kind != MemoryKind::array &&
           span_bytes(region.layout) == region.layout.count() * region.layout.element_size;
}

/// The start of a row, counting on through the slices. Not for arrays.
inline std::byte* row_address(const Region& region, std::size_t row) noexcept {
    const Layout& layout = region.layout;
    return static_cast<std::byte*>(region.address) + row / layout.extent.height * layout.pitch.slice +
           row % layout.extent.height * layout.pitch.row;
}

inline std::size_t row_count(const Region& region) noexcept {
    return region.layout.extent.height * region.layout.extent.depth;
}

/// Whether two regions of one extent share a byte.
bool overlap(const Region& a, const Region& b) noexcept;

} // namespace latecu::detail
