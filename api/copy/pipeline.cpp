#include "api/copy/pipeline.hpp"

#include "api/copy/transfer.hpp"

#include <algorithm>
#include <array>

namespace latecu::detail {
namespace {

/// How many blocks the crew cuts a chunk into.
constexpr std::size_t blocks_per_chunk = 16;

/// The least of a copy that is worth waking one more worker for.
constexpr std::size_t bytes_per_hand = 128 * kibibyte;

/// The GPU reads a core's own cache slowly, so bytes normally go straight to memory. But it reads the shared cache
/// fast, which spares memory two trips of the three. Putting them there slows each thread down by a third, so it pays
/// only in a long upload with threads to spare: twelve gain 7 to 20%, where eight lose.
Stores best_stores(const Region& from, const WorkerPool& workers) {
    constexpr std::size_t enough_workers = 11;
    constexpr std::size_t long_upload = 32 * mebibyte;
    const bool pays = on_host(from) && workers.size() >= enough_workers && size_bytes(from) >= long_upload;
    return pays && can_store_into_shared_cache() ? Stores::into_shared_cache : Stores::past_the_caches;
}

/// The half of the way between pageable and pinned memory.
class CpuStage final : WorkerPool::Tasks {
public:
    CpuStage(const Chunks& chunks, const Region& host, bool upload, Stores stores, WorkerPool& workers)
        : chunks_(chunks), host_(host), row_bytes_(is_contiguous(host) ? size_bytes(host) : host.layout.row_bytes()),
          upload_(upload), stores_(stores), job_(workers, *this, size_bytes(host) / bytes_per_hand) {}

    void start(std::size_t chunk) noexcept {
        unfinished_[chunk % window] = blocks_per_chunk;
        job_.submit(blocks_per_chunk);
    }

    bool is_done(std::size_t chunk) const noexcept { return unfinished_[chunk % window] == 0; }

    /// Works towards the end of a chunk. A caller that has helpers comes back after each block, to keep them supplied.
    void help(std::size_t chunk) noexcept {
        do
            job_.help();
        while (job_.is_alone() && !is_done(chunk));
    }

    bool was_helped() const noexcept { return job_.was_helped(); }

private:
    void run(std::size_t block, std::size_t /*worker*/) noexcept override {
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
    WorkerPool::Job job_; // Last, so that it waits for the crew before anything else goes.
};

/// The half of the way between pinned memory and the device.
class GpuStage {
public:
    GpuStage(const Chunks& chunks, const Region& device, bool upload, sys::Stream stream, ChunkEvents& events)
        : chunks_(chunks), device_(device), upload_(upload), stream_(stream), events_(events) {}
    GpuStage(const GpuStage&) = delete;
    GpuStage& operator=(const GpuStage&) = delete;

    ~GpuStage() {
        // Only a failure leaves work under way, and it is that failure which the caller hears of.
        if (under_way_)
            static_cast<void>(try_call<&Driver::StreamSynchronize>(stream_));
    }

    void start(std::size_t chunk) {
        const sys::Event event = events_.of(chunk);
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

    bool is_done(std::size_t chunk) const { return is_ready<&Driver::EventQuery>(events_.of(chunk)); }

    void wait_for(std::size_t chunk) const { call<&Driver::EventSynchronize>(events_.of(chunk)); }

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
    ChunkEvents& events_;
    bool under_way_ = false;
};

} // namespace

bool suits_pipeline(const Region& device, std::size_t ring_bytes) noexcept {
    constexpr std::size_t smallest_slice = 256 * kibibyte;
    const std::size_t row_bytes = device.layout.row_bytes();
    return is_contiguous(device) || (is_describable(device) && row_bytes <= ring_bytes / window &&
                                     row_bytes * device.layout.extent.height >= smallest_slice);
}

Staged run_pipeline(const Region& from, const Region& to, sys::Stream stream, PinnedPool::Share& share,
                    WorkerPool& workers, ChunkEvents& events) {
    const bool upload = on_host(from);
    const Stores stores = best_stores(from, workers);
    Chunks chunks(upload ? to : from, share, upload, stores);
    if (!chunks.begin())
        return Staged::not_at_all;
    CpuStage cpu(chunks, upload ? from : to, upload, stores, workers);
    GpuStage gpu(chunks, upload ? to : from, upload, stream, events);

    // Chunks go in order through one stage and then the other: finished <= handed_on <= started.
    std::size_t started = 0;
    std::size_t handed_on = 0;
    std::size_t finished = 0;
    const auto advance = [&](auto& first, auto& second) {
        if (chunks.cut(started, started - finished))
            first.start(started++);
        else if (handed_on < started && first.is_done(handed_on))
            second.start(handed_on++);
        else if (finished < handed_on && second.is_done(finished))
            chunks.retire(finished++);
        else
            return false;
        return true;
    };

    while (finished < started || !chunks.is_all_cut()) {
        if (upload ? advance(cpu, gpu) : advance(gpu, cpu))
            continue;
        if (const bool cpu_has_chunks = upload ? handed_on < started : finished < handed_on; cpu_has_chunks)
            cpu.help(upload ? handed_on : finished);
        else if (share.has_company()) // The driver would spin, on a processor that another copy may need.
            std::this_thread::yield();
        else
            gpu.wait_for(finished);
    }
    gpu.finish();
    return cpu.was_helped() ? Staged::with_help : Staged::alone;
}

} // namespace latecu::detail
