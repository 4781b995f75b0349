// Reserving addresses, and mapping and unmapping memory in them.
#include "api/memory/virtual/reservation.hpp"

#include "api/memory/allocation.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace latecu::detail {
namespace {

/// Indexed by MemoryAccess.
constexpr std::array access_flags{sys::mem_access_flags_prot_none, sys::mem_access_flags_prot_read,
                                  sys::mem_access_flags_prot_readwrite};

} // namespace

std::size_t whole_pages(std::size_t bytes, std::size_t page, const char* operation) {
    if (bytes == 0)
        refuse(operation, "it needs at least one byte");
    if (bytes > PTRDIFF_MAX)
        refuse(operation, text("{} bytes are more than any machine can address", bytes));
    return (bytes + page - 1) / page * page;
}

Reservation::Reservation(ContextRef context, StreamRef stream)
    : Resource(stream ? Access::anchor(stream) : Access::anchor(context)), stream_(stream), device_(context.device()),
      page_(page_size(device_)) {}

void Reservation::reserve(std::size_t bytes, const AddressRangeOptions& options) {
    if (options.alignment != 0 && !std::has_single_bit(options.alignment))
        refuse("AddressRange", text("an alignment of {} is not a power of two", options.alignment));
    if (options.preferred_address % page_ != 0)
        refuse("AddressRange", text("the preferred address is not a multiple of the page size, {}", page_));
    size_ = whole_pages(bytes, page_, "AddressRange");
    const sys::Result result = try_call<&Driver::MemAddressReserve>(&handle, size_, std::max(options.alignment, page_),
                                                                    options.preferred_address, 0ULL);
    if (result != sys::success)
        fail(result, name_of<&Driver::MemAddressReserve>(),
             text("The request was for {} of addresses, which `ulimit -v` also limits.", size_text(size_)));
}

void Reservation::map(std::size_t offset, PhysicalMemoryRef memory, MemoryAccess access) {
    require_usable(memory);
    const std::size_t bytes = memory.size_bytes();
    require_inside(offset, bytes, "map");
    if (offset % page_ != 0)
        refuse("map", text("offset {} is not a multiple of the page size, {}", offset, page_));

    const std::scoped_lock lock(mutex_);
    if (const auto after = mappings_.lower_bound(offset + bytes); after != mappings_.begin())
        if (const auto [start, end] = *std::prev(after); end > offset)
            refuse("map", text("bytes {} to {} are already mapped", start, end), sys::error_already_mapped);

    // The entry comes first, so that no failure can leave a mapping that nobody knows of.
    const auto entry = mappings_.emplace(offset, offset + bytes).first;
    const sys::Result result = try_call<&Driver::MemMap>(handle + offset, bytes, std::size_t{0}, memory.native(), 0ULL);
    if (result != sys::success) {
        mappings_.erase(entry);
        fail(result, name_of<&Driver::MemMap>(),
             text("The memory was taken to have {}; if it was shared, that must be its size.", size_text(bytes)));
    }
    try {
        if (access != MemoryAccess::none)
            grant(offset, bytes, device_, access);
    } catch (...) {
        mappings_.erase(entry);
        call_or_report<&Driver::MemUnmap>(handle + offset, bytes);
        throw;
    }
    held_bytes = std::max(held_bytes, mappings_.rbegin()->second - mappings_.begin()->first);
}

void Reservation::unmap(std::size_t offset, std::size_t bytes) {
    require_whole_mappings(offset, bytes, "unmap");
    if (bytes == 0)
        return;
    const WaitResult waited = wait_for_work();
    if (waited.was_forbidden_by_capture())
        refuse("unmap", "it has to wait for the GPU, which a capture forbids", waited.result);
    check(waited.result, waited.function);

    const std::scoped_lock lock(mutex_);
    for (auto next = mappings_.lower_bound(offset); next != mappings_.end() && next->first < offset + bytes;) {
        const auto [start, end] = *next;
        next = mappings_.erase(next);
        call<&Driver::MemUnmap>(handle + start, end - start);
    }
}

