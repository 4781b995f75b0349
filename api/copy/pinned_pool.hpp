// Staging's pinned memory: a few slabs, from which the copies in progress take buffers in equal shares.
#pragma once

#include "api/copy/pinned_slab.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace latecu::detail {

class PinnedPool {
    struct ReturnToPool {
        void operator()(std::byte* /*address*/) const noexcept { pool->release(first, units); }

        PinnedPool* pool;
        std::size_t first;
        std::size_t units;
    };

public:
    /// Null if there was no room.
    using Buffer = std::unique_ptr<std::byte, ReturnToPool>;

    /// `slab_bytes` is a power of two.
    explicit PinnedPool(std::size_t slab_bytes) noexcept : slab_bytes_(slab_bytes) {}

    std::size_t slab_bytes() const noexcept { return slab_bytes_; }
    std::size_t size() const noexcept { return size_; }

    void add(Retained<PinnedSlab> slab);

    /// Whether other code has reset the context of any slab, which unpinned it.
    bool has_stale_slab();

    /// One copy's equal share of the pool, which shrinks and grows as other copies come and go.
    class Share {
    public:
        explicit Share(PinnedPool& pool) noexcept : pool_(pool) { ++pool_.shares_; }
        Share(const Share&) = delete;
        Share& operator=(const Share&) = delete;
        ~Share() { --pool_.shares_; }

        /// What it may hold at present. It may always hold one buffer.
        std::size_t size() const noexcept { return pool_.size_ / pool_.shares_; }
        bool is_contended() const noexcept { return pool_.shares_ > 1; }
        std::size_t slab_bytes() const noexcept { return pool_.slab_bytes_; }

        /// `bytes` is a power of two, and at most a slab.
        Buffer take(std::size_t bytes, std::chrono::milliseconds timeout = {}) { return pool_.take(bytes, timeout); }

    private:
        PinnedPool& pool_;
    };

private:
    static constexpr std::size_t units_per_slab = 128;

    Buffer take(std::size_t bytes, std::chrono::milliseconds timeout);
    Buffer next_free(std::size_t units) noexcept;
    void release(std::size_t first, std::size_t units) noexcept;

    const std::size_t slab_bytes_;
    std::atomic<std::size_t> size_{0};
    std::atomic<std::size_t> shares_{0};

    std::mutex mutex_;
    std::condition_variable freed_;
    std::vector<Retained<PinnedSlab>> slabs_;
    std::vector<bool> taken_; ///< By unit, through all the slabs.
    std::size_t next_ = 0;
};

} // namespace latecu::detail
