#include "api/copy/chunk_window.hpp"

#include <algorithm>
#include <bit>

namespace latecu::detail {
namespace {

constexpr std::size_t shortest_chunk = 256 * kibibyte;

} // namespace

constinit std::chrono::milliseconds longest_wait_for_pinned_memory{20};

ChunkWindow::ChunkWindow(const Region& device, PinnedPool::Share& share, bool upload, StoreMode stores)
    : share_(share), total_(size_bytes(device)), granularity_(is_contiguous(device) ? 1 : device.layout.row_bytes()),
      upload_(upload), stays_cached_(stores == StoreMode::demoted) {
    // The share must hold two buffers, so that the processors and the GPU can each have one.
    const std::size_t wanted = std::bit_floor(std::min(longest_chunk(), share.size() / 2));
    buffer_bytes_ = std::min(std::max({wanted, shortest_chunk, std::bit_ceil(granularity_)}),
                             share.slab_bytes() / max_chunks_in_flight);
}

/// Each chunk costs the GPU and the driver a few microseconds, which favours long ones. Short ones are better where the
/// processors must read them, or keep them in their cache.
std::size_t ChunkWindow::longest_chunk() const noexcept {
    const std::size_t cached = total_ < 256 * mebibyte ? mebibyte : 2 * mebibyte;
    if (stays_cached_)
        return cached;
    if (share_.is_contended())
        return std::min(total_ / 2, (upload_ ? 4 : 2) * mebibyte);
    return upload_ ? total_ / 4 : std::clamp(total_ / 16, 2 * shortest_chunk, cached);
}

bool ChunkWindow::take_first_buffer() {
    spare_ = share_.take(buffer_bytes_, longest_wait_for_pinned_memory);
    return spare_ != nullptr;
}

bool ChunkWindow::try_add(std::size_t chunk, std::size_t in_flight) {
    if (covers_whole_copy() || in_flight == max_chunks_in_flight)
        return false;
    PinnedPool::Buffer buffer = std::move(spare_);
    if (in_flight != 0 && (in_flight + 1) * buffer_bytes_ > share_.size())
        return false;
    if (!buffer || (chunk != 0 && !stays_cached_))
        if (PinnedPool::Buffer fresh = share_.take(buffer_bytes_))
            buffer = std::move(fresh);
    if (!buffer)
        return false;
    chunks_[chunk % max_chunks_in_flight] = {bytes_added_, next_size(), std::move(buffer)};
    bytes_added_ += size(chunk);
    return true;
}

/// The pipeline has to fill and to drain: with no other copy, one stage idles during the first chunk and the other
/// during the last. So chunks start short and double, and those of a download end short too.
std::size_t ChunkWindow::next_size() const noexcept {
    const std::size_t left = total_ - bytes_added_;
    std::size_t size = buffer_bytes_;
    if (!share_.is_contended())
        size = std::min({size, bytes_added_ + shortest_chunk, upload_ ? size : std::max(left / 2, shortest_chunk)});
    return std::min(std::max(size - size % granularity_, granularity_), left);
}

} // namespace latecu::detail
