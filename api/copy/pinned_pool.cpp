#include "api/copy/pinned_pool.hpp"

#include <algorithm>

namespace latecu::detail {

void PinnedPool::add(Retained<Ring> ring) {
    const std::scoped_lock lock(mutex_);
    taken_.reserve(taken_.size() + units_per_ring);
    rings_.push_back(std::move(ring));
    taken_.resize(rings_.size() * units_per_ring);
    size_ += ring_bytes_;
    freed_.notify_all();
}

bool PinnedPool::has_stale_ring() {
    const std::scoped_lock lock(mutex_);
    return std::any_of(rings_.begin(), rings_.end(), [](auto& ring) { return ring->is_stale(); });
}

PinnedPool::Piece PinnedPool::take(std::size_t bytes, std::chrono::milliseconds patience) {
    const std::size_t units = std::max<std::size_t>(bytes / (ring_bytes_ / units_per_ring), 1);
    std::unique_lock lock(mutex_);
    Piece piece = next_free(units);
    if (!piece && patience.count() != 0)
        freed_.wait_for(lock, patience, [&] { return (piece = next_free(units)) != nullptr; });
    return piece;
}

/// Going round, from copy to copy too, gives the cores time to drop what they read: the GPU writes at less than half
/// its speed to memory that is still in their caches.
PinnedPool::Piece PinnedPool::next_free(std::size_t units) noexcept {
    const std::size_t places = taken_.size() / units;
    for (std::size_t tried = 0; tried < places; ++tried) {
        const std::size_t first = ((next_ + units - 1) / units + tried) % places * units;
        const auto begin = taken_.begin() + static_cast<std::ptrdiff_t>(first);
        const auto end = begin + static_cast<std::ptrdiff_t>(units);
        if (std::find(begin, end, true) == end) {
            std::fill(begin, end, true);
            next_ = first + units;
            const std::size_t offset = first % units_per_ring * (ring_bytes_ / units_per_ring);
            return {rings_[first / units_per_ring]->data() + offset, {this, first, units}};
        }
    }
    return {};
}

void PinnedPool::give_back(std::size_t first, std::size_t units) noexcept {
    const std::scoped_lock lock(mutex_);
    std::fill_n(taken_.begin() + static_cast<std::ptrdiff_t>(first), units, false);
    freed_.notify_all();
}

} // namespace latecu::detail
