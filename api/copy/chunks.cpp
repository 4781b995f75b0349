#include "api/copy/chunks.hpp"

#include <algorithm>
#include <bit>

namespace latecu::detail {
namespace {

constexpr std::size_t shortest_chunk = 256 * kibibyte;

} // namespace

constinit std::chrono::milliseconds longest_wait_for_pinned_memory{20};

Chunks::Chunks(const Region& device, PinnedPool::Share& share, bool upload, Stores stores)
    : share_(share), total_(size_bytes(device)), unit_(is_contiguous(device) ? 1 : device.layout.row_bytes()),
      upload_(upload), stays_cached_(stores == Stores::into_shared_cache) {
    // Two to a share, so that the processors and the GPU can each have one.
    const std::size_t wanted = std::bit_floor(std::min(longest_chunk(), share.size() / 2));
    room_ = std::min(std::max({wanted, shortest_chunk, std::bit_ceil(unit_)}), share.ring_bytes() / window);
}

/// Each chunk costs the GPU and the driver a few microseconds. But those that the processors have to read, or to keep
/// in their cache, are better short.
std::size_t Chunks::longest_chunk() const noexcept {
    const std::size_t cached = total_ < 256 * mebibyte ? mebibyte : 2 * mebibyte;
    if (stays_cached_)
        return cached;
    if (share_.has_company())
        return std::min(total_ / 2, (upload_ ? 4 : 2) * mebibyte);
    return upload_ ? total_ / 4 : std::clamp(total_ / 16, 2 * shortest_chunk, cached);
}

bool Chunks::begin() {
    spare_ = share_.take(room_, longest_wait_for_pinned_memory);
    return spare_ != nullptr;
}

bool Chunks::cut(std::size_t chunk, std::size_t under_way) {
    if (is_all_cut() || under_way == window)
        return false;
    PinnedPool::Piece piece = std::move(spare_);
    if (under_way != 0 && (under_way + 1) * room_ > share_.size())
        return false;
    if (!piece || (chunk != 0 && !stays_cached_))
        if (PinnedPool::Piece fresh = share_.take(room_))
            piece = std::move(fresh);
    if (!piece)
        return false;
    chunks_[chunk % window] = {cut_, next_size(), std::move(piece)};
    cut_ += size(chunk);
    return true;
}

/// Unless there are other copies, nothing overlaps the first chunk's first half of the way or the last one's second.
/// So chunks start short and double, and those that the processors have to empty end short too.
std::size_t Chunks::next_size() const noexcept {
    const std::size_t left = total_ - cut_;
    std::size_t size = room_;
    if (!share_.has_company())
        size = std::min({size, cut_ + shortest_chunk, upload_ ? size : std::max(left / 2, shortest_chunk)});
    return std::min(std::max(size - size % unit_, unit_), left);
}

} // namespace latecu::detail
