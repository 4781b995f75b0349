// The rings, shared out in pieces among however many copies are under way.
#pragma once

#include "api/copy/ring.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace latecu::detail {

class PinnedPool {
    struct GiveBack {
        void operator()(std::byte* /*address*/) const noexcept { pool->give_back(first, units); }

        PinnedPool* pool;
        std::size_t first;
        std::size_t units;
    };

public:
    /// Null if there was no room.
    using Piece = std::unique_ptr<std::byte, GiveBack>;

    /// `ring_bytes` is a power of two.
    explicit PinnedPool(std::size_t ring_bytes) noexcept : ring_bytes_(ring_bytes) {}

    std::size_t ring_bytes() const noexcept { return ring_bytes_; }
    std::size_t size() const noexcept { return size_; }

    void add(Retained<Ring> ring);

    /// Whether other code has reset the context of any ring, which unpinned it.
    bool has_stale_ring();

    /// One copy's place among those that share the pool.
    class Share {
    public:
        explicit Share(PinnedPool& pool) noexcept : pool_(pool) { ++pool_.shares_; }
        Share(const Share&) = delete;
        Share& operator=(const Share&) = delete;
        ~Share() { --pool_.shares_; }

        /// What it may hold at present. It may always hold one piece.
        std::size_t size() const noexcept { return pool_.size_ / pool_.shares_; }
        bool has_company() const noexcept { return pool_.shares_ > 1; }
        std::size_t ring_bytes() const noexcept { return pool_.ring_bytes_; }

        /// `bytes` is a power of two, and at most a ring.
        Piece take(std::size_t bytes, std::chrono::milliseconds patience = {}) { return pool_.take(bytes, patience); }

    private:
        PinnedPool& pool_;
    };

private:
    static constexpr std::size_t units_per_ring = 128;

    Piece take(std::size_t bytes, std::chrono::milliseconds patience);
    Piece next_free(std::size_t units) noexcept;
    void give_back(std::size_t first, std::size_t units) noexcept;

    const std::size_t ring_bytes_;
    std::atomic<std::size_t> size_{0};
    std::atomic<std::size_t> shares_{0};

    std::mutex mutex_;
    std::condition_variable freed_;
    std::vector<Retained<Ring>> rings_;
    std::vector<bool> taken_; ///< By unit, through all the rings.
    std::size_t next_ = 0;
};

} // namespace latecu::detail
