// Managed memory: allocating it, prefetching it, advice and attachment.
#include <latecu/managed_buffer.hpp>

#include "api/core/capture.hpp"
#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"

#include <array>

namespace latecu {

using namespace detail;

namespace {

unsigned flags_of(Attachment attachment) {
    if (attachment == Attachment::one_stream)
        return sys::mem_attach_single;
    return attachment == Attachment::host ? sys::mem_attach_host : sys::mem_attach_global;
}

sys::MemLocation as_location(const Location& location) {
    if (const auto& device = location.device())
        return {.type = sys::mem_location_type_device, .id = device->ordinal()};
    return {.type = sys::mem_location_type_host};
}

/// A location as drivers before CUDA 12.2 take it.
sys::Device as_device(const Location& location) {
    return location.device() ? location.device()->native() : sys::device_cpu;
}

bool pages_migrate(Device device) {
    return device.attribute(sys::device_attribute_concurrent_managed_access) != 0;
}

bool takes_hints(const ManagedSpan<const void>& memory, const Location& location) {
    return !memory.empty() && pages_migrate(location.device() ? *location.device() : memory.context().device());
}

void give_advice(const ManagedSpan<const void>& memory, Advice advice, const Location& location, bool set) {
    using Pair = std::array<sys::MemAdvise, 2>;
    constexpr std::array unset_and_set{
        Pair{sys::mem_advise_unset_read_mostly, sys::mem_advise_set_read_mostly},
        Pair{sys::mem_advise_unset_preferred_location, sys::mem_advise_set_preferred_location},
        Pair{sys::mem_advise_unset_accessed_by, sys::mem_advise_set_accessed_by}};
    const sys::MemAdvise code = unset_and_set.at(static_cast<std::size_t>(advice))[set ? 1 : 0];

    const ContextGuard guard(memory);
    if (!takes_hints(memory, location))
        return;
    const sys::Deviceptr address = device_address(memory.data());
    if (has<&Driver::MemAdvise_v2>())
        call<&Driver::MemAdvise_v2>(address, memory.size_bytes(), code, as_location(location));
    else
        call<&Driver::MemAdvise>(address, memory.size_bytes(), code, as_device(location));
}

int range_attribute(const ManagedSpan<const void>& memory, sys::MemRangeAttribute which) {
    return ask<int, &Driver::MemRangeGetAttribute>(sizeof(int), which, device_address(memory.data()),
                                                   memory.size_bytes());
}

std::optional<Location> range_location(const ManagedSpan<const void>& memory, sys::MemRangeAttribute which) {
    const sys::Device device = range_attribute(memory, which);
    if (device == sys::device_invalid)
        return std::nullopt;
    return device == sys::device_cpu ? Location::host() : Location(Device::from_native(device));
}

} // namespace

Region detail::allocate_managed(ContextRef context, const Layout& layout, const ManagedOptions& options) {
    if (options.attachment == Attachment::one_stream)
        refuse("ManagedBuffer", "a buffer cannot start out attached to one stream; call attach() afterwards");
    const ContextGuard guard(context);
    context.device().require(Feature::managed_memory);
    auto memory = make_resource<PlainAllocation>(Access::anchor(context));
    if (const std::size_t bytes = span_bytes(layout); bytes != 0)
        allocate<&Driver::MemAllocManaged>(context, bytes, &memory->handle, bytes, flags_of(options.attachment));
    return into_region(std::move(memory), MemoryKind::managed, layout);
}

void prefetch(StreamRef stream, ManagedSpan<const void> memory, Location to) {
    require_usable(memory);
    const ContextGuard guard(stream);
    refuse_if_capturing(stream, "prefetch", "a prefetch; make it before the graph is launched");
    if (!takes_hints(memory, to))
        return;
    const sys::Deviceptr address = device_address(memory.data());
    if (has<&Driver::MemPrefetchAsync_v2>())
        call<&Driver::MemPrefetchAsync_v2>(address, memory.size_bytes(), as_location(to), 0U, stream.native());
    else
        call<&Driver::MemPrefetchAsync>(address, memory.size_bytes(), as_device(to), stream.native());
}

void advise(ManagedSpan<const void> memory, Advice advice, Location location) {
    give_advice(memory, advice, location, true);
}

void withdraw_advice(ManagedSpan<const void> memory, Advice advice, Location location) {
    give_advice(memory, advice, location, false);
}

ManagedInfo managed_info(ManagedSpan<const void> memory) {
    const ContextGuard guard(memory);
    if (!takes_hints(memory, Location::host()))
        return {};
    return {.read_mostly = range_attribute(memory, sys::mem_range_attribute_read_mostly) != 0,
            .preferred_location = range_location(memory, sys::mem_range_attribute_preferred_location),
            .last_prefetch = range_location(memory, sys::mem_range_attribute_last_prefetch_location)};
}

void attach(StreamRef stream, ManagedSpan<const void> buffer, Attachment attachment) {
    require_usable(buffer);
    const ContextGuard guard(stream);
    refuse_if_capturing(stream, "attach", "an attachment; make it before the graph is launched");
    if (buffer.empty())
        return;
    const sys::Result result = try_call<&Driver::StreamAttachMemAsync>(stream.native(), device_address(buffer.data()),
                                                                       buffer.size_bytes(), flags_of(attachment));
    if (result != sys::success)
        fail(result, name_of<&Driver::StreamAttachMemAsync>(),
             result == sys::error_invalid_value ? "It takes a whole buffer, and a stream other than the legacy one."
                                                : "");
}

} // namespace latecu
