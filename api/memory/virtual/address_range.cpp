// AddressRange: the public form of a Reservation.
#include <latecu/virtual_memory.hpp>

#include "api/memory/virtual/reservation.hpp"

namespace latecu {

using namespace detail;

namespace {

Reservation& reservation_of(const AddressRangeBase& range) {
    return static_cast<Reservation&>(*Access::anchor(range).resource);
}

} // namespace

AddressRange::AddressRange(ContextRef context, Count bytes, const AddressRangeOptions& options) {
    const ContextGuard guard(context);
    auto reservation = make_resource<Reservation>(context, StreamRef());
    reservation->reserve(bytes, options);
    size_bytes_ = reservation->size();
    adopt(*this, std::move(reservation));
}

void AddressRangeBase::map(Count offset, PhysicalMemoryRef memory, MemoryAccess access) const {
    const ContextGuard guard(*this);
    reservation_of(*this).map(offset, memory, access);
}

void AddressRangeBase::unmap(Count offset, Count bytes) const {
    const ContextGuard guard(*this);
    reservation_of(*this).unmap(offset, bytes);
}

void AddressRangeBase::set_access(Count offset, Count bytes, Device device, MemoryAccess access) const {
    const ContextGuard guard(*this);
    reservation_of(*this).set_access(offset, bytes, device, access);
}

MemoryAccess AddressRangeBase::access(Count offset, Device device) const {
    const ContextGuard guard(*this);
    return reservation_of(*this).access(offset, device);
}

Region AddressRangeBase::mapped_region(std::size_t offset, const Layout& layout, std::size_t alignment) const {
    if (!*this)
        refuse_empty(noun);
    reservation_of(*this).require_mapped(offset, layout.row_bytes(), "view");
    if (offset % alignment != 0)
        refuse("view", text("offset {} is not a multiple of the elements' alignment, {}", offset, alignment));
    return {.kind = MemoryKind::device, .address = as_pointer(native_ + offset), .layout = layout, .anchor = anchor_};
}

} // namespace latecu
