#include "api/copy/staging.hpp"

#include "api/context/device_cache.hpp"
#include "api/copy/copy.hpp"
#include "api/copy/pipeline.hpp"
#include "api/copy/short_copy_backoff.hpp"
#include "api/core/capture_mode.hpp"
#include "api/core/deferring_mutex.hpp"
#include "support/environment/settings.hpp"
#include "support/host/host.hpp"
#include "support/immortal.hpp"

#include <latecu/staging.hpp>

#include <algorithm>
#include <bit>
#include <optional>

namespace latecu {

using namespace detail;

namespace {

/// Below this, even workers that are awake save only a few microseconds.
constexpr std::size_t smallest_copy = 512 * kibibyte;

/// Below this a copy is short: it may be over before the workers wake, and the driver can take an upload without
/// waiting for the stream's earlier work.
constexpr std::size_t long_copy = 4 * mebibyte;

/// The pinned memory in which any copy goes at full speed.
constexpr std::size_t full_speed_share = 16 * mebibyte;

constexpr std::size_t smallest_slab = mebibyte;
constexpr std::size_t largest_slab = 32 * mebibyte;
constexpr std::size_t most_slabs = 64;

// A slab takes a few milliseconds to make. That is worth it for one copy that is large enough to win the time back, or
// once smaller copies have lost as much for lack of pinned memory.
constexpr std::size_t copy_worth_a_slab = 96 * mebibyte;
constexpr std::size_t missed_bytes_worth_a_slab = 16 * mebibyte;

constinit StagingOptions options;

std::unique_lock<std::mutex> lock_options() {
    static Immortal<std::mutex> mutex;
    // A forked child may have inherited the mutex locked, and stages nothing.
    return forked() ? std::unique_lock<std::mutex>() : std::unique_lock(*mutex);
}

/// What outlives a copy must live in a primary context, since the program may destroy any other.
std::optional<Context> running_primary_context(Device device) {
    unsigned flags = 0;
    int active = 0;
    call<&Driver::DevicePrimaryCtxGetState>(device.native(), &flags, &active);
    return active != 0 ? std::optional<Context>(device) : std::nullopt;
}

/// The process's workers and pinned memory, under one set of options. A copy that finds them crowded takes a smaller
/// share, since the driver makes its own pageable copies one at a time.
class Stager final : public Resource {
public:
    static Retained<> make(Device /*any*/) { return make_resource<Stager>(staging_options()); }

    explicit Stager(const StagingOptions& limits)
        : Resource(Anchor{}), max_threads_(limits.max_threads),
          pool_(std::clamp(std::bit_floor(limits.max_pinned_bytes), smallest_slab, largest_slab)) {
        if (limits.enabled && staging_setting.read() != false)
            slabs_left_to_add_ = std::min(limits.max_pinned_bytes / pool_.slab_bytes(), most_slabs);
    }

    bool try_copy(const Region& from, const Region& to, ContextRef context, Device device, sys::Stream stream) {
        if (slabs_left_to_add_ + pool_.size() == 0 || !suits_pipeline(on_host(from) ? to : from, pool_.slab_bytes()))
            return false;
        const std::size_t bytes = size_bytes(from);
        const bool is_short = bytes < long_copy;
        const RelaxedCaptureMode relaxed;
        // Earlier work may take any time, so wait for it before taking a share of the pool.
        if (!is_short || !on_host(from))
            call<&Driver::StreamSynchronize>(stream);
        else if (!is_ready<&Driver::StreamQuery>(stream))
            return false;

        PinnedPool::Share share(pool_);
        if (share.size() < std::min(bytes, full_speed_share))
            grow_if_it_pays(bytes, device);
        const bool may_back_off = is_short && !share.is_contended();
        if (pool_.size() == 0 || (may_back_off && !backoff_.should_try()))
            return false;
        const StagingOutcome outcome = run(from, to, context, device, stream, share);
        if (may_back_off)
            backoff_.record(outcome == StagingOutcome::staged_with_help);
        copies_ += outcome != StagingOutcome::not_staged;
        return outcome != StagingOutcome::not_staged;
    }

    /// Whether a reset by other code has taken away pinned memory or events that it relies on.
    bool is_spoiled_by_reset() { return pool_.has_stale_slab() || event_cache_.has_stale_events(); }

    /// Its workers have to be joined.
    Cost cost() const noexcept override { return Cost::slow; }

