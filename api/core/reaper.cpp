#include "api/core/reaper.hpp"

#include "api/core/capture.hpp"
#include "api/core/capture_gate.hpp"
#include "api/core/stream_resource.hpp"
#include "support/immortal.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace latecu::detail {

/// Ends resources, and holds those that are postponed.
class Reaper {
public:
    static void drop(Resource& resource) noexcept {
        if (resource.count_.fetch_sub(1, std::memory_order_acq_rel) != 1 || resource.is_spent_.exchange(true))
            return;
        // A forked child has the parent's handles but no driver to give them back to.
        if (forked())
            return delete &resource;
        const Cost cost = resource.cost();
        if (try_end(resource, Died::just_now))
            return end_postponed(cost);
        if (resource.uses_lent_memory && this_thread.capture != nullptr && !this_thread.in_callback)
            await_during_capture(resource);
        postpone(resource);
    }

    static void end_postponed(Cost affordable) noexcept {
        const bool with_lanes = affordable != Cost::quick && in_lanes_.load(std::memory_order_relaxed) != 0;
        if (!with_lanes && quick_.load(std::memory_order_relaxed) == nullptr) [[likely]]
            return;
        if (!thread_may_end() || this_thread.sweep != nullptr || forked() || driver_has_shut_down())
            return;
        if (affordable == Cost::blocking && postponed_bytes_ >= most_postponed_bytes)
            affordable = Cost::pressing;
        const Sweep sweep(affordable);
        // The dearest come first: freeing a buffer in its stream's order makes that stream look busy.
        if (with_lanes && affordable >= Cost::blocking)
            sweep_blocking(affordable);
        if (with_lanes)
            sweep_lanes(backlog().others, affordable);
        for (Resource* next = quick_.exchange(nullptr, std::memory_order_acquire); next != nullptr;)
            if (Resource& resource = *std::exchange(next, next->next_dead_); !try_end(resource))
                postpone(resource);
    }

    static void postpone_all(Resource* next) noexcept {
        while (next != nullptr && !forked())
            postpone(*std::exchange(next, next->next_dead_));
    }

    static void keep_until_exit(Resource& resource) noexcept {
        if (!resource.is_spent_.exchange(true))
            push(kept_, resource);
    }

private:
    enum class Died { just_now, earlier };

    /// Resources that wait for the same thing, oldest first. While the first cannot end, the others are not asked.
    struct Lane {
        Resource* first = nullptr;
        Resource* last = nullptr;

        void append(Lane more) noexcept {
            if (more.first == nullptr)
                return;
            (first == nullptr ? first : last->next_dead_) = more.first;
            last = more.last;
        }

        Lane take_first() noexcept {
            Resource* const taken = std::exchange(first, first->next_dead_);
            taken->next_dead_ = nullptr;
            return {taken, taken};
        }
    };

    using Lanes = std::map<std::pair<Cost, const void*>, Lane, std::greater<>>;

    struct Queue {
        Lanes lanes;
        Lanes::key_type asked_last;
    };

    struct Backlog {
        std::mutex mutex;
        Queue blocking, others;
        /// Held by the thread that is ending the blocking kind, which runs no callable's destructor.
        std::mutex turn;
    };

    /// How many lanes a call asks that does not block. The next goes on from there.
    static constexpr std::size_t few_lanes = 8;

    static Backlog& backlog() noexcept {
        static Immortal<Backlog> the_backlog;
        return *the_backlog;
    }

    static bool thread_may_end() noexcept {
        return !this_thread.in_callback && this_thread.capture == nullptr && this_thread.locks == 0;
    }

    static bool driver_has_shut_down() noexcept {
        sys::Context current = nullptr;
        return try_call<&Driver::CtxGetCurrent>(&current) == sys::error_deinitialized;
    }

    static bool can_afford(const Resource& resource, Died died) noexcept {
        if (this_thread.sweep == nullptr)
            return true;
        const Cost affordable = this_thread.sweep->affordable();
        // A graph's callable may own both a registration and its memory, which is then about to be freed.
        if (resource.uses_lent_memory && died == Died::just_now && affordable != Cost::quick)
            return true;
        const Cost cost = resource.cost();
        return cost == Cost::blocking && affordable == Cost::blocking ? is_idle(resource.context_) : cost <= affordable;
    }

    static bool try_end(Resource& resource, Died died = Died::earlier) noexcept {
        if (!thread_may_end() || !can_afford(resource, died))
            return false;
        if (resource.is_stale())
            resource.free_what_outlives_a_reset();
        else if (!try_destroy(resource))
            return false;
        if (resource.is_still_borrowed())
            push(kept_, resource);
        else
            delete &resource;
        return true;
    }

    static bool try_destroy(Resource& resource) noexcept {
        std::optional<ContextSwitch> current;
        const bool inside_context = resource.context_ != nullptr && resource.context_resource() != &resource;
        if (inside_context && current.emplace(resource.context_).result() != sys::success) {
            // Under another context the handle could mean something else. The failure may pass, so try once more.
            if (!std::exchange(resource.switch_failed_, true) && current->result() != sys::error_deinitialized)
                return false;
            report(current->result(), name_of<&Driver::CtxPushCurrent_v2>());
            return true;
        }
        if (!resource.prepare_to_end())
            return false;
        resource.destroy();
        return true;
    }

