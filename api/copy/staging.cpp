#include "api/copy/staging.hpp"

#include "api/context/holds.hpp"
#include "api/copy/copy.hpp"
#include "api/copy/pipeline.hpp"
#include "api/core/mutex.hpp"
#include "loader/core/os.hpp"
#include "support/host/host.hpp"
#include "support/immortal.hpp"

#include <latecu/staging.hpp>

#include <algorithm>
#include <bit>
#include <optional>

namespace latecu {

using namespace detail;

namespace {

/// Below this, waking the crew takes about as long as it saves.
constexpr std::size_t smallest_copy = 4 * mebibyte;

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

/// The primary context of a device, if it is running: a ring outlives any copy, so no other may be its home.
std::optional<Context> ring_home(Device device) {
    unsigned flags = 0;
    int active = 0;
    call<&Driver::DevicePrimaryCtxGetState>(device.native(), &flags, &active);
    return active != 0 ? std::optional<Context>(device) : std::nullopt;
}

/// Keeps the pipeline's polling from spoiling a capture on some other stream, which it has nothing to do with.
class RelaxedCaptureMode {
public:
    RelaxedCaptureMode() { call<&Driver::ThreadExchangeStreamCaptureMode>(&mode_); }
    RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
    RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;
    ~RelaxedCaptureMode() { call_or_report<&Driver::ThreadExchangeStreamCaptureMode>(&mode_); }

private:
    sys::StreamCaptureMode mode_ = sys::stream_capture_mode_relaxed;
};

/// The process's crew and rings, under one set of options. A copy never waits for another: it has a ring to itself,
/// or goes to the driver.
class Stager final : public Resource {
public:
    static Shared<> make(Device /*any*/) { return make_resource<Stager>(staging_options()); }

    explicit Stager(const StagingOptions& limits)
        : Resource(Anchor{}), max_threads_(limits.max_threads),
          ring_bytes_(std::clamp(std::bit_floor(limits.max_pinned_bytes), smallest_ring, largest_ring)) {
        if (limits.enabled && os::environment("LATECU_STAGING").view() != "0")
            lanes_ = std::vector<Lane>(std::min(limits.max_pinned_bytes / ring_bytes_, most_rings));
    }

    bool try_copy(const Region& from, const Region& to, Device device, sys::Stream stream) {
        if (lanes_.empty() || !suits_pipeline(on_host(from) ? to : from, ring_bytes_))
            return false;
        const RelaxedCaptureMode relaxed;
        // Earlier work may take any time, and is better waited for without a ring.
        call<&Driver::StreamSynchronize>(stream);
        Lane* const lane = take_lane(from.layout.count() * from.layout.element_size, device);
        if (lane == nullptr)
            return false;
        const Occupied occupied{*lane};
        run_pipeline(from, to, stream, *lane->ring.get(), *crew_, lane - lanes_.data());
        ++copies_;
        return true;
    }

    /// Its crew has to be joined.
    Cost cost() const noexcept override { return Cost::slow; }

    StagingUsage usage() {
        const std::scoped_lock lock(growth_mutex_);
        return {.worker_threads = crew_ ? crew_->size() : 0, .pinned_bytes = rings_ * ring_bytes_, .copies = copies_};
    }

private:
    /// A ring, and the crew's desk of the same number.
    struct Lane {
        std::atomic<bool> taken{true};
        Shared<Ring> ring;
    };

    struct Occupied {
        Lane& lane;
        ~Occupied() { lane.taken = false; }
    };

    Lane* take_lane(std::size_t bytes, Device device) {
        for (Lane& lane : lanes_)
            if (!lane.taken.exchange(true))
                return &lane;
        const std::unique_lock lock(growth_mutex_, std::try_to_lock);
        if (!lock || cannot_grow_ || rings_ == lanes_.size())
            return nullptr;
        if (bytes < repays_a_ring && std::exchange(missed_bytes_, missed_bytes_ + bytes) < wait_for_a_ring)
            return nullptr;
        missed_bytes_ = 0;
        const std::optional<Context> home = ring_home(device);
        if (!home)
            return nullptr;
        cannot_grow_ = !add_ring(*home);
        return cannot_grow_ ? nullptr : &lanes_[rings_++];
    }

    bool add_ring(ContextRef home) {
        if (!crew_)
            crew_.emplace(std::clamp<std::size_t>(max_threads_, 1, host::cpu_allowance()) - 1, lanes_.size());
        // On one thread, this would only repeat what the driver does.
        if (crew_->size() != 0)
            lanes_[rings_].ring = Ring::make(home, ring_bytes_, *crew_, rings_);
        if (!lanes_[0].ring)
            crew_.reset();
        return static_cast<bool>(lanes_[rings_].ring);
    }

    const std::size_t max_threads_;
    const std::size_t ring_bytes_;
    std::vector<Lane> lanes_; ///< Those that have no ring yet count as taken.
    std::optional<Crew> crew_;
    std::atomic<std::size_t> copies_{0};

    Mutex growth_mutex_;
    std::size_t rings_ = 0;
    std::size_t missed_bytes_ = 0;
    bool cannot_grow_ = false;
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
        host.layout.count() * host.layout.element_size < smallest_copy)
        return false;
    const Device device = context.device();
    return driver_would_stage(host, device.info()) &&
           held<Stager>(device, Hold::staging, Stager::make)->try_copy(from, to, device, stream);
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
    const auto stager = Shared<Stager>::adopt(static_cast<Stager*>(held_staging().release()));
    return stager ? stager->usage() : StagingUsage{};
}

} // namespace latecu
