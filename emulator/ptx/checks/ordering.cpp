#include "ordering.hpp"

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
u64 signal_number(const Access& access, unsigned lane) {
    return reinterpret_cast<std::uintptr_t>(access.allocation.data + access.offsets[lane]) / 16;
}

} // namespace

void Ordering::Knowledge::join(const Knowledge& other) {
    advance(warps, other.warps);
    advance(fenced, other.fenced);
    advance(acquired, other.acquired);
    advance(observed, other.observed);
}

bool Ordering::View::follows(Time time, unsigned thread, bool is_strong, unsigned own_thread) const {
    if (distance(time, thread, own_thread) == in_warp && !warp_->lanes.empty() &&
        time < warp_->lanes[own_thread % warp_size][thread % warp_size])
        return true;
    if (is_strong && time < warp_->knows.observed)
        return true;
    if (time >= warp_->knows.acquired)
        return false;
    const auto published = ordering_->published_.find(ordering_->block_at(time));
    return published != ordering_->published_.end() && time < published->second[thread / warp_size];
}

Ordering::View Ordering::view(const Access& access) {
    const Block& block = turn_to(access.threads.block);
    View view;
    view.now = now_;
    view.ordering_ = this;
    view.warp_ = &block.warps[access.threads.warp];
    view.block_ = block.id;
    view.block_start_ = block.start;
    view.own_since_ = turns_.back().start;
    view.synchronized_ = block.synchronized;
    view.is_shared_ = access.is_shared;
    return view;
}

BlockId Ordering::block_at(Time time) const {
    return std::prev(std::ranges::upper_bound(turns_, time, {}, &Turn::start))->block;
}

Ordering::Block& Ordering::turn_to(BlockId id) {
    if ((turns_.empty() || turns_.back().block != id) && !is_exhausted())
        turns_.push_back({tick(), id});
    return blocks_[id];
}

void Ordering::launch_starts(const LaunchView& scene) {
    threads_in_block_ = static_cast<unsigned>(scene.launch().block.count());
}

// What an earlier block has left in Warp::lanes is from before this one's start, and so says nothing.
void Ordering::block_starts(BlockId id) {
    Block& block = blocks_.start(id);
    turn_to(id);
    block.id = id;
    block.start = block.synchronized = now_;
    block.used_channels = 0;
    block.warps.resize((threads_in_block_ + warp_size - 1) / warp_size);
    for (unsigned i = 0; i < block.warps.size(); ++i) {
        block.warps[i].knows = {};
        block.warps[i].live = whole_warp >> (warp_size - std::min(threads_in_block_ - i * warp_size, warp_size));
    }
}

void Ordering::exited(const WarpLanes& threads) {
    blocks_[threads.block].warps[threads.warp].live &= ~threads.lanes;
}

// Shuffles and votes promise nothing about memory, but no GPU moves an access across one, and code relies on that.
void Ordering::warp_synchronized(const WarpLanes& threads, bool /*orders_memory*/) {
    Warp& warp = turn_to(threads.block).warps[threads.warp];
    const Time time = tick();
    if ((warp.live & ~threads.lanes) == 0) {
        warp.knows.warps[threads.warp] = time;
        return;
    }
    warp.lanes.resize(warp_size);
    Times together{};
    for (const unsigned lane : Bits{threads.lanes}) {
        advance(together, warp.lanes[lane]);
        together[lane] = time;
    }
    for (const unsigned lane : Bits{threads.lanes})
        warp.lanes[lane] = together;
}

void Ordering::send(Block& block, unsigned warp, unsigned channel) {
    Knowledge& sent = block.channels[channel];
    if (block.used_channels >> channel & 1)
        sent.join(block.warps[warp].knows);
    else
        sent = block.warps[warp].knows;
    block.used_channels |= u64{1} << channel;
    sent.warps[warp] = now_;
}

void Ordering::barrier_passed(const WarpLanes& threads, unsigned barrier) {
    Block& block = turn_to(threads.block);
    tick();
    send(block, threads.warp, barrier);
}