    StagingUsage usage() {
        const std::size_t pinned = pool_.size();
        return {.worker_threads = pinned != 0 ? workers_->size() : 0, .pinned_bytes = pinned, .copies = copies_};
    }

private:
    StagingOutcome run(const Region& from, const Region& to, ContextRef context, Device device, sys::Stream stream,
                       PinnedPool::Share& share) {
        Retained<ChunkEvents> events = event_cache_.take(context.native());
        bool reusable = true;
        if (!events) {
            const std::optional<Context> home = running_primary_context(device);
            reusable = home && home->native() == context.native();
            events = make_resource<ChunkEvents>(Access::anchor(reusable ? ContextRef(*home) : context));
        }
        const StagingOutcome outcome = run_pipeline(from, to, stream, share, *workers_, *events.get());
        if (reusable)
            event_cache_.put_back(std::move(events));
        return outcome;
    }

    void grow_if_it_pays(std::size_t bytes, Device device) {
        const std::unique_lock lock(growth_mutex_, std::try_to_lock);
        if (!lock || slabs_left_to_add_ == 0)
            return;
        if (bytes < copy_worth_a_slab &&
            std::exchange(missed_bytes_, missed_bytes_ + bytes) < missed_bytes_worth_a_slab)
            return;
        missed_bytes_ = 0;
        if (const std::optional<Context> home = running_primary_context(device))
            slabs_left_to_add_ = add_slab(*home) ? slabs_left_to_add_ - 1 : 0;
    }

    bool add_slab(ContextRef home) {
        if (!workers_) {
            const std::size_t processors = host::cpu_allowance();
            workers_.emplace("latecu-copy", std::clamp<std::size_t>(max_threads_, 1, processors) - 1, processors);
            workers_->start_workers();
        }
        // On one thread, this would only repeat what the driver does.
        if (Retained<PinnedSlab> slab = workers_->size() != 0 ? PinnedSlab::make(home, pool_.slab_bytes(), *workers_)
                                                              : Retained<PinnedSlab>()) {
            pool_.add(std::move(slab));
            return true;
        }
        if (pool_.size() == 0)
            workers_.reset();
        return false;
    }

    const std::size_t max_threads_;
    PinnedPool pool_;
    std::optional<WorkerPool> workers_; ///< It never changes once the pool has a slab.
    ChunkEventCache event_cache_;
    ShortCopyBackoff backoff_;
    std::atomic<std::size_t> copies_{0};

    DeferringMutex growth_mutex_;
    std::atomic<std::size_t> slabs_left_to_add_{0};
    std::size_t missed_bytes_ = 0;
};

/// Whether the driver would move the host's side through a buffer of its own, on one thread.
bool driver_would_stage(const Region& host, const DeviceInfo& device) {
    return device.attribute(sys::device_attribute_integrated) != 1 && !gpu_reads_in_place(host, device);
}

} // namespace

bool detail::try_staged_copy(const Region& from, const Region& to, ContextRef context, sys::Stream stream) {
    const Region& host = on_host(from) ? from : to;
    const Region& other = on_host(from) ? to : from;
    if (host.kind != MemoryKind::pageable || (other.kind != MemoryKind::device && other.kind != MemoryKind::array) ||
        size_bytes(host) < smallest_copy)
        return false;
    const Device device = context.device();
    if (!driver_would_stage(host, device.info()))
        return false;
    Retained<Stager> stager = cached<Stager>(device, CacheEntry::staging, Stager::make);
    const bool is_spoiled_by_reset = stager->is_spoiled_by_reset();
    if (is_spoiled_by_reset) // The driver gets this copy, and the next starts afresh.
        release_staging();
    const bool copied = !is_spoiled_by_reset && stager->try_copy(from, to, context, device, stream);
    // After a reconfiguration this reference may be the last, and unpinning the slabs would wait for other streams.
    const DestructionLimit limit(Cost::slow);
    stager = {};
    return copied;
}

void configure_staging(const StagingOptions& new_options) {
    {
        const auto lock = lock_options();
        options = new_options;
    }
    release_staging();
}

StagingOptions staging_options() {
    const auto lock = lock_options();
    return options;
}

StagingUsage staging_usage() {
    const auto stager = Retained<Stager>::adopt(static_cast<Stager*>(cached_staging().release()));
    return stager ? stager->usage() : StagingUsage{};
}

} // namespace latecu
