#include "api/copy/pipeline.hpp"

#include "api/copy/move_bytes.hpp"
#include "api/copy/transfer.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace latecu::detail {
namespace {

/// How many chunks are under way at once.
constexpr std::size_t window = 8;

/// How many blocks the crew cuts a chunk into.
constexpr std::size_t blocks_per_chunk = 16;

std::size_t size_bytes(const Region& region) {
    return region.layout.count() * region.layout.element_size;
}

/// The GPU reads a core's own cache slowly, so bytes normally go straight to memory. But from the shared cache it
/// reads them fast, and that spares memory two trips of the three. They get there by themselves in a long upload, where
/// a large crew is far ahead of the GPU; in a shorter one they have to be pushed.
Stores best_stores(const Region& from, const Crew& crew) {
    constexpr std::size_t large_crew = 11;
    if (!on_host(from) || crew.size() < large_crew)
        return Stores::past_the_caches;
    const std::size_t bytes = size_bytes(from);
    if (can_store_into_shared_cache() && bytes >= 32 * mebibyte && bytes < 512 * mebibyte)
        return Stores::into_shared_cache;
    return bytes >= 128 * mebibyte ? Stores::into_own_cache : Stores::past_the_caches;
}

/// The first chunk is filled, and the last emptied, with nothing to overlap: so a short copy has short ones. Those that
/// the processors read, or must keep in their cache, are better short in any copy.
std::size_t best_chunk_bytes(std::size_t total, bool upload, Stores stores) {
    const std::size_t even_share = std::bit_floor(total / window);
    if (stores == Stores::into_shared_cache)
        return total < 256 * mebibyte ? mebibyte : 2 * mebibyte;
    return upload ? even_share : std::min(even_share, 2 * mebibyte);
}

/// Cuts a copy's bytes, counted without padding, into chunks, and keeps their places in the ring.
class Chunks {
public:
    Chunks(const Region& device, Ring& ring, bool upload, Stores stores)
        : ring_(ring), total_(size_bytes(device)), stays_cached_(stores == Stores::into_shared_cache) {
        const std::size_t unit = is_contiguous(device) ? 1 : device.layout.row_bytes();
        const std::size_t wanted = best_chunk_bytes(total_, upload, stores);
        room_ = std::min(std::max(wanted, std::bit_ceil(unit)), ring.size() / window);
        size_ = room_ - room_ % unit;
    }

    std::size_t count() const noexcept { return (total_ + size_ - 1) / size_; }
    std::size_t start(std::size_t chunk) const noexcept { return chunk * size_; }
    std::size_t size(std::size_t chunk) const noexcept { return std::min(size_, total_ - start(chunk)); }

    /// Gives a chunk a place, which it has until `window` more have theirs.
    void place(std::size_t chunk) noexcept {
        if (chunk < window || !stays_cached_)
            places_[chunk % window] = ring_.take(room_);
    }
    std::byte* pinned(std::size_t chunk) const noexcept { return places_[chunk % window]; }

private:
    Ring& ring_;
    std::size_t total_;
    bool stays_cached_; ///< Then the same few small places are used over and over.
    std::size_t room_;  ///< A power of two, so that a whole number fit the ring.
    std::size_t size_;  ///< Whole rows, where the device's side has them.
    std::array<std::byte*, window> places_{};
};

/// The half of the way between pageable memory and the ring.
class CpuStage final : Blocks {
public:
    CpuStage(const Chunks& chunks, const Region& host, bool upload, Stores stores, Crew& crew, std::size_t desk)
        : chunks_(chunks), host_(host), row_bytes_(is_contiguous(host) ? size_bytes(host) : host.layout.row_bytes()),
          upload_(upload), stores_(stores), job_(crew, desk, *this) {}

    void start(std::size_t chunk) noexcept {
        unfinished_[chunk % window] = blocks_per_chunk;
        job_.offer(blocks_per_chunk);
    }

    bool is_done(std::size_t chunk) const noexcept { return unfinished_[chunk % window] == 0; }

    void help() noexcept { job_.help(); }

private:
    void run(std::size_t block) noexcept override {
        const std::size_t chunk = block / blocks_per_chunk;
        const std::size_t part = block % blocks_per_chunk;
        const std::size_t end = chunks_.size(chunk) * (part + 1) / blocks_per_chunk;
        for (std::size_t offset = chunks_.size(chunk) * part / blocks_per_chunk; offset < end;) {
            const std::size_t position = chunks_.start(chunk) + offset;
            const std::size_t column = position % row_bytes_;
            const std::size_t bytes = std::min(end - offset, row_bytes_ - column);
            std::byte* const pageable = row_address(host_, position / row_bytes_) + column;
            std::byte* const pinned = chunks_.pinned(chunk) + offset;
            move_bytes(upload_ ? pinned : pageable, upload_ ? pageable : pinned, bytes, stores_);
            offset += bytes;
        }
        finish_moving();
        --unfinished_[chunk % window];
    }