void Ordering::barrier_completed(BlockId id, unsigned barrier, std::span<const u32> arrived,
                                 std::span<const u32> waited) {
    Block& block = turn_to(id);
    tick();
    const auto has_waited = [](const Warp& warp, u32 lanes) { return (warp.live & ~lanes) == 0; };
    if (std::ranges::equal(arrived, waited) && std::ranges::equal(block.warps, waited, has_waited)) {
        block.synchronized = now_;
        Time fenced = 0, acquired = 0, observed = 0;
        for (const Warp& warp : block.warps) {
            advance(fenced, warp.knows.fenced);
            advance(acquired, warp.knows.acquired);
            advance(observed, warp.knows.observed);
        }
        for (Warp& warp : block.warps) {
            warp.knows.fenced = fenced;
            warp.knows.acquired = acquired;
            warp.knows.observed = observed;
        }
        return;
    }
    for (unsigned warp = 0; warp < waited.size(); ++warp)
        if (waited[warp] != 0)
            send(block, warp, barrier);
    for (unsigned warp = 0; warp < waited.size(); ++warp)
        if (waited[warp] != 0)
            block.warps[warp].knows.join(block.channels[barrier]);
}

void Ordering::fenced(const WarpLanes& threads, Order order, Scope scope) {
    if (scope == Scope::block || order == Order::acquire)
        return;
    Block& block = turn_to(threads.block);
    Knowledge& knows = block.warps[threads.warp].knows;
    std::vector<Time>& published = published_[block.id];
    published.resize(block.warps.size());
    for (unsigned warp = 0; warp < published.size(); ++warp)
        advance(published[warp], std::max(knows.warps[warp], block.synchronized));
    published[threads.warp] = knows.fenced = tick();
}

// Real code seldom fences after it has seen a signal, so every read acquires.
void Ordering::signal(const Access& access) {
    Block& block = turn_to(access.threads.block);
    Knowledge& knows = block.warps[access.threads.warp].knows;
    if (access.stored != 0 && access.order >= Order::release)
        fenced(access.threads, access.order, access.scope);
    tick();
    const bool reads = access.kind != Access::Kind::write && access.returns_value;
    if (reads)
        knows.observed = now_;
    if (!access.is_shared && !published_.empty())
        signal_in_grid(access, knows);

    u64 read = 0, written = 0;
    for (const unsigned lane : Bits{access.threads.lanes}) {
        const u64 channel = barrier_channels + signal_number(access, lane) % (channel_count - barrier_channels);
        read |= u64{reads} << channel;
        written |= u64{access.stored >> lane & 1} << channel;
    }
    for (u64 rest = read & block.used_channels; rest != 0; rest &= rest - 1)
        knows.join(block.channels[static_cast<unsigned>(std::countr_zero(rest))]);
    for (u64 rest = written; rest != 0; rest &= rest - 1)
        send(block, access.threads.warp, static_cast<unsigned>(std::countr_zero(rest)));
}

void Ordering::signal_in_grid(const Access& access, Knowledge& knows) {
    const bool reads = access.kind != Access::Kind::write && access.returns_value;
    const Time sent = std::max(knows.fenced, knows.acquired);
    // A block may arrive at the grid's next barrier before another has left this one, which must not learn of that.
    // The count's top bit flips as each completes.
    if (access.allocation.address == window::grid) {
        u32 count = 0;
        std::memcpy(&count, access.allocation.data + sizeof count, sizeof count);
        if (access.stored != 0)
            advance(grid_barrier_.arrived, sent);
        if (const bool phase = count >> 31 != 0; std::exchange(grid_barrier_.phase, phase) != phase)
            grid_barrier_.completed = grid_barrier_.arrived;
        advance(knows.acquired, grid_barrier_.completed);
        return;
    }
    signals_.resize(signal_count);
    for (const unsigned lane : Bits{access.threads.lanes}) {
        Time& signal = signals_[signal_number(access, lane) % signal_count];
        if (reads)
            advance(knows.acquired, signal);
        if (access.stored >> lane & 1)
            advance(signal, sent);
    }
}

} // namespace latecu::ptx
