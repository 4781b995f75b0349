// Checks the two ends of a copy, and moves its bytes.
#include "emulator/driver/copy/boxes.hpp"
#include "emulator/driver/copy/rows.hpp"
#include "emulator/driver/texture/arrays.hpp"
#include "support/text.hpp"

#include <cstring>

namespace latecu::emulator {
namespace {

Box array_box(const CopyOperand& end, Extent extent) {
    const auto array = get<Array>(end.array);
    const Shape& shape = array->shape;
    const std::size_t element = element_size(shape.Format, shape.NumChannels), pitch = shape.row_bytes();
    require(end.x % element == 0 && extent.width % element == 0, "the copy splits an element of the array");
    require(checked_add(end.x, extent.width) <= pitch && checked_add(end.y, extent.height) <= shape.rows() &&
                checked_add(end.z, extent.depth) <= shape.slices(),
            "the copy overruns the array");
    const std::size_t slice_pitch = pitch * shape.rows();
    return {array->storage.get() + end.z * slice_pitch + end.y * pitch + end.x, pitch, slice_pitch, nullptr, array};
}

Box linear_box(const CopyOperand& end, Extent extent) {
    const std::size_t pitch = end.pitch ? end.pitch : checked_add(end.x, extent.width),
                      height = end.height ? end.height : checked_add(end.y, extent.height);
    const std::size_t slice_pitch = extent.depth > 1 || end.z > 0 ? checked_multiply(pitch, height) : 0;
    const auto offset = [&](std::size_t x, std::size_t y, std::size_t z) {
        return checked_add(checked_add(checked_multiply(z, slice_pitch), checked_multiply(y, pitch)), x);
    };
    const std::size_t first = offset(end.x, end.y, end.z);
    const std::size_t size = checked_add(first, offset(extent.width, extent.height - 1, extent.depth - 1));
    const Range range = end.type == sys::memorytype_host     ? host_range(pointer_to(end.address), size)
                        : end.type == sys::memorytype_device ? device_range(end.address, size)
                                                             : unified_range(end.address, size);
    Box box{range.data + first, pitch, slice_pitch, range.allocation, nullptr};
    // In pools and mappings, a GPU leaves the offsets out of these checks.
    const bool counts_offsets = !box.is(Allocation::pooled) && !box.is(Allocation::mapped);
    require(pitch >= checked_add(counts_offsets ? end.x : 0, extent.width), "a row does not fit in its pitch");
    require(height >= checked_add(counts_offsets ? end.y : 0, extent.height), "the rows do not fit in a slice");
    return box;
}

Box box_of(const CopyOperand& end, Extent extent) {
    require(end.type >= sys::memorytype_host && end.type <= sys::memorytype_unified, "unknown memory type");
    return end.type == sys::memorytype_array ? array_box(end, extent) : linear_box(end, extent);
}

std::string describe(const CopyOperand& end) {
    return end.type == sys::memorytype_array ? "an array" : describe_address(end.address);
}

std::byte* row_start(const Box& box, Extent extent, std::size_t row) {
    return box.data + row / extent.height * box.slice_pitch + row % extent.height * box.pitch;
}

// From its first byte to its last, with the padding between.
std::span<std::byte> span_of(const Box& box, Extent extent) {
    return {box.data, row_start(box, extent, extent.height * extent.depth - 1) + extent.width};
}

void record_use(MemoryUse kind, const Box& box, Extent extent) {
    TaskRecord* const task = running_task();
    if (!task || box.is_pageable())
        return;
    const std::shared_ptr<ContextObject> owner = box.array ? box.array : box.allocation;
    for (std::size_t row = 0; row < extent.height * extent.depth; ++row)
        task->use(kind, owner, row_start(box, extent, row), extent.width);
}

} // namespace

CheckedCopy check_copy(const CopyRequest& request) {
    try {
        return {box_of(request.from, request.extent), box_of(request.to, request.extent), request.extent};
    } catch (const Refusal& refusal) {
        refuse(refusal.code, detail::text("{}. The source is {}; the destination is {}", refusal.why,
                                          describe(request.from), describe(request.to)));
    }
}

CheckedCopy remapped(CheckedCopy copy) {
    for (Box* box : {&copy.from, &copy.to})
        if (box->is(Allocation::mapped) && !box->allocation->alive)
            box->allocation = remapped_range(address_of(box->data), span_of(*box, copy.extent).size()).allocation;
    return copy;
}

void move_bytes(const CheckedCopy& copy) {
    for (const Box* box : {&copy.from, &copy.to}) {
        Range{box->data, box->allocation}.use();
        if (box->array)
            box->array->require_usable();
    }
    const Extent extent = copy.extent;
    record_use(MemoryUse::read, copy.from, extent);
    record_use(MemoryUse::write, copy.to, extent);
    WriteTracker* const record = copy.to.allocation ? copy.to.allocation->written.get() : nullptr;
    const WriteTracker* const source = copy.from.allocation ? copy.from.allocation->written.get() : nullptr;
    const auto move = [&](std::size_t row, std::size_t offset, std::size_t size) {
        std::byte* const place = row_start(copy.to, extent, row) + offset;
        const std::byte* const from = row_start(copy.from, extent, row) + offset;
        std::memmove(place, from, size);
        if (record)
            record->mark_copied(place, from, size, source);
    };
    const std::size_t rows = extent.height * extent.depth;
    const std::span read = span_of(copy.from, extent), written = span_of(copy.to, extent);
    if (read.data() >= written.data() + written.size() || written.data() >= read.data() + read.size())
        return for_each_row(extent.width, rows, {read, written}, std::ref(move));
    for (std::size_t row = 0; row < rows; ++row) // Parts that overlap cannot run side by side.
        move(row, 0, extent.width);
}

} // namespace latecu::emulator
