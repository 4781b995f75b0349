// Staged copies beside each other and beside the driver's, beside a reset or a capture, and those that are short.
#include "tests/api/copy/staging.hpp"

#include "api/copy/chunk_window.hpp"
#include "api/copy/short_copy_backoff.hpp"

#include <latecu/sim.hpp>
#include <latecu/stream_values.hpp>

#include <atomic>
#include <deque>
#include <future>
#include <thread>

using test::Bytes;
using test::mebibyte;
using test::noise;

namespace {

/// A pool of one slab, and the device's side of a copy that is far larger.
struct Pool : test::Gpu {
    static constexpr std::size_t slab_bytes = 2 * mebibyte;

    detail::WorkerPool workers{"unused", 0, 1};
    detail::PinnedPool pool{slab_bytes};
    detail::Region device{.kind = MemoryKind::device, .layout = detail::make_layout(1, {64 * mebibyte, 1})};

    Pool() { pool.add(detail::PinnedSlab::make(gpu, slab_bytes, workers)); }

    detail::ChunkWindow chunks_in(detail::PinnedPool::Share& share) const {
        return {device, share, true, detail::StoreMode::non_temporal};
    }
};

} // namespace

TEST_CASE_FIXTURE(Pool, "a copy that holds all the pinned memory gives half of it up to a second") {
    detail::PinnedPool::Share first_share(pool);
    detail::ChunkWindow first = chunks_in(first_share);
    REQUIRE(first.take_first_buffer());
    std::size_t started = 0;
    while (first.try_add(started, started))
        ++started;
    REQUIRE(started == 8);

    // As when a kernel holds the first copy up: the second does not wait for it.
    detail::PinnedPool::Share second_share(pool);
    detail::ChunkWindow second = chunks_in(second_share);
    CHECK_FALSE(second.take_first_buffer());

    for (std::size_t finished = 1; finished <= 4; ++finished) {
        first.retire(finished - 1);
        CHECK_FALSE(first.try_add(started, started - finished));
    }
    REQUIRE(second.take_first_buffer());
    for (std::size_t chunk = 0; chunk < 4; ++chunk) {
        REQUIRE(second.try_add(chunk, chunk));
        for (std::size_t other = 4; other < 8; ++other)
            CHECK(second.pinned(chunk) != first.pinned(other));
    }
    CHECK_FALSE(second.try_add(4, 4));
}

TEST_CASE_FIXTURE(Pool, "a copy that has begun goes on with one buffer, however full the pool is") {
    detail::PinnedPool::Share share(pool);
    detail::ChunkWindow chunks = chunks_in(share);
    REQUIRE(chunks.take_first_buffer());
    std::vector<detail::PinnedPool::Buffer> others;
    while (auto buffer = share.take(slab_bytes / 16))
        others.push_back(std::move(buffer));
    CHECK(others.size() == 14);

    std::size_t bytes = 0;
    for (std::size_t chunk = 0; !chunks.covers_whole_copy(); ++chunk) {
        REQUIRE(chunks.try_add(chunk, 0));
        REQUIRE(chunks.start(chunk) == bytes);
        bytes += chunks.size(chunk);
        chunks.retire(chunk);
    }
    CHECK(bytes == 64 * mebibyte);
}

TEST_CASE_FIXTURE(Pool, "eight copies that begin together all get on, each with an equal share") {
    std::deque<detail::PinnedPool::Share> shares;
    for (int count = 0; count < 8; ++count)
        shares.emplace_back(pool);
    std::deque<detail::ChunkWindow> copies;
    for (detail::PinnedPool::Share& share : shares) {
        detail::ChunkWindow& chunks = copies.emplace_back(chunks_in(share));
        REQUIRE(chunks.take_first_buffer());
        CHECK(chunks.try_add(0, 0));
        CHECK(chunks.size(0) == slab_bytes / 8);
        CHECK_FALSE(chunks.try_add(1, 1));
    }
}

STAGING_TEST("copies from more threads than there are slabs or workers are all staged, and exact") {
    constexpr unsigned thread_count = 16;
    configure_staging({.max_threads = 2, .max_pinned_bytes = 32 * mebibyte});
    test::warm_up(scratch);
    const std::size_t before = staging_usage().copies;
    const auto round_trip = [&](unsigned seed) {
        const Stream own(gpu);
        const Bytes source = noise(4 * mebibyte + seed, seed);
        Bytes back(source.size());
        own.copy(DeviceBuffer<std::uint8_t>(own, source), back);
        return back == source;
    };
    // On a loaded machine a copy would otherwise give up on one whose thread is not running.
    const auto usual_wait = std::exchange(detail::longest_wait_for_pinned_memory, std::chrono::minutes(1));
    std::vector<std::future<bool>> threads;
    for (unsigned seed = 1; seed <= thread_count; ++seed)
        threads.push_back(std::async(std::launch::async, round_trip, seed));
    for (std::future<bool>& thread : threads)
        CHECK(thread.get());
    detail::longest_wait_for_pinned_memory = usual_wait;
    CHECK(staging_usage().copies - before == 2 * thread_count);
    CHECK(staging_usage().pinned_bytes == 32 * mebibyte);
}

