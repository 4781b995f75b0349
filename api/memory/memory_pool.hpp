// The resource behind a pool, and latecu's own pool on each device.
#pragma once

#include "api/core/owned.hpp"

#include <latecu/memory_pool.hpp>

namespace latecu::detail {

class PoolResource : public Owned<&Driver::MemPoolDestroy> {
public:
    PoolResource() noexcept : Owned(Anchor{}) {}

    void create(Device device, const PoolOptions& options);
    MemoryPoolRef reference() noexcept;

    /// All the memory of its device.
    std::size_t device_bytes = 0;
};

Retained<PoolResource> shared_pool(Device device);

// After release_primary_context(), buffers can keep an old shared pool alive beside the new one. These cover both.

/// Gives what is kept for reuse back to the device. Returns how much the pools still have.
std::size_t trim_shared_pools(Device device);

/// Lets one device's kernels reach another's shared pool, now and whenever it is made again, or stops them.
void set_shared_pool_access(Device user, Device owner, bool allowed);

} // namespace latecu::detail
