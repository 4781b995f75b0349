#include "api/copy/pinned_pool.hpp"

#include <algorithm>

namespace latecu::detail {

void PinnedPool::add(Retained<PinnedSlab> slab) {
    const std::scoped_lock lock(mutex_);
    taken_.reserve(taken_.size() + units_per_slab);
    slabs_.push_back(std::move(slab));
    taken_.resize(slabs_.size() * units_per_slab);
    size_ += slab_bytes_;
    freed_.notify_all();
}

bool PinnedPool::has_stale_slab() {
    const std::scoped_lock lock(mutex_);
    return std::any_of(slabs_.begin(), slabs_.end(), [](auto& slab) { return slab->is_stale(); });
}

PinnedPool::Buffer PinnedPool::take(std::size_t bytes, std::chrono::milliseconds timeout) {
    const std::size_t units = std::max<std::size_t>(bytes / (slab_bytes_ / units_per_slab), 1);
    std::unique_lock lock(mutex_);
    Buffer buffer = next_free(units);
    if (!buffer && timeout.count() != 0)
        freed_.wait_for(lock, timeout, [&] { return (buffer = next_free(units)) != nullptr; });
    return buffer;
}

/// Next fit. Going round the pool gives the cores time to evict what they have read: the GPU writes at less than half
/// its speed to memory that is still in their caches.
PinnedPool::Buffer PinnedPool::next_free(std::size_t units) noexcept {
    const std::size_t places = taken_.size() / units;
    for (std::size_t tried = 0; tried < places; ++tried) {
        const std::size_t first = ((next_ + units - 1) / units + tried) % places * units;
        const auto begin = taken_.begin() + static_cast<std::ptrdiff_t>(first);
        const auto end = begin + static_cast<std::ptrdiff_t>(units);
        if (std::find(begin, end, true) == end) {
            std::fill(begin, end, true);
            next_ = first + units;
            const std::size_t offset = first % units_per_slab * (slab_bytes_ / units_per_slab);
            return {slabs_[first / units_per_slab]->data() + offset, {this, first, units}};
        }
    }
    return {};
}

void PinnedPool::release(std::size_t first, std::size_t units) noexcept {
    const std::scoped_lock lock(mutex_);
    std::fill_n(taken_.begin() + static_cast<std::ptrdiff_t>(first), units, false);
    freed_.notify_all();
}

} // namespace latecu::detail
