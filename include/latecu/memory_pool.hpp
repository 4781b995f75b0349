// Memory pools: where stream-ordered buffers come from.
#pragma once

#include <latecu/detail/object.hpp>
#include <latecu/device.hpp>
#include <latecu/extent.hpp>

#include <cstddef>
#include <optional>

namespace latecu {

struct PoolOptions {
    /// How much the pool may hold on to for reuse when a stream is synchronised.
    /// By default, a sixteenth of the device's memory.
    std::optional<std::size_t> keep_bytes{};
};

struct PoolUsage {
    /// In buffers that are alive.
    std::size_t used_bytes = 0;
    /// Taken from the device: that, and what is kept for reuse.
    std::size_t reserved_bytes = 0;
};

/// What a MemoryPool and a MemoryPoolRef can do.
class MemoryPoolBase : public detail::Object<sys::MemoryPool> {
public:
    PoolUsage usage() const;

    std::size_t keep_bytes() const;
    void set_keep_bytes(Count bytes) const;

    /// Gives unused memory back to the device, until the pool holds no more than it needs or `bytes`.
    /// A destroyed buffer's memory counts as unused once its stream has been synchronised.
    void trim(Count bytes = 0) const;

    /// Lets kernels on another device reach the pool's buffers, or stops them.
    /// For the shared pool, Context::enable_peer_access() does this.
    void set_access(Device peer, bool allowed) const;

protected:
    LATECU_DETAIL_BASE(MemoryPoolBase, "memory pool");
};

/// A pool that someone else keeps alive.
class MemoryPoolRef : public MemoryPoolBase {
public:
    LATECU_DETAIL_REF(MemoryPoolRef, MemoryPoolBase);

    static MemoryPoolRef from_native(sys::MemoryPool pool);

    /// The pool that buffers on a device use unless they name another. It is latecu's own, not the device's default
    /// pool, and lives until release_primary_context(). Needs Feature::memory_pools.
    static MemoryPoolRef shared(Device device = Device());
};

class MemoryPool : public detail::Owner<MemoryPoolBase> {
public:
    MemoryPool() = default;

    /// Needs Feature::memory_pools.
    explicit MemoryPool(Device device, const PoolOptions& options = {});
};

} // namespace latecu
