// "Compute once, then publish", with no lock held while computing. It needs no C++ runtime.
//
// A slot is a std::atomic or std::atomic_ref of a pointer, null until a value is published and unchanged after that.
#pragma once

#include <latecu/detail/lease.hpp>

#include <atomic>

namespace latecu::detail {

/// Puts `made` into an empty slot. If another thread was first, calls `discard(made)`. Returns what the slot then
/// holds. A null `made` publishes nothing.
template <class Slot, class Discard>
typename Slot::value_type publish(Slot& slot, typename Slot::value_type made, Discard discard) {
    typename Slot::value_type first = nullptr;
    if (slot.compare_exchange_strong(first, made, std::memory_order_acq_rel, std::memory_order_acquire))
        return made;
    if (made)
        discard(made);
    return first;
}

/// What the slot holds, after publishing `make()` there if it is empty. If `make` throws or returns null, the next
/// call tries again. As a rule one thread computes while the others wait, but the wait is bounded, so `make` may call
/// the system's loader or a user's code, and must be safe to run on two threads at once.
template <class Slot, class Make, class Discard>
typename Slot::value_type compute_once(Slot& slot, Lease& lease, Make make, Discard discard) {
    if (const auto published = slot.load(std::memory_order_acquire))
        return published;
    const Lease::Guard guard(lease);
    if (const auto published = slot.load(std::memory_order_acquire))
        return published;
    return detail::publish(slot, make(), discard);
}

} // namespace latecu::detail
