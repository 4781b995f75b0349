// The pool that DeviceBuffer(stream, n) uses by default, one for each device, and its peer access.
#include "api/context/device_cache.hpp"
#include "api/memory/memory_pool.hpp"
#include "support/listed.hpp"

#include <vector>

namespace latecu::detail {
namespace {

struct Grant {
    Device user;
    Device owner;

    friend bool operator==(const Grant&, const Grant&) = default;
};

// Guarded by the list of pools. It has no destructor, since objects with static storage may need it last.
std::vector<Grant>* grants = nullptr;

class SharedPool final : public PoolResource, public Listed<SharedPool> {
public:
    static Retained<> make(Device device) {
        auto pool = make_resource<SharedPool>(device);
        pool->create(device, {});
        List pools;
        if (grants != nullptr)
            for (const Grant& grant : *grants)
                if (grant.owner == device)
                    pool->reference().set_access(grant.user, true);
        pools.add(*pool.get());
        return pool;
    }

    template <class Action>
    static void for_each(const List& pools, Device device, Action action) {
        pools.for_each([&](SharedPool& pool) {
            if (pool.device_ == device)
                action(pool.reference());
        });
    }

    explicit SharedPool(Device device) noexcept : device_(device) {}

private:
    void destroy() noexcept override {
        List().remove(*this);
        PoolResource::destroy();
    }

    Device device_;
};

} // namespace

Retained<PoolResource> shared_pool(Device device) {
    return cached<PoolResource>(device, CacheEntry::memory_pool, SharedPool::make);
}

std::size_t trim_shared_pools(Device device) {
    std::size_t left = 0;
    SharedPool::for_each(SharedPool::List(), device, [&](MemoryPoolRef pool) {
        pool.trim();
        left += pool.usage().reserved_bytes;
    });
    return left;
}

void set_shared_pool_access(Device user, Device owner, bool allowed) {
    if (user == owner)
        return;
    const SharedPool::List pools;
    SharedPool::for_each(pools, owner, [&](MemoryPoolRef pool) { pool.set_access(user, allowed); });
    if (grants == nullptr)
        grants = new std::vector<Grant>;
    std::erase(*grants, Grant{user, owner});
    if (allowed)
        grants->push_back({user, owner});
}

} // namespace latecu::detail