void Reservation::set_access(std::size_t offset, std::size_t bytes, Device device, MemoryAccess access) {
    const std::scoped_lock lock(mutex_);
    require_whole_mappings(offset, bytes, "set_access");
    if (bytes != 0)
        grant(offset, bytes, device, access);
}

MemoryAccess Reservation::access(std::size_t offset, Device device) const {
    require_inside(offset, 1, "access");
    const std::scoped_lock lock(mutex_);
    if (first_gap(offset) == offset)
        return MemoryAccess::none;
    const sys::MemLocation location = location_of(device);
    const auto flags = ask<unsigned long long, &Driver::MemGetAccess>(&location, handle + offset / page_ * page_);
    if (flags == sys::mem_access_flags_prot_none)
        return MemoryAccess::none;
    return flags == sys::mem_access_flags_prot_read ? MemoryAccess::read : MemoryAccess::read_write;
}

void Reservation::require_mapped(std::size_t offset, std::size_t bytes, const char* operation) const {
    require_inside(offset, bytes, operation);
    const std::scoped_lock lock(mutex_);
    if (const std::size_t gap = first_gap(offset); gap < offset + bytes)
        refuse(operation, text("nothing is mapped at offset {}", gap), sys::error_not_mapped);
}

std::size_t Reservation::next_boundary(std::size_t offset) const {
    const std::scoped_lock lock(mutex_);
    if (const auto next = mappings_.lower_bound(offset); next != mappings_.end())
        return next->first;
    return mappings_.empty() ? 0 : mappings_.rbegin()->second;
}

void Reservation::wait_until_idle() {
    if (stream_)
        stream().synchronize();
}

void Reservation::discard_from(std::size_t offset) noexcept {
    const std::scoped_lock lock(mutex_);
    for (auto next = mappings_.lower_bound(offset); next != mappings_.end(); next = mappings_.erase(next))
        call_or_report<&Driver::MemUnmap>(handle + next->first, next->second - next->first);
}

void Reservation::require_inside(std::size_t offset, std::size_t bytes, const char* operation) const {
    if (offset > size_ || bytes > size_ - offset)
        refuse(operation, text("{} bytes at offset {} reach outside the {} that are reserved", bytes, offset, size_));
}

void Reservation::require_whole_mappings(std::size_t offset, std::size_t bytes, const char* operation) const {
    const std::scoped_lock lock(mutex_);
    require_mapped(offset, bytes, operation);
    for (const std::size_t edge : {offset, offset + bytes})
        if (bytes != 0 && first_gap(edge) != edge && !mappings_.contains(edge))
            refuse(operation, text("it takes whole mappings, and offset {} is in the middle of one", edge));
}

std::size_t Reservation::first_gap(std::size_t offset) const {
    auto next = mappings_.upper_bound(offset);
    if (next != mappings_.begin())
        --next;
    for (; next != mappings_.end() && next->first <= offset; ++next)
        offset = std::max(offset, next->second);
    return offset;
}

void Reservation::grant(std::size_t offset, std::size_t bytes, Device device, MemoryAccess access) const {
    const sys::MemAccessDesc description{location_of(device), access_flags.at(static_cast<std::size_t>(access))};
    const sys::Result result = try_call<&Driver::MemSetAccess>(handle + offset, bytes, &description, std::size_t{1});
    if (result != sys::success)
        fail(result, name_of<&Driver::MemSetAccess>(),
             result == sys::error_invalid_device ? "A device can be given only memory that it can_access()." : "");
}

/// Unlike cuMemFree, unmapping does not wait for work that uses the memory.
WaitResult Reservation::wait_for_work() const noexcept {
    return stream_ ? wait_for_stream(stream_.native()) : wait_for_context(context());
}

bool Reservation::prepare_to_destroy() noexcept {
    return handle == 0 || mappings_.empty() || wait_for_work().allows_destruction();
}

void Reservation::destroy() noexcept {
    if (handle == 0)
        return;
    discard_from(0);
    call_or_report<&Driver::MemAddressFree>(handle, size_);
}

} // namespace latecu::detail
