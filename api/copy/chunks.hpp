// Cuts a staged copy's bytes, counted without padding, into chunks, and keeps their pieces of pinned memory.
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

/// How long a copy waits for its first piece before it goes to the driver. Other copies give pieces back within
/// microseconds, unless a kernel was put on their stream meanwhile. Only tests change it.
extern std::chrono::milliseconds longest_wait_for_pinned_memory;

class Chunks {
public:
    Chunks(const Region& device, PinnedPool::Share& share, bool upload, Stores stores);

    /// Waits briefly for the first piece, and says whether it came.
    bool begin();

    /// Cuts the next chunk if there is room for it, which there always is when no other is under way.
    bool cut(std::size_t chunk, std::size_t under_way);
    bool is_all_cut() const noexcept { return cut_ == total_; }

    std::size_t start(std::size_t chunk) const noexcept { return chunks_[chunk % window].start; }
    std::size_t size(std::size_t chunk) const noexcept { return chunks_[chunk % window].size; }
    std::byte* pinned(std::size_t chunk) const noexcept { return chunks_[chunk % window].piece.get(); }

    void retire(std::size_t chunk) noexcept { spare_ = std::move(chunks_[chunk % window].piece); }

private:
    struct Chunk {
        std::size_t start = 0;
        std::size_t size = 0;
        PinnedPool::Piece piece;
    };

    std::size_t longest_chunk() const noexcept;
    std::size_t next_size() const noexcept;

    PinnedPool::Share& share_;
    std::size_t total_;
    std::size_t unit_; ///< Chunks are whole rows, where the device's side has them.
    bool upload_;
    bool stays_cached_; ///< Then the same few small pieces are used over and over.
    std::size_t room_;  ///< The size of every piece.
    std::size_t cut_ = 0;
    std::array<Chunk, window> chunks_;
    PinnedPool::Piece spare_; ///< That of the last chunk to finish. With it, a copy that has begun never waits.
};

} // namespace latecu::detail
