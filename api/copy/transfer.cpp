#include "api/copy/transfer.hpp"

#include "api/core/capture.hpp"

#include <latecu/device_buffer.hpp>

#include <algorithm>

namespace latecu::detail {
namespace {

sys::Array array_of(const Region& region) {
    return static_cast<sys::Array>(region.address);
}

std::size_t x_in_bytes(const Region& region) {
    return region.origin.x * region.layout.element_size;
}

void transfer_linear(const Region& from, const Region& to, Queue queue) {
    const std::size_t bytes = span_bytes(from.layout);
    const sys::Deviceptr source = device_address(from.address);
    const sys::Deviceptr target = device_address(to.address);
    if (on_host(from) && on_host(to))
        queue.issue<&Driver::Memcpy, &Driver::MemcpyAsync>(target, source, bytes);
    else if (on_host(from))
        queue.issue<&Driver::MemcpyHtoD_v2, &Driver::MemcpyHtoDAsync_v2>(target, from.address, bytes);
    else if (on_host(to))
        queue.issue<&Driver::MemcpyDtoH_v2, &Driver::MemcpyDtoHAsync_v2>(to.address, source, bytes);
    else
        queue.issue<&Driver::MemcpyDtoD_v2, &Driver::MemcpyDtoDAsync_v2>(target, source, bytes);
}

/// One-dimensional arrays have functions of their own, though on a stream only for the host.
void transfer_flat_array(const Region& from, const Region& to, Queue queue) {
    const std::size_t bytes = from.layout.row_bytes();
    if (on_host(from))
        queue.issue<&Driver::MemcpyHtoA_v2, &Driver::MemcpyHtoAAsync_v2>(array_of(to), x_in_bytes(to), from.address,
                                                                         bytes);
    else if (on_host(to))
        queue.issue<&Driver::MemcpyAtoH_v2, &Driver::MemcpyAtoHAsync_v2>(to.address, array_of(from), x_in_bytes(from),
                                                                         bytes);
    else if (!from.flat_array)
        call<&Driver::MemcpyDtoA_v2>(array_of(to), x_in_bytes(to), device_address(from.address), bytes);
    else if (!to.flat_array)
        call<&Driver::MemcpyAtoD_v2>(device_address(to.address), array_of(from), x_in_bytes(from), bytes);
    else
        call<&Driver::MemcpyAtoA_v2>(array_of(to), x_in_bytes(to), array_of(from), x_in_bytes(from), bytes);
}

/// The distance between rows as the driver wants it. Where slices have one row, it is the distance between those.
std::size_t row_pitch(const Layout& layout) {
    if (layout.extent.height > 1)
        return layout.pitch.row;
    return layout.extent.depth > 1 ? layout.pitch.slice : layout.row_bytes();
}

/// The source or the destination of a 3D copy, in the driver's terms.
struct Endpoint {
    sys::Memorytype type = sys::memorytype_device;
    void* host = nullptr;
    sys::Deviceptr device = 0;
    sys::Array array = nullptr;
    std::size_t pitch = 0;
    std::size_t rows = 0;
};

Endpoint endpoint_of(const Region& region) {
    if (region.kind == MemoryKind::array)
        return {.type = sys::memorytype_array, .array = array_of(region)};
    const Layout& layout = region.layout;
    const std::size_t pitch = row_pitch(layout);
    const std::size_t rows = layout.extent.depth > 1 ? layout.pitch.slice / pitch : layout.extent.height;
    if (on_host(region))
        return {.type = sys::memorytype_host, .host = region.address, .pitch = pitch, .rows = rows};
    // Managed memory too: a graph may not call it unified if any device lacks concurrent managed access.
    return {.type = sys::memorytype_device, .device = device_address(region.address), .pitch = pitch, .rows = rows};
}

template <class Parameters>
Parameters parameters_for(const Region& from, const Region& to) {
    const Endpoint source = endpoint_of(from);
    const Endpoint target = endpoint_of(to);
    return {.srcXInBytes = x_in_bytes(from),
            .srcY = from.origin.y,
            .srcZ = from.origin.z,
            .srcMemoryType = source.type,
            .srcHost = source.host,
            .srcDevice = source.device,
            .srcArray = source.array,
            .srcPitch = source.pitch,
            .srcHeight = source.rows,
            .dstXInBytes = x_in_bytes(to),
            .dstY = to.origin.y,
            .dstZ = to.origin.z,
            .dstMemoryType = target.type,
            .dstHost = target.host,
            .dstDevice = target.device,
            .dstArray = target.array,
            .dstPitch = target.pitch,
            .dstHeight = target.rows,
            .WidthInBytes = from.layout.row_bytes(),
            .Height = from.layout.extent.height,
            .Depth = from.layout.extent.depth};
}

/// Copies slice by slice, or a single slice row by row.
void transfer_in_parts(const Region& from, const Region& to, Queue queue) {
    const Extent& whole = from.layout.extent;
    const bool slices = whole.depth > 1;
    const Extent part{whole.width, slices ? whole.height : 1};
    for (std::size_t index = 0; index < (slices ? whole.depth : whole.height); ++index) {
        const Offset offset = slices ? Offset{0, 0, index} : Offset{0, index};
        transfer(part_of(from, offset, part), part_of(to, offset, part), queue);
    }
}

void transfer_between_contexts(const Region& from, const Region& to, Queue queue) {
    auto parameters = parameters_for<sys::Memcpy3dPeer>(from, to);
    parameters.srcContext = from.anchor.context;
    parameters.dstContext = to.anchor.context;
    queue.issue<&Driver::Memcpy3DPeer, &Driver::Memcpy3DPeerAsync>(&parameters);
}

/// Copies by way of linear memory, a few layers at a time.
void transfer_between_layers(const Region& from, const Region& to, Queue queue) {
    const StreamRef stream =
        StreamRef::from_native(ContextRef::current(), queue.stream != nullptr ? queue.stream : sys::stream_legacy());
    refuse_if_capturing(stream, "copy", "a copy between the layers of one array; go through a DeviceBuffer");

    constexpr std::size_t scratch_bytes = 16 << 20;
    const Layout& layout = from.layout;
    Extent part = layout.extent;
    part.depth = std::clamp<std::size_t>(scratch_bytes / (layout.row_bytes() * part.height), 1, part.depth);
    const Region scratch = allocate_device(stream, make_layout(layout.element_size, part), nullptr);
    const auto freed_in_order = Retained<>::adopt(scratch.anchor.resource);
    for (std::size_t z = 0; z < layout.extent.depth; z += part.depth) {
        part.depth = std::min(part.depth, layout.extent.depth - z);
        transfer(part_of(from, {0, 0, z}, part), part_of(scratch, {}, part), queue);
        transfer(part_of(scratch, {}, part), part_of(to, {0, 0, z}, part), queue);
    }
}

} // namespace

bool crosses_layers(const Region& from, const Region& to) {
    if (from.kind != MemoryKind::array || from.address != to.address || from.origin.z == to.origin.z)
        return false;
    const ContextGuard guard(context_of(from.anchor));
    const auto array = ask<sys::Array3dDescriptor, &Driver::Array3DGetDescriptor_v2>(array_of(from));
    return (array.Flags & (sys::array3d_layered | sys::array3d_cubemap)) != 0;
}

bool is_describable(const Region& region) noexcept {
    if (region.kind == MemoryKind::array)
        return true;
    // The driver measures a slice in rows.
    const std::size_t pitch = row_pitch(region.layout);
    return pitch <= largest_pitch && (region.layout.extent.depth == 1 || region.layout.pitch.slice % pitch == 0);
}

sys::Memcpy3d describe(const Region& from, const Region& to) noexcept {
    return parameters_for<sys::Memcpy3d>(from, to);
}

void transfer(const Region& from, const Region& to, Queue queue) {
    if (is_contiguous(from) && is_contiguous(to))
        return transfer_linear(from, to, queue);
    if (!is_describable(from) || !is_describable(to))
        return transfer_in_parts(from, to, queue);

    if (crosses_layers(from, to))
        return transfer_between_layers(from, to, queue);

    const bool involves_host = on_host(from) || on_host(to);
    if (!involves_host && from.anchor.context != to.anchor.context)
        return transfer_between_contexts(from, to, queue);

    const auto flat = [](const Region& region) { return region.flat_array || is_contiguous(region); };
    if (flat(from) && flat(to) && (involves_host || queue.stream == nullptr))
        return transfer_flat_array(from, to, queue);

    const sys::Memcpy3d parameters = describe(from, to);
    try {
        queue.issue<&Driver::Memcpy3D_v2, &Driver::Memcpy3DAsync_v2>(&parameters);
    } catch (const Error& error) {
        // Within a device, a driver may refuse pitches that it did not hand out itself.
        if (error.code() != sys::error_invalid_value || involves_host || row_count(from) == 1)
            throw;
        transfer_in_parts(from, to, queue);
    }
}

} // namespace latecu::detail