STAGING_TEST("short copies are staged too, and exact") {
    for (const std::size_t size : {mebibyte / 2, mebibyte + 1, 3 * mebibyte - 77}) {
        configure_staging({.max_pinned_bytes = 8 * mebibyte});
        test::warm_up(scratch);
        const Bytes source = noise(size);
        Bytes back(size);
        const std::size_t before = staging_usage().copies;
        stream.copy(source, scratch.first(size));
        stream.copy(scratch.first(size), back);
        CHECK(staging_usage().copies == before + 2);
        CHECK((back == source));
    }
}

STAGING_TEST("a short upload behind other work goes to the driver, which need not wait for that") {
    const Bytes source = noise(mebibyte);
    const std::size_t before = staging_usage().copies;
    {
        const test::Gate gate(stream);
        stream.copy(source, scratch.first(mebibyte));
    }
    CHECK(staging_usage().copies == before);
    CHECK((test::download_unstaged(scratch.first(mebibyte)) == source));
}

STAGING_TEST("a copy that outlasts its staging does not wait for other streams" * test::simulator) {
    const Stream other(gpu);
    const PinnedBuffer<std::uint32_t> flags(gpu, 2, {.mapped = true});
    flags[0] = flags[1] = 0;
    const auto raise = [&](std::size_t which) { std::atomic_ref(flags[which]).store(1); };
    wait_value(stream, flags.on_device().first(1), 1);
    wait_value(other, flags.on_device().subspan(1), 1);

    Bytes back(scratch.size());
    const std::uint64_t waits = sim::call_count("cuStreamSynchronize");
    auto copying = std::async(std::launch::async, [&] { stream.copy(scratch, back); });
    while (sim::call_count("cuStreamSynchronize") == waits)
        std::this_thread::yield();
    configure_staging({});
    raise(0);
    CHECK(copying.wait_for(std::chrono::seconds(10)) == std::future_status::ready);
    raise(1);
    copying.get();
    other.synchronize();
}

TEST_CASE("short copies that get no help are mostly left to the driver, until help comes") {
    detail::ShortCopyBackoff copies;
    const auto tries_of_1000 = [&](bool helped) {
        int tries = 0;
        for (int copy = 0; copy < 1000; ++copy) {
            if (copies.should_try()) {
                ++tries;
                copies.record(helped);
            }
        }
        return tries;
    };
    CHECK(tries_of_1000(false) < 70);
    CHECK(tries_of_1000(true) > 850);
}

STAGING_TEST("a staged copy makes no event, for which it would queue behind the driver's own copies" *
             test::simulator) {
    Bytes host = noise(scratch.size());
    const std::uint64_t before = sim::call_count("cuEventCreate") + sim::call_count("cuEventDestroy");
    stream.copy(host, scratch);
    stream.copy(scratch, host);
    CHECK(sim::call_count("cuEventCreate") + sim::call_count("cuEventDestroy") == before);
}

TEST_CASE("staging pins its memory anew after other code has reset the device and started it again" * test::staging) {
    if (!test::isolated())
        return;
    const Bytes source = noise(4 * mebibyte);
    for (unsigned turn = 1; turn <= 3; ++turn) {
        {
            const DeviceBuffer<std::uint8_t> buffer(Context(), source.size());
            copy(Bytes(source.size()), buffer);
            CHECK(staging_usage() == StagingUsage{});
            test::warm_up(buffer);
            const std::size_t before = staging_usage().copies;
            copy(source, buffer);
            CHECK(staging_usage().copies == before + 1);
            CHECK((test::download_unstaged(buffer) == source));
            if (sim::active())
                CHECK(sim::call_count("cuMemHostRegister") == turn);
        }
        sys::Context restarted = nullptr;
        REQUIRE(driver().DevicePrimaryCtxReset_v2(0) == sys::success);
        REQUIRE(driver().DevicePrimaryCtxRetain(&restarted, 0) == sys::success);
    }
}

STAGING_TEST("staging starts during another library's global capture, on any thread, and leaves it intact") {
    const Stream captured(gpu);
    const Bytes source = noise(scratch.size());
    for (const auto where : {std::launch::deferred, std::launch::async}) {
        configure_staging({});
        Bytes back(source.size());
        REQUIRE(driver().StreamBeginCapture_v2(captured.native(), sys::stream_capture_mode_global) == sys::success);
        // The first few go to the driver.
        auto copying = std::async(where, [&] {
            for (int trip = 0; trip < 4; ++trip) {
                stream.copy(source, scratch);
                stream.copy(scratch, back);
            }
        });
        CHECK_NOTHROW(copying.get());
        sys::Graph graph = nullptr;
        REQUIRE(driver().StreamEndCapture(captured.native(), &graph) == sys::success);
        CHECK(driver().GraphDestroy(graph) == sys::success);
        CHECK(staging_usage().copies == 4);
        CHECK((back == source));
    }
}
