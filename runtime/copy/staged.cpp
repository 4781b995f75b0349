#include "runtime/copy/staged.hpp"

#include "api/copy/staging.hpp"
#include "api/core/capture_mode.hpp"
#include "runtime/core/start.hpp"

#include <iterator>
#include <optional>

namespace latecu::runtime {
namespace {

/// Staging takes nothing smaller, so these are spared the questions below.
constexpr size_t least_bytes = 256 << 10;

/// Pageable, or device memory of the current device that has all the rows in one allocation. Otherwise nothing.
std::optional<MemoryKind> kind_of(const void* address, size_t pitch, const Rows& rows) {
    unsigned type = 0, is_managed = 0;
    int device = 0;
    sys::Deviceptr start = 0;
    size_t size = 0;
    sys::PointerAttribute questions[] = {sys::pointer_attribute_memory_type, sys::pointer_attribute_is_managed,
                                         sys::pointer_attribute_device_ordinal};
    void* answers[] = {&type, &is_managed, &device};
    if (try_call(&Driver::PointerGetAttributes, std::size(questions), +questions, +answers, address) != cudaSuccess)
        return std::nullopt;
    if (type == 0)
        return address != nullptr ? std::optional(MemoryKind::pageable) : std::nullopt;
    if (type != sys::memorytype_device || is_managed != 0 || device != current_device() ||
        try_call(&Driver::MemGetAddressRange_v2, &start, &size, address) != cudaSuccess)
        return std::nullopt;
    const size_t room = start + size - twin<sys::Deviceptr>(address);
    const bool fits = rows.width <= room && rows.height - 1 <= (room - rows.width) / pitch;
    return fits ? std::optional(MemoryKind::device) : std::nullopt;
}

bool may_block(cudaStream_t stream) {
    cudaStreamCaptureStatus status{};
    return try_call(&Driver::StreamIsCapturing, stream, &status) == cudaSuccess &&
           status == cudaStreamCaptureStatusNone;
}

} // namespace

bool try_staged_copy(const Rows& rows, cudaMemcpyKind kind, cudaStream_t stream) {
    if (rows.width * rows.height < least_bytes || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyHostToHost)
        return false;
    const auto from = kind_of(rows.from, rows.from_pitch, rows), to = kind_of(rows.to, rows.to_pitch, rows);
    if (!from || !to || from == to || !may_block(stream))
        return false;
    if (kind != cudaMemcpyDefault && (kind == cudaMemcpyHostToDevice) != (to == MemoryKind::device))
        return false;

    const ContextRef context = ContextRef::from_native(current_context());
    const auto region = [&](MemoryKind memory, const void* address, size_t pitch) {
        const detail::Layout layout = detail::make_layout(1, {rows.width, rows.height}, {pitch});
        return detail::foreign_region(memory, address, layout, detail::Access::anchor(context));
    };
    const detail::RelaxedCaptureMode relaxed;
    return detail::try_staged_copy(region(*from, rows.from, rows.from_pitch), region(*to, rows.to, rows.to_pitch),
                                   context, stream != nullptr ? stream : sys::stream_legacy());
}

} // namespace latecu::runtime
