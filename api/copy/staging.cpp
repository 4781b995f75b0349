#include "api/copy/staging.hpp"

#include "api/context/device_cache.hpp"
#include "api/copy/copy.hpp"
#include "api/copy/pipeline.hpp"
#include "api/copy/short_copies.hpp"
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

/// Below this, even a crew that is awake saves only a few microseconds.
constexpr std::size_t smallest_copy = 512 * kibibyte;

/// Below this a copy is short: it may be over before the crew wakes, and the driver can take an upload without waiting
/// for the stream's earlier work.
constexpr std::size_t long_copy = 4 * mebibyte;

/// The pinned memory in which any copy goes at full speed.
constexpr std::size_t ample_share = 16 * mebibyte;

constexpr std::size_t smallest_ring = mebibyte;
constexpr std::size_t largest_ring = 32 * mebibyte;
constexpr std::size_t most_rings = 64;

// A ring takes a few milliseconds to make. That is spent on a copy which wins them back by itself, or else once as
// many have been lost for want of one.
constexpr std::size_t repays_a_ring = 96 * mebibyte;
constexpr std::size_t wait_for_a_ring = 16 * mebibyte;

constinit StagingOptions options;

std::unique_lock<std::mutex> lock_options() {
    static Immortal<std::mutex> mutex;
    // A forked child may have inherited the mutex locked, and stages nothing.
    return forked() ? std::unique_lock<std::mutex>() : std::unique_lock(*mutex);
}

/// The only kind of context that may be the home of what outlives a copy.
std::optional<Context> running_primary_context(Device device) {
    unsigned flags = 0;
    int active = 0;
    call<&Driver::DevicePrimaryCtxGetState>(device.native(), &flags, &active);
    return active != 0 ? std::optional<Context>(device) : std::nullopt;
}

/// The process's crew and pinned memory, under one set of options. A copy that finds them crowded takes a smaller
/// share, since the driver makes its own pageable copies one at a time.
class Stager final : public Resource {
public:
    static Retained<> make(Device /*any*/) { return make_resource<Stager>(staging_options()); }

    explicit Stager(const StagingOptions& limits)
        : Resource(Anchor{}), max_threads_(limits.max_threads),
          pool_(std::clamp(std::bit_floor(limits.max_pinned_bytes), smallest_ring, largest_ring)) {
        if (limits.enabled && staging_setting.read() != false)
            rings_to_come_ = std::min(limits.max_pinned_bytes / pool_.ring_bytes(), most_rings);
    }

    bool try_copy(const Region& from, const Region& to, ContextRef context, Device device, sys::Stream stream) {
        if (rings_to_come_ + pool_.size() == 0 || !suits_pipeline(on_host(from) ? to : from, pool_.ring_bytes()))
            return false;
        const std::size_t bytes = size_bytes(from);
        const bool is_short = bytes < long_copy;
        const RelaxedCaptureMode relaxed;
        // Earlier work may take any time, and is better waited for without a share.
        if (!is_short || !on_host(from))
            call<&Driver::StreamSynchronize>(stream);
        else if (!is_ready<&Driver::StreamQuery>(stream))
            return false;

        PinnedPool::Share share(pool_);
        if (share.size() < std::min(bytes, ample_share))
            grow_if_it_pays(bytes, device);
        const bool on_trial = is_short && !share.has_company();
        if (pool_.size() == 0 || (on_trial && !short_copies_.deserve_a_try()))
            return false;
        const Staged outcome = run(from, to, context, device, stream, share);
        if (on_trial)
            short_copies_.note(outcome == Staged::with_help);
        copies_ += outcome != Staged::not_at_all;
        return outcome != Staged::not_at_all;
    }

    /// Whether a reset by other code has taken away pinned memory or events that it relies on.
    bool has_met_a_reset() { return pool_.has_stale_ring() || shelf_.has_stale_events(); }

    /// Its crew has to be joined.
    Cost cost() const noexcept override { return Cost::slow; }

    StagingUsage usage() {
        const std::size_t pinned = pool_.size();
        return {.worker_threads = pinned != 0 ? workers_->size() : 0, .pinned_bytes = pinned, .copies = copies_};
    }

private:
    Staged run(const Region& from, const Region& to, ContextRef context, Device device, sys::Stream stream,
               PinnedPool::Share& share) {
        Retained<ChunkEvents> events = shelf_.take(context.native());
        bool reusable = true;
        if (!events) {
            const std::optional<Context> home = running_primary_context(device);
            reusable = home && home->native() == context.native();
            events = make_resource<ChunkEvents>(Access::anchor(reusable ? ContextRef(*home) : context));
        }
        const Staged outcome = run_pipeline(from, to, stream, share, *workers_, *events.get());
        if (reusable)
            shelf_.put_back(std::move(events));
        return outcome;
    }

    void grow_if_it_pays(std::size_t bytes, Device device) {
        const std::unique_lock lock(growth_mutex_, std::try_to_lock);
        if (!lock || rings_to_come_ == 0)
            return;
        if (bytes < repays_a_ring && std::exchange(missed_bytes_, missed_bytes_ + bytes) < wait_for_a_ring)
            return;
        missed_bytes_ = 0;
        if (const std::optional<Context> home = running_primary_context(device))
            rings_to_come_ = add_ring(*home) ? rings_to_come_ - 1 : 0;
    }

    bool add_ring(ContextRef home) {
        if (!workers_) {
            const std::size_t processors = host::cpu_allowance();
            workers_.emplace("latecu-copy", std::clamp<std::size_t>(max_threads_, 1, processors) - 1, processors);
            workers_->start_workers();
        }
        // On one thread, this would only repeat what the driver does.
        if (Retained<Ring> ring =
                workers_->size() != 0 ? Ring::make(home, pool_.ring_bytes(), *workers_) : Retained<Ring>()) {
            pool_.add(std::move(ring));
            return true;
        }
        if (pool_.size() == 0)
            workers_.reset();
        return false;
    }

    const std::size_t max_threads_;
    PinnedPool pool_;
    std::optional<WorkerPool> workers_; ///< Settled once the pool has a ring.
    EventShelf shelf_;
    ShortCopies short_copies_;
    std::atomic<std::size_t> copies_{0};

    DeferringMutex growth_mutex_;
    std::atomic<std::size_t> rings_to_come_{0};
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
    const bool has_met_a_reset = stager->has_met_a_reset();
    if (has_met_a_reset) // The driver gets this copy, and the next starts afresh.
        release_staging();
    const bool copied = !has_met_a_reset && stager->try_copy(from, to, context, device, stream);
    // After a reconfiguration this count may be the last, and unpinning the rings would wait for other streams.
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
