// What latecu holds for reuse, from first use until release_primary_context(). All but the context also go when a
// plugin that contains latecu is unloaded.
#pragma once

#include "api/core/resource.hpp"

#include <latecu/device.hpp>

namespace latecu::detail {

/// Each device has its own, except that they share the staging.
enum class Hold { staging, memory_pool, primary_context };

using MakeHold = Shared<> (*)(Device);

/// The resource that is held, made first if there is none. Finding it takes no lock.
Shared<> held_resource(Device device, Hold hold, MakeHold make);

template <class R>
Shared<R> held(Device device, Hold hold, MakeHold make) {
    return Shared<R>::adopt(static_cast<R*>(held_resource(device, hold, make).release()));
}

// These two load no driver, and do nothing in a forked child.
Shared<> held_staging() noexcept;
void release_staging();

} // namespace latecu::detail
