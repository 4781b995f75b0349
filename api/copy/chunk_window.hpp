// Divides a staged copy into chunks, and gives each chunk that is in flight a pinned buffer. Offsets count the copy's
// bytes without padding.
#pragma once

#include "api/copy/chunk_events.hpp"
#include "api/copy/move_bytes.hpp"
#include "api/copy/pinned_pool.hpp"
#include "api/core/region.hpp"

#include <array>

namespace latecu::detail {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

inline std::size_t size_bytes(const Region& region) noexcept {
    return region.layout.count() * region.layout.element_size;
}

/// How long a copy waits for its first buffer before it goes to the driver. Other copies give buffers back within
/// microseconds, unless a kernel was put on their stream meanwhile. Only tests change it.
extern std::chrono::milliseconds longest_wait_for_pinned_memory;

/// A sliding window over the chunks, which are numbered from 0.
class ChunkWindow {
public:
    ChunkWindow(const Region& device, PinnedPool::Share& share, bool upload, StoreMode stores);

    /// Waits briefly for the first buffer, and says whether it came.
    bool take_first_buffer();

    /// Adds the next chunk if it can have a buffer, which it always can when no other is in flight.
    bool try_add(std::size_t chunk, std::size_t in_flight);
    bool covers_whole_copy() const noexcept { return bytes_added_ == total_; }

    std::size_t start(std::size_t chunk) const noexcept { return chunks_[chunk % max_chunks_in_flight].start; }
    std::size_t size(std::size_t chunk) const noexcept { return chunks_[chunk % max_chunks_in_flight].size; }
    std::byte* pinned(std::size_t chunk) const noexcept { return chunks_[chunk % max_chunks_in_flight].buffer.get(); }

    void retire(std::size_t chunk) noexcept { spare_ = std::move(chunks_[chunk % max_chunks_in_flight].buffer); }

private:
    struct Chunk {
        std::size_t start = 0;
        std::size_t size = 0;
        PinnedPool::Buffer buffer;
    };

    std::size_t longest_chunk() const noexcept;
    std::size_t next_size() const noexcept;

    PinnedPool::Share& share_;
    std::size_t total_;
    std::size_t granularity_; ///< A chunk is whole rows, if the device's side is padded.
    bool upload_;
    bool stays_cached_; ///< If so, the same few buffers are used over and over.
    std::size_t buffer_bytes_;
    std::size_t bytes_added_ = 0;
    std::array<Chunk, max_chunks_in_flight> chunks_;
    PinnedPool::Buffer spare_; ///< From the last chunk to finish, so that a copy which has begun never waits.
};

} // namespace latecu::detail
