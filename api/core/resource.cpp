#include "api/core/resource.hpp"

#include "api/core/capture.hpp"

#include <optional>

namespace latecu::detail {

/// Ends resources: at once where that is allowed, and otherwise at the next chance on any thread.
class Reaper {
public:
    static void drop(Resource* resource) noexcept {
        if (resource->count_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
            destroy_deferred();
            reap(resource);
        }
    }

    static void destroy_deferred() noexcept {
        if (deferred_.load(std::memory_order_relaxed) != nullptr && !thread_is_busy())
            reap_all(deferred_.exchange(nullptr, std::memory_order_acquire));
    }

    static void reap_all(Resource* list) noexcept {
        while (list != nullptr)
            reap(std::exchange(list, list->next_deferred_));
    }

    static void keep_until_exit(Resource& resource) noexcept {
        static std::atomic<Resource*> kept{nullptr};
        if (!resource.is_kept_.exchange(true)) {
            resource.retain();
            resource.next_deferred_ = kept.exchange(&resource);
        }
    }

private:
    static bool thread_is_busy() noexcept { return this_thread.in_callback || this_thread.capture != nullptr; }

    static void reap(Resource* resource) noexcept {
        // A forked child has the parent's handles but no driver to give them back to.
        if (forked() || try_destroy(*resource))
            delete resource;
        else
            defer(resource);
    }

    static bool try_destroy(Resource& resource) noexcept {
        if (thread_is_busy())
            return false;
        std::optional<ContextSwitch> current;
        const bool inside_context = resource.context_ != nullptr && resource.context_resource() != &resource;
        if (inside_context && current.emplace(resource.context_).result() != sys::success) {
            // Under another context the handle could mean something else. The failure may pass, so try once more.
            if (!std::exchange(resource.switch_failed_, true) && current->result() != sys::error_deinitialized)
                return false;
            report(current->result(), name_of<&Driver::CtxPushCurrent_v2>());
            return true;
        }
        if (!resource.can_destroy_now())
            return false;
        resource.destroy();
        return true;
    }

    static void defer(Resource* resource) noexcept {
        // No other thread may take these: a stream that was forked for the capture, say, is still part of it.
        if (Capture* const capture = this_thread.capture) {
            resource->next_deferred_ = std::exchange(capture->dead_, resource);
            return;
        }
        resource->next_deferred_ = deferred_.load(std::memory_order_relaxed);
        while (!deferred_.compare_exchange_weak(resource->next_deferred_, resource, std::memory_order_release,
                                                std::memory_order_relaxed)) {
        }
    }

    static inline std::atomic<Resource*> deferred_{nullptr};
};

bool Resource::try_retain() noexcept {
    unsigned count = count_.load(std::memory_order_relaxed);
    while (count != 0 && !count_.compare_exchange_weak(count, count + 1, std::memory_order_relaxed)) {
    }
    return count != 0;
}

void Resource::keep_parent_until_exit() noexcept {
    if (parent() != context_resource())
        Reaper::keep_until_exit(*parent());
}

void drop(Resource* resource) noexcept {
    if (resource != nullptr)
        Reaper::drop(resource);
}

void disown(Resource* resource) noexcept {
    if (resource != nullptr)
        resource->disown();
    drop(resource);
}

void Capture::destroy_dead() noexcept {
    Reaper::reap_all(std::exchange(dead_, nullptr));
    Reaper::destroy_deferred();
}

void destroy_deferred() noexcept {
    Reaper::destroy_deferred();
}

} // namespace latecu::detail
