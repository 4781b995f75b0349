// Checked arithmetic on layouts and regions: pitches, sub-views, reshaping and overlap.
#include "api/core/region.hpp"

#include "api/core/call.hpp"

#include <cstdint>

namespace latecu::detail {
namespace {

constexpr std::size_t largest_size = PTRDIFF_MAX;

bool fits(std::size_t offset, std::size_t count, std::size_t size) {
    return offset <= size && count <= size - offset;
}

bool ranges_meet(std::size_t a, std::size_t a_size, std::size_t b, std::size_t b_size) {
    return a < b + b_size && b < a + a_size;
}

} // namespace

void require_value(const Region& region, const char* noun) {
    if (region.layout.element_size == 0)
        refuse_empty(noun);
}

std::size_t checked_product(std::size_t a, std::size_t b) {
    if (b != 0 && a > largest_size / b)
        refuse("size", text("{} times {} overflows", a, b));
    return a * b;
}

std::size_t span_bytes(const Layout& layout) noexcept {
    if (layout.count() == 0)
        return 0;
    return (layout.extent.depth - 1) * layout.pitch.slice + (layout.extent.height - 1) * layout.pitch.row +
           layout.row_bytes();
}

std::string extent_text(const Extent& extent) {
    if (extent.depth != 1)
        return text("{} x {} x {}", extent.width, extent.height, extent.depth);
    return extent.height != 1 ? text("{} x {}", extent.width, extent.height) : text("{}", extent.width);
}

Layout make_layout(std::size_t element_size, Extent extent, Pitch pitch, int rank) {
    if (element_size == 0)
        refuse("size", "an element needs at least one byte");
    if ((rank < 3 && extent.depth != 1) || (rank < 2 && extent.height != 1))
        refuse("size", text("{} has more than the {} dimension(s) of this type", extent_text(extent), rank));

    const auto resolve_pitch = [](std::size_t& distance, std::size_t least, const char* what) {
        if (distance == 0)
            distance = least;
        else if (distance < least)
            refuse("size", text("a pitch of {} bytes is less than the {} bytes of a {}", distance, least, what));
    };
    resolve_pitch(pitch.row, checked_product(extent.width, element_size), "row");
    resolve_pitch(pitch.slice, checked_product(extent.height, pitch.row), "slice");
    checked_product(extent.depth, pitch.slice);
    return {element_size, extent, pitch};
}

Region part_of(const Region& whole, Offset offset, Extent extent) {
    require_value(whole);
    const Layout& layout = whole.layout;
    if (!fits(offset.x, extent.width, layout.extent.width) || !fits(offset.y, extent.height, layout.extent.height) ||
        !fits(offset.z, extent.depth, layout.extent.depth))
        refuse("view", text("{} elements at ({}, {}, {}) reach outside the {} that there are", extent_text(extent),
                            offset.x, offset.y, offset.z, extent_text(layout.extent)));

    Region part = whole;
    part.layout.extent = extent;
    if (whole.kind == MemoryKind::array)
        part.origin = {whole.origin.x + offset.x, whole.origin.y + offset.y, whole.origin.z + offset.z};
    else if (whole.address != nullptr)
        part.address = static_cast<std::byte*>(whole.address) + offset.z * layout.pitch.slice +
                       offset.y * layout.pitch.row + offset.x * layout.element_size;
    return part;
}

Region reshape(const Region& linear, Extent extent, Pitch pitch, int rank) {
    require_value(linear);
    Region shaped = linear;
    shaped.layout = make_layout(linear.layout.element_size, extent, pitch, rank);
    if (span_bytes(shaped.layout) > linear.layout.row_bytes())
        refuse("view", text("{} elements need {} bytes, and there are only {}", extent_text(extent),
                            span_bytes(shaped.layout), linear.layout.row_bytes()));
    return shaped;
}

Region reinterpret(const Region& linear, std::size_t element_size, std::size_t alignment) {
    require_value(linear);
    const std::size_t bytes = linear.layout.row_bytes();
    if (bytes % element_size != 0)
        refuse("view", text("{} bytes are not a whole number of {}-byte elements", bytes, element_size));
    if (device_address(linear.address) % alignment != 0)
        refuse("view", text("the elements need an address that is a multiple of {}", alignment));
    Region result = linear;
    result.layout = make_layout(element_size, {bytes / element_size, 1});
    return result;
}

Region foreign_region(MemoryKind kind, const void* address, const Layout& layout, const Anchor& context) {
    if (kind != MemoryKind::pageable && context.context == nullptr)
        refuse_empty("context");
    if (address == nullptr && layout.count() != 0)
        refuse("from_native", text("the pointer to {} elements is null", extent_text(layout.extent)));
    return {.kind = kind, .address = const_cast<void*>(address), .layout = layout, .anchor = context};
}

bool overlap(const Region& a, const Region& b) noexcept {
    if (a.kind == MemoryKind::array || b.kind == MemoryKind::array) {
        const Extent& size = a.layout.extent;
        return a.kind == b.kind && a.address == b.address &&
               ranges_meet(a.origin.x, size.width, b.origin.x, size.width) &&
               ranges_meet(a.origin.y, size.height, b.origin.y, size.height) &&
               ranges_meet(a.origin.z, size.depth, b.origin.z, size.depth);
    }
    if (!ranges_meet(device_address(a.address), span_bytes(a.layout), device_address(b.address), span_bytes(b.layout)))
        return false;

    // Two parts of one image interleave without touching, so walk both lists of rows, which ascend.
    const std::size_t bytes = a.layout.row_bytes();
    for (std::size_t i = 0, j = 0; i < row_count(a) && j < row_count(b);) {
        const sys::Deviceptr row_a = device_address(row_address(a, i));
        const sys::Deviceptr row_b = device_address(row_address(b, j));
        if (ranges_meet(row_a, bytes, row_b, bytes))
            return true;
        ++(row_a < row_b ? i : j);
    }
    return false;
}

} // namespace latecu::detail
