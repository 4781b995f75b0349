#include "api/holds.hpp"
#include "api/immortal.hpp"
#include "api/memory_pool.hpp"

#include <mutex>
#include <vector>

namespace latecu::detail {
namespace {

class SharedPool;

struct Grant {
    Device user;
    Device owner;

    friend bool operator==(const Grant&, const Grant&) = default;
};

// Neither list has a destructor, since objects with static storage may need them last.
SharedPool* live_pools = nullptr;
std::vector<Grant>* grants = nullptr;

std::mutex& lists_mutex() noexcept {
    static Immortal<std::mutex> mutex;
    return *mutex;
}

class SharedPool final : public PoolResource {
public:
    static Shared<> make(Device device) {
        auto pool = make_resource<SharedPool>(device);
        pool->create(device, {});
        const std::scoped_lock lock(lists_mutex());
        if (grants != nullptr)
            for (const Grant& grant : *grants)
                if (grant.owner == device)
                    pool->reference().set_access(grant.user, true);
        pool->next_ = std::exchange(live_pools, pool.get());
        return pool;
    }

    /// The lists must be locked.
    template <class Action>
    static void for_each(Device device, Action action) {
        for (SharedPool* pool = live_pools; pool != nullptr; pool = pool->next_)
            if (pool->device_ == device)
                action(pool->reference());
    }

    explicit SharedPool(Device device) noexcept : device_(device) {}

private:
    void destroy() noexcept override {
        unlist();
        PoolResource::destroy();
    }

    void unlist() noexcept {
        const std::scoped_lock lock(lists_mutex());
        SharedPool** link = &live_pools;
        while (*link != nullptr && *link != this)
            link = &(*link)->next_;
        if (*link == this)
            *link = next_;
    }

    Device device_;
    SharedPool* next_ = nullptr;
};

} // namespace

Shared<PoolResource> shared_pool(Device device) {
    return held<PoolResource>(device, Hold::memory_pool, SharedPool::make);
}

std::size_t trim_shared_pools(Device device) {
    std::size_t left = 0;
    const std::scoped_lock lock(lists_mutex());
    SharedPool::for_each(device, [&](MemoryPoolRef pool) {
        pool.trim();
        left += pool.usage().reserved_bytes;
    });
    return left;
}

void set_shared_pool_access(Device user, Device owner, bool allowed) {
    if (user == owner)
        return;
    const std::scoped_lock lock(lists_mutex());
    SharedPool::for_each(owner, [&](MemoryPoolRef pool) { pool.set_access(user, allowed); });
    if (grants == nullptr)
        grants = new std::vector<Grant>;
    std::erase(*grants, Grant{user, owner});
    if (allowed)
        grants->push_back({user, owner});
}

} // namespace latecu::detail
