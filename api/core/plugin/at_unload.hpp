// Cleaning up when this copy of latecu leaves the process, with a plugin or at exit.
#pragma once

#include "support/host/host.hpp"

#include <atomic>
#include <optional>

namespace latecu::detail {

/// Registers `hook`, once however often this is called. At exit the hook must wait for no GPU work, which may never
/// finish; host::is_being_unloaded() tells the two cases apart.
template <void (*hook)()>
void at_unload() noexcept {
    // An ordinary static's guard would be a lock, and registering can need the dynamic linker's.
    static constinit std::atomic<bool> registered{false};
    static constinit std::optional<host::AtUnload> registration;
    if (!registered.exchange(true))
        registration.emplace(hook);
}

} // namespace latecu::detail