    /// The end can be put off, but not the wait for copies of memory that the user is about to take back.
    static void await_during_capture(Resource& resource) noexcept {
        try {
            const RelaxedCaptureMode relaxed;
            if (!resource.is_stale())
                resource.wait_until_idle();
        } catch (const Error& error) {
            report(error.code(), error.function());
        } catch (const std::bad_alloc&) {
            report(sys::error_out_of_memory, "RegisteredMemory");
        }
    }

    static void postpone(Resource& resource) noexcept {
        end_postponed_at_unload();
        // No other thread may take these: a stream that was forked for the capture, say, is still part of it.
        if (Capture* const capture = this_thread.capture) {
            resource.next_dead_ = std::exchange(capture->dead_, &resource);
            return;
        }
        // One that is quick, and has only died in the wrong place, needs no lane.
        if (resource.cost() == Cost::quick && !thread_may_end())
            return push(quick_, resource);
        try {
            const std::scoped_lock lock(backlog().mutex);
            resource.next_dead_ = nullptr;
            Queue& queue = resource.cost() == Cost::blocking ? backlog().blocking : backlog().others;
            queue.lanes[{resource.cost(), resource.awaited()}].append({&resource, &resource});
            postponed_bytes_ += weight_of(resource);
            ++in_lanes_;
        } catch (const std::bad_alloc&) {
            push(quick_, resource); // The next sweep sorts it again.
        }
    }

    /// A pressing call needs these gone, so it must not miss those that another thread has in hand.
    static void sweep_blocking(Cost affordable) noexcept {
        if (postponed_bytes_ == 0)
            return;
        std::unique_lock turn(backlog().turn, std::try_to_lock);
        if (!turn && affordable >= Cost::pressing)
            turn.lock();
        if (turn)
            sweep_lanes(backlog().blocking, affordable);
    }

    static void sweep_lanes(Queue& queue, Cost affordable) noexcept {
        std::unique_lock lock(backlog().mutex);
        Queue taken = std::exchange(queue, {});
        lock.unlock();

        const bool only_few = affordable < Cost::blocking && taken.lanes.size() > few_lanes;
        auto next = only_few ? taken.lanes.upper_bound(taken.asked_last) : taken.lanes.begin();
        for (std::size_t left = only_few ? few_lanes : taken.lanes.size(); left != 0; --left) {
            if (next == taken.lanes.end())
                next = taken.lanes.begin();
            taken.asked_last = next->first;
            sweep(next->second, affordable);
            next = next->second.first == nullptr ? taken.lanes.erase(next) : std::next(next);
        }

        lock.lock();
        taken.lanes.merge(queue.lanes);
        for (const auto& [key, newer] : queue.lanes)
            taken.lanes.find(key)->second.append(newer);
        queue = std::move(taken);
    }

    static void sweep(Lane& lane, Cost affordable) noexcept {
        Lane left;
        while (lane.first != nullptr && (left.first == nullptr || affordable >= Cost::pressing)) {
            const Lane one = lane.take_first();
            const std::size_t weight = weight_of(*one.first);
            if (try_end(*one.first)) {
                postponed_bytes_ -= weight;
                --in_lanes_;
            } else {
                left.append(one);
            }
        }
        left.append(lane);
        lane = left;
    }

    /// A module or a context holds memory too, though it does not say how much.
    static std::size_t weight_of(const Resource& resource) noexcept {
        constexpr std::size_t least = 64 << 10;
        return resource.cost() == Cost::blocking ? std::max(resource.held_bytes, least) : 0;
    }

    static void push(std::atomic<Resource*>& stack, Resource& resource) noexcept {
        resource.next_dead_ = stack.load(std::memory_order_relaxed);
        while (!stack.compare_exchange_weak(resource.next_dead_, &resource, std::memory_order_release,
                                            std::memory_order_relaxed)) {
        }
    }

    static inline std::atomic<Resource*> quick_{nullptr};
    static inline std::atomic<std::size_t> in_lanes_{0};
    static inline std::atomic<std::size_t> postponed_bytes_{0};
    /// What never ends, listed so that a leak checker sees that this is meant.
    static inline std::atomic<Resource*> kept_{nullptr};
};

namespace {

void end_everything() {
    if (!host::is_being_unloaded())
        return;
    end_postponed(Cost::last);
    // The callbacks of the graphs that were just awaited may have dropped more.
    end_postponed(Cost::last);
}

} // namespace

void end_postponed(Cost affordable) noexcept {
    Reaper::end_postponed(affordable);
}

void end_postponed_at_unload() noexcept {
    at_unload<end_everything>();
}

Sweep::Sweep(Cost affordable) noexcept
    : enclosing_(this_thread.sweep), affordable_(enclosing_ != nullptr ? enclosing_->affordable_ : affordable) {
    this_thread.sweep = this;
}

Sweep::~Sweep() {
    this_thread.sweep = enclosing_;
}

void drop(Resource* resource) noexcept {
    if (resource != nullptr)
        Reaper::drop(*resource);
}

void Resource::keep_parent_until_exit() noexcept {
    if (parent() != context_resource())
        Reaper::keep_until_exit(*parent());
}

void Capture::hand_over_dead() noexcept {
    Reaper::postpone_all(std::exchange(dead_, nullptr));
    end_postponed(Cost::blocking);
}

} // namespace latecu::detail
