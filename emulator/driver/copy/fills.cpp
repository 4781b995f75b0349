// The memset functions. Each is treated as a 2D fill.
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/copy/rows.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/memory/memory.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

template <class T>
void store_rows(const Range& range, const sys::MemsetNodeParams& fill) {
    std::byte* const start = range.use();
    const auto store = [&](std::size_t row, std::size_t offset, std::size_t size) {
        std::byte* const place = start + row * fill.pitch + offset;
        std::fill_n(reinterpret_cast<T*>(place), size / sizeof(T), static_cast<T>(fill.value));
        if (WriteTracker* written = range.written())
            written->mark(place, size);
    };
    const std::size_t width = fill.width * sizeof(T);
    for (std::size_t row = 0; running_task() && row < fill.height; ++row)
        range.record_use(MemoryUse::write, row * fill.pitch, width);
    for_each_row(width, fill.height, {{start, (fill.height - 1) * fill.pitch + width}}, std::ref(store));
}

Range range_to_fill(sys::Deviceptr address, std::size_t size) {
    try {
        return device_range(address, size);
    } catch (const Refusal& refusal) {
        refuse(refusal.code, refusal.why + ". The destination is " + describe_address(address));
    }
}

Work checked_fill(const sys::MemsetNodeParams& fill, bool is_node) {
    const std::size_t element = fill.elementSize, row = checked_multiply(fill.width, element);
    require(element == 1 || element == 2 || element == 4, "an element has 1, 2 or 4 bytes");
    require(row > 0 && fill.height > 0, "the fill is empty");
    require(fill.dst % element == 0, "the address is misaligned");
    require(fill.height == 1 || (fill.pitch >= row && fill.pitch % element == 0), "the pitch is short or misaligned");
    const std::size_t size = checked_add(checked_multiply(fill.height - 1, fill.pitch), row);
    const Range range = range_to_fill(fill.dst, size);
    const bool follows_mapping = is_node && range.allocation->kind == Allocation::mapped;
    const auto store = element == 1   ? store_rows<std::uint8_t>
                       : element == 2 ? store_rows<std::uint16_t>
                                      : store_rows<std::uint32_t>;
    std::vector<std::uint64_t> fixed{fill.height};
    if (fill.height > 1)
        fixed.insert(fixed.end(), {fill.width, fill.pitch, element});
    return {.type = sys::graph_node_type_memset,
            .label = "fill of " + std::to_string(row * fill.height) + " bytes",
            .run = [=] { store(follows_mapping ? remapped_range(fill.dst, size) : range, fill); },
            .fixed = std::move(fixed),
            .params = is_node ? std::make_shared<NodeParams>(fill) : nullptr};
}

template <class T>
void fill_rows_async(sys::Deviceptr to, std::size_t pitch, T value, std::size_t width, std::size_t height,
                     sys::Stream where) {
    const auto stream = get_stream(where);
    if (width == 0 || height == 0)
        return;
    submit(*stream, checked_fill({to, pitch, value, sizeof(T), width, height}, stream->capture != nullptr));
}

// A fill of device memory returns early even in its blocking form.
template <class T>
void fill_rows(sys::Deviceptr to, std::size_t pitch, T value, std::size_t width, std::size_t height) {
    const auto stream = get_stream(nullptr);
    if (width != 0 && height != 0)
        forbid_on_captured(*stream);
    fill_rows_async(to, pitch, value, width, height, nullptr);
    if (blocks_caller(*stream->context, find_allocation(to).get()))
        wait_for(tails(*stream));
}

template <class T>
void fill_async(sys::Deviceptr to, T value, std::size_t count, sys::Stream stream) {
    fill_rows_async(to, 0, value, count, 1, stream);
}

template <class T>
void fill(sys::Deviceptr to, T value, std::size_t count) {
    fill_rows(to, 0, value, count, 1);
}

} // namespace

Work fill_work(const sys::MemsetNodeParams& fill) {
    return checked_fill(fill, true);
}

void model_fills(Model& cu) {
    cu.MemsetD8_v2 = fill;
    cu.MemsetD16_v2 = fill;
    cu.MemsetD32_v2 = fill;
    cu.MemsetD8Async = fill_async;
    cu.MemsetD16Async = fill_async;
    cu.MemsetD32Async = fill_async;
    cu.MemsetD2D8_v2 = fill_rows;
    cu.MemsetD2D16_v2 = fill_rows;
    cu.MemsetD2D32_v2 = fill_rows;
    cu.MemsetD2D8Async = fill_rows_async;
    cu.MemsetD2D16Async = fill_rows_async;
    cu.MemsetD2D32Async = fill_rows_async;
}

} // namespace latecu::emulator