    const Chunks& chunks_;
    const Region& host_;
    std::size_t row_bytes_;
    bool upload_;
    Stores stores_;
    std::array<std::atomic<std::size_t>, window> unfinished_{};
    Crew::Job job_; // Last, so that it waits for the crew before anything else goes.
};

/// The half of the way between the ring and the device.
class GpuStage {
public:
    GpuStage(const Chunks& chunks, const Region& device, bool upload, sys::Stream stream)
        : chunks_(chunks), device_(device), upload_(upload), stream_(stream) {}
    GpuStage(const GpuStage&) = delete;
    GpuStage& operator=(const GpuStage&) = delete;

    ~GpuStage() {
        // Only a failure leaves work under way, and it is that failure which the caller hears of.
        if (under_way_)
            static_cast<void>(try_call<&Driver::StreamSynchronize>(stream_));
        for (const sys::Event event : events_)
            if (event != nullptr)
                call_or_report<&Driver::EventDestroy_v2>(event);
    }

    void start(std::size_t chunk) {
        sys::Event& event = events_[chunk % window];
        if (event == nullptr)
            event = ask<sys::Event, &Driver::EventCreate>(sys::event_disable_timing);
        under_way_ = true;
        for (std::size_t offset = 0; offset < chunks_.size(chunk);) {
            const Region piece = device_piece(chunks_.start(chunk) + offset, chunks_.size(chunk) - offset);
            const Region pinned{.kind = MemoryKind::pinned,
                                .address = chunks_.pinned(chunk) + offset,
                                .layout = make_layout(piece.layout.element_size, piece.layout.extent)};
            transfer(upload_ ? pinned : piece, upload_ ? piece : pinned, {stream_});
            offset += size_bytes(piece);
        }
        call<&Driver::EventRecord>(event, stream_);
    }

    bool is_done(std::size_t chunk) const { return is_ready<&Driver::EventQuery>(events_[chunk % window]); }

    void wait_for(std::size_t chunk) const { call<&Driver::EventSynchronize>(events_[chunk % window]); }

    void finish() noexcept { under_way_ = false; }

private:
    /// As many as one call can move of the `bytes` from `position` on: all of them, or the rows in one slice.
    Region device_piece(std::size_t position, std::size_t bytes) const {
        if (is_contiguous(device_))
            return {.kind = device_.kind,
                    .address = static_cast<std::byte*>(device_.address) + position,
                    .layout = make_layout(1, {bytes, 1})};
        const Extent& extent = device_.layout.extent;
        const std::size_t row = position / device_.layout.row_bytes();
        const std::size_t y = row % extent.height;
        return part_of(device_, {0, y, row / extent.height},
                       {extent.width, std::min(bytes / device_.layout.row_bytes(), extent.height - y)});
    }

    const Chunks& chunks_;
    const Region& device_;
    bool upload_;
    sys::Stream stream_;
    std::array<sys::Event, window> events_{};
    bool under_way_ = false;
};

} // namespace

bool suits_pipeline(const Region& device, std::size_t ring_bytes) noexcept {
    constexpr std::size_t smallest_slice = std::size_t{256} << 10;
    const std::size_t row_bytes = device.layout.row_bytes();
    return is_contiguous(device) || (is_describable(device) && row_bytes <= ring_bytes / window &&
                                     row_bytes * device.layout.extent.height >= smallest_slice);
}

void run_pipeline(const Region& from, const Region& to, sys::Stream stream, Ring& ring, Crew& crew, std::size_t desk) {
    const bool upload = on_host(from);
    const Stores stores = best_stores(from, crew);
    Chunks chunks(upload ? to : from, ring, upload, stores);
    CpuStage cpu(chunks, upload ? from : to, upload, stores, crew, desk);
    GpuStage gpu(chunks, upload ? to : from, upload, stream);

    // Chunks go in order through one stage and then the other: finished <= handed_on <= started.
    std::size_t started = 0;
    std::size_t handed_on = 0;
    std::size_t finished = 0;
    const auto advance = [&](auto& first, auto& second) {
        if (started < std::min(chunks.count(), finished + window)) {
            chunks.place(started);
            first.start(started++);
        } else if (handed_on < started && first.is_done(handed_on)) {
            second.start(handed_on++);
        } else if (finished < handed_on && second.is_done(finished)) {
            ++finished;
        } else {
            return false;
        }
        return true;
    };

    while (finished < chunks.count()) {
        if (upload ? advance(cpu, gpu) : advance(gpu, cpu))
            continue;
        if (const bool cpu_has_chunks = upload ? handed_on < started : finished < handed_on; cpu_has_chunks)
            cpu.help();
        else
            gpu.wait_for(finished);
    }
    gpu.finish();
}

} // namespace latecu::detail
