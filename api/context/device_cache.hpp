// What latecu caches for each device, from first use until release_primary_context(): the primary context, a memory
// pool and the staging resources. The last two are also released when a plugin that contains latecu is unloaded.
#pragma once

#include "api/core/resource.hpp"

#include <latecu/device.hpp>

namespace latecu::detail {

/// Each device has its own, except that they share the staging.
enum class CacheEntry { staging, memory_pool, primary_context };

using MakeCached = Retained<> (*)(Device);

/// The cached resource, which is made first if there is none. Finding it takes no lock.
Retained<> cached_resource(Device device, CacheEntry entry, MakeCached make);

template <class R>
Retained<R> cached(Device device, CacheEntry entry, MakeCached make) {
    return Retained<R>::adopt(static_cast<R*>(cached_resource(device, entry, make).release()));
}

// These two load no driver, and do nothing in a forked child.
Retained<> cached_staging() noexcept;
void release_staging();

} // namespace latecu::detail
