// What a copy promises: the checks before it, and what is complete when it returns.
#include "api/copy/copy.hpp"

#include "api/copy/staging.hpp"
#include "api/copy/transfer.hpp"
#include "api/core/capture.hpp"

#include <cstring>

namespace latecu::detail {
namespace {

bool is_linear(const Region& region) {
    return region.kind != MemoryKind::array && row_count(region) == 1;
}

void copy_on_cpu(const Region& from, const Region& to) {
    for (std::size_t row = 0; row < row_count(from); ++row)
        std::memcpy(row_address(to, row), row_address(from, row), from.layout.row_bytes());
}

bool is_done(const StreamBase& stream) {
    const RelaxedCaptureMode relaxed;
    return stream.query();
}

void copy_on_stream(const Region& from, const Region& to, const StreamBase& stream) {
    const ContextGuard guard(stream);
    const bool pageable_source = from.kind == MemoryKind::pageable;
    const bool pageable_target = to.kind == MemoryKind::pageable;
    if (pageable_source || pageable_target) {
        refuse_if_capturing(stream, "copy", "a copy of pageable memory; use a PinnedBuffer");
        if (on_host(from) && on_host(to)) {
            stream.synchronize();
            return copy_on_cpu(from, to);
        }
        if (try_staged_copy(from, to, stream.context(), stream.native()))
            return;
    }
    const bool must_finish =
        pageable_target || (pageable_source && gpu_reads_in_place(from, stream.context().device().info()));
    try {
        transfer(from, to, {stream.native()});
        note_use(from, stream);
        note_use(to, stream);
    } catch (...) {
        // Part of the copy may be under way, and the caller is about to let the memory go.
        if ((on_host(from) || on_host(to)) && this_thread.capture == nullptr)
            static_cast<void>(try_call<&Driver::StreamSynchronize>(stream.native()));
        throw;
    }
    // The driver has usually waited already, though it does not promise to. Asking is then quicker than synchronising.
    if (must_finish && !is_done(stream))
        stream.synchronize();
}

void copy_and_wait(const Region& from, const Region& to) {
    wait_until_idle(from);
    wait_until_idle(to);
    if (on_host(from) && on_host(to))
        return copy_on_cpu(from, to);
    const ContextRef context = context_of(on_host(to) ? from.anchor : to.anchor);
    const ContextGuard guard(context);
    refuse_if_legacy_stream_is_captured("copy");
    if (try_staged_copy(from, to, context, sys::stream_legacy()))
        return;
    transfer(from, to, {});
    call<&Driver::StreamSynchronize>(sys::stream_legacy());
}

} // namespace

std::pair<Region, Region> match_for_copy(const Region& from, const Region& to) {
    require_value(from, "source of the copy");
    require_value(to, "destination of the copy");
    refuse_if_stale(from, "copy");
    refuse_if_stale(to, "copy");
    if (from.layout.element_size != to.layout.element_size)
        refuse("copy", text("the source's elements have {} bytes and the destination's {}", from.layout.element_size,
                            to.layout.element_size));

    std::pair matched{from, to};
    if (from.layout.extent != to.layout.extent) {
        if (from.layout.count() != to.layout.count() || !(is_linear(from) || is_linear(to)))
            refuse("copy", text("the source has {} elements and the destination {}", extent_text(from.layout.extent),
                                extent_text(to.layout.extent)));
        if (is_linear(from))
            matched.first = reshape(from, to.layout.extent, {}, 3);
        else
            matched.second = reshape(to, from.layout.extent, {}, 3);
    }
    if (overlap(matched.first, matched.second))
        refuse("copy", "the source and the destination overlap");
    return matched;
}

bool gpu_reads_in_place(const Region& pageable, const DeviceInfo& device) {
    sys::PointerAttribute attribute = sys::pointer_attribute_memory_type;
    unsigned type = 0;
    void* answer = &type;
    call<&Driver::PointerGetAttributes>(1U, &attribute, &answer, device_address(pageable.address));
    return type != 0 || device.attribute(sys::device_attribute_pageable_memory_access_uses_host_page_tables) == 1;
}

void wait_until_idle(const Region& region) {
    if (region.anchor.resource != nullptr)
        region.anchor.resource->wait_until_idle();
}

void note_use(const Region& region, const StreamBase& stream) {
    if (region.anchor.resource != nullptr)
        region.anchor.resource->note_use(stream);
}

void copy(const Region& from, const Region& to, const StreamBase* stream) {
    if (stream != nullptr)
        require_usable(*stream);
    const auto [source, target] = match_for_copy(from, to);
    if (source.layout.count() == 0)
        return;
    // A registration whose end was postponed may cover these addresses, and still hold the pages that they once had.
    if (from.kind == MemoryKind::pageable || to.kind == MemoryKind::pageable)
        destroy_deferred(Cost::blocking);
    if (stream != nullptr)
        copy_on_stream(source, target, *stream);
    else
        copy_and_wait(source, target);
}

} // namespace latecu::detail
