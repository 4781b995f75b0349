#include "happens_before.hpp"

#include <cstring>
#include <utility>

namespace latecu::ptx {
namespace {

constexpr std::size_t signal_count = 4093;

void advance(Time& time, Time to) {
    time = std::max(time, to);
}

void advance(Times& times, const Times& to) {
    for (unsigned i = 0; i < warp_size; ++i)
        advance(times[i], to[i]);
}

// Signals of different sizes may overlap, and the widest has 16 bytes.
u64 signal_number(const HappensBefore::Signal& signal, unsigned lane) {
    return signal.addresses[lane] / 16;
}

} // namespace

void HappensBefore::VectorClock::join(const VectorClock& other) {
    advance(warps, other.warps);
    advance(fenced, other.fenced);
    advance(acquired, other.acquired);
    advance(observed, other.observed);
    advance(in_cluster, other.in_cluster);
}

bool HappensBefore::View::follows(Time time, unsigned thread, bool is_strong, unsigned own_thread) const {
    const Warp& warp = warps_[own_thread / warp_size];
    if (distance(time, thread, own_thread) == in_warp && !warp.lanes.empty() &&
        time < warp.lanes[own_thread % warp_size][thread % warp_size])
        return true;
    if (is_strong && time < warp.clock.observed)
        return true;
    if (time >= std::max(warp.clock.acquired, warp.clock.in_cluster))
        return false;
    const BlockId block = happens_before_->block_at(time);
    if (time >= warp.clock.acquired && happens_before_->cluster_of(block) != happens_before_->cluster_of(block_))
        return false;
    const auto published = happens_before_->published_.find(block);
    return published != happens_before_->published_.end() && time < published->second[thread / warp_size];
}

void HappensBefore::update(View& view, const Access& access) {
    const Block& block = switch_to(access.block);
    view.now = now_;
    view.happens_before_ = this;
    view.warps_ = block.warps.data();
    view.block_ = block.id;
    view.block_start_ = access.is_shared && block.cluster ? block.cluster->start : block.start;
    view.slice_start_ = slices_.back().start;
    view.synchronized_ = block.synchronized;
    view.is_shared_ = access.is_shared;
    view.is_private_ = access.is_shared && grid_.blocks_in_cluster == 1;
}

BlockId HappensBefore::block_at(Time time) const {
    return std::prev(std::ranges::upper_bound(slices_, time, {}, &TimeSlice::start))->block;
}

HappensBefore::Block& HappensBefore::switch_to(BlockId id) {
    if ((slices_.empty() || slices_.back().block != id) && !is_exhausted())
        slices_.push_back({tick(), id});
    return blocks_[id];
}

u64 HappensBefore::cluster_of(BlockId block) const {
    const Launch& launch = grid_.launch();
    return number_in(launch.grid, divide(index_in(launch.grid, block), launch.cluster));
}

// What an earlier block has left in Warp::lanes is from before this one's start, and so says nothing.
void HappensBefore::block_starts(BlockId id) {
    Block& block = blocks_.start(id);
    switch_to(id);
    block.id = id;
    block.start = block.synchronized = now_;
    block.used_channels = 0;
    // The blocks of a cluster start one straight after another.
    if (grid_.code.uses_clusters && started_blocks_++ % grid_.blocks_in_cluster == 0)
        newest_cluster_ = std::make_shared<Cluster>(Cluster{.start = now_});
    block.cluster = newest_cluster_;
    const unsigned threads = grid_.threads_in_block;
    block.warps.resize((threads + warp_size - 1) / warp_size);
    for (unsigned i = 0; i < block.warps.size(); ++i) {
        block.warps[i].clock = {};
        block.warps[i].live = whole_warp >> (warp_size - std::min(threads - i * warp_size, warp_size));
    }
}

void HappensBefore::exited(const WarpLanes& threads) {
    blocks_[threads.block].warps[threads.warp].live &= ~threads.lanes;
    if (grid_.blocks_in_cluster > 1)
        cluster_arrived(threads);
}

// Shuffles and votes promise nothing about memory, but no GPU moves an access across one, and code relies on that.
void HappensBefore::warp_synchronized(const WarpLanes& threads, bool /*orders_memory*/) {
    Warp& warp = switch_to(threads.block).warps[threads.warp];
    const Time time = tick();
    if ((warp.live & ~threads.lanes) == 0) {
        warp.clock.warps[threads.warp] = time;
        return;
    }
    warp.lanes.resize(warp_size);
    Times joined{};
    for (const unsigned lane : Bits{threads.lanes}) {
        advance(joined, warp.lanes[lane]);
        joined[lane] = time;
    }
    for (const unsigned lane : Bits{threads.lanes})
        warp.lanes[lane] = joined;
}

void HappensBefore::send(Block& block, unsigned warp, unsigned channel) {
    VectorClock& sent = block.channels[channel];
    if (block.used_channels >> channel & 1)
        sent.join(block.warps[warp].clock);
    else
        sent = block.warps[warp].clock;
    block.used_channels |= u64{1} << channel;
    sent.warps[warp] = now_;
}

void HappensBefore::barrier_passed(const WarpLanes& threads, unsigned barrier) {
    Block& block = switch_to(threads.block);
    tick();
    send(block, threads.warp, barrier);
}

void HappensBefore::barrier_completed(BlockId id, unsigned barrier, std::span<const u32> arrived,
                                      std::span<const u32> waited) {
    Block& block = switch_to(id);
    tick();
    const auto has_waited = [](const Warp& warp, u32 lanes) { return (warp.live & ~lanes) == 0; };
    if (std::ranges::equal(arrived, waited) && std::ranges::equal(block.warps, waited, has_waited)) {
        block.synchronized = now_;
        Time fenced = 0, acquired = 0, observed = 0, in_cluster = 0;
        for (const Warp& warp : block.warps) {
            advance(fenced, warp.clock.fenced);
            advance(acquired, warp.clock.acquired);
            advance(observed, warp.clock.observed);
            advance(in_cluster, warp.clock.in_cluster);
        }
        for (Warp& warp : block.warps) {
            warp.clock.fenced = fenced;
            warp.clock.acquired = acquired;
            warp.clock.observed = observed;
            warp.clock.in_cluster = in_cluster;
        }
        return;
    }
    for (unsigned warp = 0; warp < waited.size(); ++warp)
        if (waited[warp] != 0)
            send(block, warp, barrier);
    for (unsigned warp = 0; warp < waited.size(); ++warp)
        if (waited[warp] != 0)
            block.warps[warp].clock.join(block.channels[barrier]);
}

void HappensBefore::fenced(const WarpLanes& threads, Order order, Scope scope) {
    if (scope == Scope::block || order == Order::acquire)
        return;
    Block& block = switch_to(threads.block);
    block.warps[threads.warp].clock.fenced = publish(block, threads.warp);
}

Time HappensBefore::publish(Block& block, unsigned warp) {
    std::vector<Time>& published = published_[block.id];
    published.resize(block.warps.size());
    for (unsigned other = 0; other < published.size(); ++other)
        advance(published[other], std::max(block.warps[warp].clock.warps[other], block.synchronized));
    return published[warp] = tick();
}

void HappensBefore::cluster_arrived(const WarpLanes& threads) {
    Block& block = switch_to(threads.block);
    block.cluster->arrived.join(block.warps[threads.warp].clock);
    block.cluster->arrived.in_cluster = publish(block, threads.warp);
}

// Times by warp mean nothing to another block. What they stand for has been published.
void HappensBefore::cluster_completed(BlockId any_block) {
    Cluster& cluster = *blocks_[any_block].cluster;
    cluster.completed = cluster.arrived;
    cluster.completed.warps = {};
}

void HappensBefore::cluster_left(const WarpLanes& threads) {
    Block& block = blocks_[threads.block];
    block.warps[threads.warp].clock.join(block.cluster->completed);
}

// Real code seldom fences after it has seen a signal, so every read acquires.
void HappensBefore::signal(const Access& access, const Signal& signal) {
    Block& block = switch_to(signal.threads.block);
    VectorClock& clock = block.warps[signal.threads.warp].clock;
    if (signal.stored != 0 && access.owner != block.id)
        fenced(signal.threads, Order::release, Scope::device);
    else if (signal.stored != 0 && access.order >= Order::release)
        fenced(signal.threads, access.order, access.scope);
    tick();
    const bool reads = access.kind != Access::Kind::write && access.returns_value;
    if (reads)
        clock.observed = now_;
    if ((!access.is_shared || grid_.blocks_in_cluster > 1) && !published_.empty())
        signal_in_grid(access, signal, clock);

    u64 read = 0, written = 0;
    for (const unsigned lane : Bits{signal.threads.lanes}) {
        const u64 channel = barrier_channels + signal_number(signal, lane) % (channel_count - barrier_channels);
        read |= u64{reads} << channel;
        written |= u64{signal.stored >> lane & 1} << channel;
    }
    for (u64 rest = read & block.used_channels; rest != 0; rest &= rest - 1)
        clock.join(block.channels[static_cast<unsigned>(std::countr_zero(rest))]);
    for (u64 rest = written; rest != 0; rest &= rest - 1)
        send(block, signal.threads.warp, static_cast<unsigned>(std::countr_zero(rest)));
}

void HappensBefore::signal_in_grid(const Access& access, const Signal& signal, VectorClock& clock) {
    const bool reads = access.kind != Access::Kind::write && access.returns_value;
    const Time sent = std::max(clock.fenced, clock.acquired);
    // A block may arrive at the grid's next barrier before another has left this one, which must not learn of that.
    // The count's top bit flips as each completes, which the next access to it then sees.
    if (access.allocation.address == window::grid) {
        u32 count = 0;
        std::memcpy(&count, access.allocation.data + sizeof count, sizeof count);
        if (signal.stored != 0)
            advance(grid_barrier_.arrived, sent);
        if (const bool phase = count >> 31 != 0; std::exchange(grid_barrier_.phase, phase) != phase)
            grid_barrier_.completed = grid_barrier_.arrived;
        advance(clock.acquired, grid_barrier_.completed);
        return;
    }
    signals_.resize(signal_count);
    for (const unsigned lane : Bits{signal.threads.lanes}) {
        Time& latest = signals_[signal_number(signal, lane) % signal_count];
        if (reads)
            advance(clock.acquired, latest);
        if (signal.stored >> lane & 1)
            advance(latest, sent);
    }
}

} // namespace latecu::ptx
