#include "api/context/holds.hpp"

#include "api/core/plugin/at_unload.hpp"
#include "support/immortal.hpp"

#include <latecu/context.hpp>
#include <latecu/once.hpp>

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace latecu {

using namespace detail;

namespace {

/// One count on a resource, which readers can copy without waiting.
class Slot {
public:
    Shared<> get() noexcept {
        ++readers_;
        auto copy = Shared<>::retain(resource_);
        --readers_;
        return copy;
    }

    /// Several threads may each make one, and the first to finish wins: making it can load libraries, and end other
    /// resources, so no lock is held meanwhile.
    Shared<> fill(Device device, MakeHold make) {
        for (;;) {
            const unsigned releases_before = releases_;
            Shared<> made = make(device); // dies after the lock
            const std::scoped_lock lock(mutex_);
            // After a release, it may have been made to settings that no longer hold.
            if (resource_ == nullptr && releases_ == releases_before)
                resource_ = made.release();
            if (resource_ != nullptr)
                return get();
        }
    }

    void release() {
        Shared<> released; // dies after the lock
        const std::scoped_lock lock(mutex_);
        ++releases_;
        released = Shared<>::adopt(resource_.exchange(nullptr));
        // A reader may have seen the pointer and not counted it yet.
        while (readers_ != 0)
            std::this_thread::yield();
    }

private:
    std::atomic<Resource*> resource_{nullptr};
    std::atomic<unsigned> readers_{0};
    std::atomic<unsigned> releases_{0};
    std::mutex mutex_;
};

struct DeviceSlots {
    Slot memory_pool;
    Slot primary_context;
};

Slot& staging_slot() noexcept {
    static Immortal<Slot> slot;
    return *slot;
}

std::vector<DeviceSlots>& device_slots() {
    // Never destroyed: objects with static storage may need it last, and releasing a context would make exit wait.
    static constinit Once<std::unique_ptr<std::vector<DeviceSlots>>> once;
    return *once.get([] { return std::make_unique<std::vector<DeviceSlots>>(Device::count()); });
}

Slot& slot_of(Device device, Hold hold) {
    DeviceSlots& slots = device_slots()[device.ordinal()];
    if (hold == Hold::staging)
        return staging_slot();
    return hold == Hold::memory_pool ? slots.memory_pool : slots.primary_context;
}

void release_caches() {
    if (forked())
        return;
    std::optional<DestructionLimit> without_waiting;
    if (!host::is_being_unloaded())
        without_waiting.emplace(Cost::slow);
    staging_slot().release();
    for (DeviceSlots& slots : device_slots())
        slots.memory_pool.release();
    force_destroy_deferred();
}

} // namespace

Shared<> detail::held_resource(Device device, Hold hold, MakeHold make) {
    Slot& slot = slot_of(device, hold);
    if (Shared<> resource = slot.get()) [[likely]]
        return resource;
    if (hold != Hold::primary_context)
        at_unload<release_caches>();
    return slot.fill(device, make);
}

Shared<> detail::held_staging() noexcept {
    return forked() ? Shared<>() : staging_slot().get();
}

void detail::release_staging() {
    if (!forked())
        staging_slot().release();
}

void release_primary_context(Device device) {
    // A forked child has neither the driver nor the threads that these would be given back to.
    if (forked())
        return;
    release_sentinels();
    for (const Hold hold : {Hold::staging, Hold::memory_pool, Hold::primary_context})
        slot_of(device, hold).release();
    force_destroy_deferred();
}

} // namespace latecu
