#include "api/copy/pipeline.hpp"

#include "api/copy/transfer.hpp"

#include <algorithm>
#include <array>

namespace latecu::detail {
namespace {

/// How many tasks for the worker pool each chunk makes.
constexpr std::size_t tasks_per_chunk = 16;

/// The least of a copy that is worth waking one more worker for.
constexpr std::size_t bytes_per_worker = 128 * kibibyte;

/// The GPU reads a core's own cache slowly, so bytes normally go straight to memory. But it reads the shared cache
/// fast, which spares memory two trips of the three. Putting them there slows each thread down by a third, so it pays
/// only in a long upload with threads to spare: twelve gain 7 to 20%, where eight lose.
StoreMode best_store_mode(const Region& from, const WorkerPool& workers) {
    constexpr std::size_t enough_workers = 11;
    constexpr std::size_t long_upload = 32 * mebibyte;
    const bool pays = on_host(from) && workers.size() >= enough_workers && size_bytes(from) >= long_upload;
    return pays && can_demote() ? StoreMode::demoted : StoreMode::non_temporal;
}

/// Moves chunks between pageable and pinned memory.
class CpuStage final : WorkerPool::Tasks {
public:
    CpuStage(const ChunkWindow& chunks, const Region& host, bool upload, StoreMode stores, WorkerPool& workers)
        : chunks_(chunks), host_(host), row_bytes_(is_contiguous(host) ? size_bytes(host) : host.layout.row_bytes()),
          upload_(upload), stores_(stores), job_(workers, *this, size_bytes(host) / bytes_per_worker) {}

    void start(std::size_t chunk) noexcept {
        unfinished_[chunk % max_chunks_in_flight] = tasks_per_chunk;
        job_.submit(tasks_per_chunk);
    }

    bool is_done(std::size_t chunk) const noexcept { return unfinished_[chunk % max_chunks_in_flight] == 0; }

    /// Works towards the end of a chunk. With workers present it returns after each task, to keep them supplied.
    void help(std::size_t chunk) noexcept {
        do
            job_.help();
        while (job_.is_alone() && !is_done(chunk));
    }

    bool was_helped() const noexcept { return job_.was_helped(); }

private:
    void run(std::size_t task, std::size_t /*worker*/) noexcept override {
        const std::size_t chunk = task / tasks_per_chunk;
        const std::size_t part = task % tasks_per_chunk;
        const std::size_t end = chunks_.size(chunk) * (part + 1) / tasks_per_chunk;
        for (std::size_t offset = chunks_.size(chunk) * part / tasks_per_chunk; offset < end;) {
            const std::size_t position = chunks_.start(chunk) + offset;
            const std::size_t column = position % row_bytes_;
            const std::size_t bytes = std::min(end - offset, row_bytes_ - column);
            std::byte* const pageable = row_address(host_, position / row_bytes_) + column;
            std::byte* const pinned = chunks_.pinned(chunk) + offset;
            move_bytes(upload_ ? pinned : pageable, upload_ ? pageable : pinned, bytes, stores_);
            offset += bytes;
        }
        store_fence();
        --unfinished_[chunk % max_chunks_in_flight];
    }

    const ChunkWindow& chunks_;
    const Region& host_;
    std::size_t row_bytes_;
    bool upload_;
    StoreMode stores_;
    std::array<std::atomic<std::size_t>, max_chunks_in_flight> unfinished_{};
    WorkerPool::Job job_; // Last, so that it waits for the workers before anything else goes.
};

/// Moves chunks between pinned memory and the device.
class GpuStage {
public:
    GpuStage(const ChunkWindow& chunks, const Region& device, bool upload, sys::Stream stream, ChunkEvents& events)
        : chunks_(chunks), device_(device), upload_(upload), stream_(stream), events_(events) {}
    GpuStage(const GpuStage&) = delete;
    GpuStage& operator=(const GpuStage&) = delete;

    ~GpuStage() {
        // Only a failure leaves work in flight, and the caller gets that error rather than this call's.
        if (in_flight_)
            static_cast<void>(try_call<&Driver::StreamSynchronize>(stream_));
    }

    void start(std::size_t chunk) {
        const sys::Event event = events_.of(chunk);
        in_flight_ = true;
        for (std::size_t offset = 0; offset < chunks_.size(chunk);) {
            const Region part = device_part(chunks_.start(chunk) + offset, chunks_.size(chunk) - offset);
            const Region pinned{.kind = MemoryKind::pinned,
                                .address = chunks_.pinned(chunk) + offset,
                                .layout = make_layout(part.layout.element_size, part.layout.extent)};
            transfer(upload_ ? pinned : part, upload_ ? part : pinned, {stream_});
            offset += size_bytes(part);
        }
        call<&Driver::EventRecord>(event, stream_);
    }

    bool is_done(std::size_t chunk) const { return is_ready<&Driver::EventQuery>(events_.of(chunk)); }

    void wait_for(std::size_t chunk) const { call<&Driver::EventSynchronize>(events_.of(chunk)); }

    void finish() noexcept { in_flight_ = false; }

private:
    /// The most that one call can move of the `bytes` at `position`: all of them, or their rows in one slice.
    Region device_part(std::size_t position, std::size_t bytes) const {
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

    const ChunkWindow& chunks_;
    const Region& device_;
    bool upload_;
    sys::Stream stream_;
    ChunkEvents& events_;
    bool in_flight_ = false;
};

} // namespace

bool suits_pipeline(const Region& device, std::size_t slab_bytes) noexcept {
    constexpr std::size_t smallest_slice = 256 * kibibyte;
    const std::size_t row_bytes = device.layout.row_bytes();
    return is_contiguous(device) || (is_describable(device) && row_bytes <= slab_bytes / max_chunks_in_flight &&
                                     row_bytes * device.layout.extent.height >= smallest_slice);
}

StagingOutcome run_pipeline(const Region& from, const Region& to, sys::Stream stream, PinnedPool::Share& share,
                            WorkerPool& workers, ChunkEvents& events) {
    const bool upload = on_host(from);
    const StoreMode stores = best_store_mode(from, workers);
    ChunkWindow chunks(upload ? to : from, share, upload, stores);
    if (!chunks.take_first_buffer())
        return StagingOutcome::not_staged;
    CpuStage cpu(chunks, upload ? from : to, upload, stores, workers);
    GpuStage gpu(chunks, upload ? to : from, upload, stream, events);

    // Chunks go in order through one stage and then the other: finished <= in_second_stage <= started.
    std::size_t started = 0;
    std::size_t in_second_stage = 0;
    std::size_t finished = 0;
    const auto advance = [&](auto& first, auto& second) {
        if (chunks.try_add(started, started - finished))
            first.start(started++);
        else if (in_second_stage < started && first.is_done(in_second_stage))
            second.start(in_second_stage++);
        else if (finished < in_second_stage && second.is_done(finished))
            chunks.retire(finished++);
        else
            return false;
        return true;
    };

    while (finished < started || !chunks.covers_whole_copy()) {
        if (upload ? advance(cpu, gpu) : advance(gpu, cpu))
            continue;
        if (const bool cpu_has_chunks = upload ? in_second_stage < started : finished < in_second_stage; cpu_has_chunks)
            cpu.help(upload ? in_second_stage : finished);
        else if (share.is_contended()) // The driver would spin, on a processor that another copy may need.
            std::this_thread::yield();
        else
            gpu.wait_for(finished);
    }
    gpu.finish();
    return cpu.was_helped() ? StagingOutcome::staged_with_help : StagingOutcome::staged_alone;
}

} // namespace latecu::detail
