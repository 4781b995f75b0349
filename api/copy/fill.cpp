// Fills. The driver can repeat one, two or four bytes; any other element is written once and then doubled by copying.
#include "api/copy/fill.hpp"

#include "api/copy/copy.hpp"
#include "api/copy/transfer.hpp"
#include "api/core/capture.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace latecu::detail {
namespace {

using Bytes = std::span<const std::byte>;

void fill_on_cpu(const Region& to, Bytes value) {
    for (std::size_t row = 0; row < row_count(to); ++row) {
        std::byte* const start = row_address(to, row);
        for (std::size_t offset = 0; offset < to.layout.row_bytes(); offset += value.size())
            std::memcpy(start + offset, value.data(), value.size());
    }
}

void set_linear(const void* address, std::size_t bytes, Word word, Queue queue) {
    const sys::Deviceptr at = device_address(address);
    const std::size_t count = bytes / word.size;
    if (word.size == 1)
        queue.issue<&Driver::MemsetD8_v2, &Driver::MemsetD8Async>(at, static_cast<std::uint8_t>(word.value), count);
    else if (word.size == 2)
        queue.issue<&Driver::MemsetD16_v2, &Driver::MemsetD16Async>(at, static_cast<std::uint16_t>(word.value), count);
    else
        queue.issue<&Driver::MemsetD32_v2, &Driver::MemsetD32Async>(at, word.value, count);
}

void set_rows(const void* address, const Layout& layout, std::size_t rows, Word word, Queue queue) {
    const sys::Deviceptr at = device_address(address);
    const std::size_t pitch = layout.pitch.row;
    const std::size_t count = layout.row_bytes() / word.size;
    if (word.size == 1)
        queue.issue<&Driver::MemsetD2D8_v2, &Driver::MemsetD2D8Async>(at, pitch, static_cast<std::uint8_t>(word.value),
                                                                      count, rows);
    else if (word.size == 2)
        queue.issue<&Driver::MemsetD2D16_v2, &Driver::MemsetD2D16Async>(
            at, pitch, static_cast<std::uint16_t>(word.value), count, rows);
    else
        queue.issue<&Driver::MemsetD2D32_v2, &Driver::MemsetD2D32Async>(at, pitch, word.value, count, rows);
}

void set_words(const Region& to, Word word, Queue queue) {
    const Layout& layout = to.layout;
    if (is_contiguous(to))
        return set_linear(to.address, span_bytes(layout), word, queue);
    if (layout.pitch.row > largest_pitch) {
        for (std::size_t row = 0; row < row_count(to); ++row)
            set_linear(row_address(to, row), layout.row_bytes(), word, queue);
        return;
    }
    const bool evenly_spaced = layout.pitch.slice == layout.pitch.row * layout.extent.height;
    const std::size_t rows = evenly_spaced ? row_count(to) : layout.extent.height;
    for (std::size_t row = 0; row < row_count(to); row += rows)
        set_rows(row_address(to, row), layout, rows, word, queue);
}

void write_first_element(const Region& to, Bytes value, const StreamBase* stream, Queue queue) {
    const Region first = part_of(to, {}, {1, 1});
    if (to.kind == MemoryKind::array)
        return copy(foreign_region(MemoryKind::pageable, value.data(), make_layout(value.size(), {1, 1}), {}), first,
                    stream);
    // Word by word rather than by an upload, which could block and could not be captured.
    const std::size_t step = (device_address(to.address) | value.size()) % 4 == 0 ? 4 : 1;
    for (std::size_t offset = 0; offset < value.size(); offset += step) {
        Word word{.size = static_cast<unsigned>(step)};
        std::memcpy(&word.value, &value[offset], step);
        set_linear(row_address(first, 0) + offset, step, word, queue);
    }
}

/// Spreads the first element along the first row, that down the first slice, and that through the rest.
void spread_first_element(const Region& to, Queue queue) {
    Extent filled{1, 1, 1};
    for (const auto& [size, position] : {std::pair{&Extent::width, &Offset::x}, std::pair{&Extent::height, &Offset::y},
                                         std::pair{&Extent::depth, &Offset::z}}) {
        while (filled.*size < to.layout.extent.*size) {
            Extent part = filled;
            part.*size = std::min(filled.*size, to.layout.extent.*size - filled.*size);
            Offset next;
            next.*position = filled.*size;
            transfer(part_of(to, {}, part), part_of(to, next, part), queue);
            filled.*size += part.*size;
        }
    }
}

void fill_on_device(const Region& to, Bytes value, const StreamBase* stream) {
    const Queue queue{stream != nullptr ? stream->native() : nullptr};
    if (const std::optional<Word> word = repeating_word(to, value))
        return set_words(to, *word, queue);
    write_first_element(to, value, stream, queue);
    spread_first_element(to, queue);
}

void fill_on_stream(const Region& to, Bytes value, const StreamBase& stream) {
    const ContextGuard guard(stream);
    if (to.kind == MemoryKind::pageable) {
        refuse_if_capturing(stream, "fill", "a fill of pageable memory; use a PinnedBuffer");
        stream.synchronize();
        return fill_on_cpu(to, value);
    }
    if (to.kind == MemoryKind::array)
        refuse_if_capturing(stream, "fill", "a fill of an array; fill a DeviceBuffer and copy that");

    if (to.kind == MemoryKind::pinned)
        stream.enqueue([to, kept = std::vector(value.begin(), value.end())] { fill_on_cpu(to, kept); });
    else
        fill_on_device(to, value, &stream);
    note_use(to, stream);
}

void fill_and_wait(const Region& to, Bytes value) {
    wait_until_idle(to);
    if (on_host(to))
        return fill_on_cpu(to, value);
    const ContextGuard guard(context_of(to.anchor));
    refuse_if_legacy_stream_is_captured("fill");
    fill_on_device(to, value, nullptr);
    call<&Driver::StreamSynchronize>(sys::stream_legacy());
}

} // namespace

void check_fill(const Region& to, std::size_t value_size) {
    require_value(to, "destination of the fill");
    refuse_if_stale(to, "fill");
    if (value_size != to.layout.element_size)
        refuse("fill", text("the value has {} bytes and the elements {}", value_size, to.layout.element_size));
}

std::optional<Word> repeating_word(const Region& to, Bytes value) noexcept {
    if (to.kind == MemoryKind::array)
        return std::nullopt;
    const Layout& layout = to.layout;
    const std::size_t must_divide =
        value.size() | device_address(to.address) | (is_contiguous(to) ? 0 : layout.pitch.row | layout.pitch.slice);
    for (const unsigned size : {1U, 2U, 4U}) {
        if (must_divide % size == 0 && std::equal(value.begin() + size, value.end(), value.begin())) {
            Word word{.size = size};
            std::memcpy(&word.value, value.data(), size);
            return word;
        }
    }
    return std::nullopt;
}

void refuse_fill_value(double value, std::size_t element_size) {
    refuse("fill", text("these elements of {} byte(s) cannot hold {}; cast it if that is meant", element_size, value));
}

void fill(const Region& to, Bytes value, const StreamBase* stream) {
    if (stream != nullptr)
        require_usable(*stream);
    check_fill(to, value.size());
    if (to.layout.count() == 0)
        return;
    if (stream != nullptr)
        fill_on_stream(to, value, *stream);
    else
        fill_and_wait(to, value);
}

} // namespace latecu::detail
