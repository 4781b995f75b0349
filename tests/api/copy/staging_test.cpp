// Large copies of pageable memory, which go through latecu's own threads and pinned memory.
#include "tests/api/copy/staging.hpp"

#include "api/copy/move_bytes.hpp"

#include <latecu/array.hpp>
#include <latecu/graph.hpp>
#include <latecu/pinned_buffer.hpp>
#include <latecu/pitched_buffer.hpp>
#include <latecu/sim.hpp>

#include <algorithm>
#include <future>

using test::Bytes;
using test::mebibyte;
using test::noise;

TEST_CASE("every way of moving bytes is exact at every alignment") {
    const Bytes source = noise(9100);
    using enum detail::StoreMode;
    for (const auto stores : {non_temporal, demoted}) {
        for (const std::size_t size : {0, 1, 255, 256, 1000, 9000}) {
            for (std::size_t offset = 1; offset <= 64; ++offset) {
                Bytes target(source.size());
                Bytes expected = target;
                std::copy_n(&source[3], size, &expected[offset]);
                detail::move_bytes(reinterpret_cast<std::byte*>(&target[offset]),
                                   reinterpret_cast<const std::byte*>(&source[3]), size, stores);
                detail::store_fence();
                REQUIRE((target == expected));
            }
        }
    }
}

STAGING_TEST("staged copies move every byte and no other, at any size and alignment") {
    for (const std::size_t size : {4 * mebibyte, 4 * mebibyte + 1, 5 * mebibyte - 63, 33 * mebibyte + 4097}) {
        CAPTURE(size);
        const Bytes source = noise(size + 7);
        const auto part = std::span(source).subspan(7);
        DeviceBuffer<std::uint8_t> buffer(stream, size + 6);
        stream.fill(buffer, 0xEE);
        Bytes back(size + 2, 0xDD);

        const std::size_t before = staging_usage().copies;
        stream.copy(part, buffer.subspan(3, size));
        copy(buffer.subspan(3, size), std::span(back).subspan(1, size));
        CHECK(staging_usage().copies == before + 2);

        Bytes expected(size + 6, 0xEE);
        std::copy(part.begin(), part.end(), expected.begin() + 3);
        CHECK((test::download_unstaged(buffer) == expected));
        CHECK(std::equal(part.begin(), part.end(), back.begin() + 1));
        CHECK(back.front() == 0xDD);
        CHECK(back.back() == 0xDD);
    }
}

STAGING_TEST("staged copies of rows and slices leave the padding on both sides alone") {
    constexpr Extent extent{1531, 577, 5};
    constexpr Pitch host_pitch{1543, 1543 * 580};
    constexpr Pitch device_pitch{2048, 2048 * 600};
    Bytes source = noise(host_pitch.slice * extent.depth);
    Bytes back(source.size(), 0);
    DeviceBuffer<std::uint8_t> buffer(gpu, device_pitch.slice * extent.depth);
    fill(buffer, 0);

    const std::size_t before = staging_usage().copies;
    copy(HostView3D<std::uint8_t>(source, extent, host_pitch), buffer.as_3d(extent, device_pitch));
    stream.copy(buffer.as_3d(extent, device_pitch), HostView3D<std::uint8_t>(back, extent, host_pitch));
    CHECK(staging_usage().copies == before + 2);

    Bytes on_device(buffer.size(), 0);
    Bytes on_host(source.size(), 0);
    for (std::size_t z = 0; z < extent.depth; ++z) {
        for (std::size_t y = 0; y < extent.height; ++y) {
            const std::size_t row = z * host_pitch.slice + y * host_pitch.row;
            std::copy_n(&source[row], extent.width, &on_device[z * device_pitch.slice + y * device_pitch.row]);
            std::copy_n(&source[row], extent.width, &on_host[row]);
        }
    }
    CHECK((test::download_unstaged(buffer) == on_device));
    CHECK((back == on_host));
}

STAGING_TEST("a frame is staged to and from a pitched buffer and an array") {
    constexpr Extent extent{1201, 1000};
    const auto frame = test::iota<unsigned>(extent.width * extent.height);
    const DeviceBuffer2D<unsigned> pitched(gpu, extent);
    const Array<unsigned> array(gpu, extent);
    std::vector<unsigned> from_pitched(frame.size());
    std::vector<unsigned> from_array(frame.size());

    const std::size_t before = staging_usage().copies;
    stream.copy(frame, pitched);
    stream.copy(pitched, array);
    stream.copy(array, from_array);
    stream.fill(pitched, 0);
    stream.copy(frame, array);
    stream.copy(array, pitched);
    stream.copy(pitched, from_pitched);
    CHECK(staging_usage().copies == before + 4);
    CHECK((from_array == frame));
    CHECK((from_pitched == frame));
}

STAGING_TEST("a staged copy keeps its place in the stream's order, and is done with the source on return") {
    Bytes host = noise(scratch.size());
    const Bytes sent = host;
    test::delay(stream);
    stream.fill(scratch, 1);
    stream.copy(host, scratch);
    std::fill(host.begin(), host.end(), 0);
    CHECK((test::download_unstaged(scratch) == sent));

    test::delay(stream);
    stream.fill(scratch, 2);
    stream.copy(scratch, host);
    CHECK((host == Bytes(host.size(), 2)));
}

STAGING_TEST("small copies, and pinned memory behind a span, are left to the driver") {
    const PinnedBuffer<std::uint8_t> pinned(gpu, scratch.size());
    const StagingUsage before = staging_usage();
    copy(scratch, std::span(pinned.data(), pinned.size()));
    copy(Bytes(mebibyte / 2 - 1), scratch.first(mebibyte / 2 - 1));
    CHECK(staging_usage() == before);
}

STAGING_TEST("a context of the user's own borrows the primary context's pinned memory") {
    const Context own = Context::create();
    const Bytes source = noise(scratch.size());
    const std::size_t before = staging_usage().copies;
    const DeviceBuffer<std::uint8_t> buffer(own, source);
    CHECK(staging_usage().copies == before + 1);
    CHECK((test::download_unstaged(buffer) == source));
}

STAGING_TEST("a staged copy does not spoil a capture on another stream") {
    const Stream other(gpu);
    const Bytes source = noise(scratch.size());
    const DeviceBuffer<int> target(gpu, 1);
    const std::size_t before = staging_usage().copies;
    const Graph graph = Graph::capture(other, [&] {
        other.fill(target, 7);
        stream.copy(source, scratch);
    });
    CHECK(staging_usage().copies == before + 1);
    CHECK(graph.nodes().size() == 1);
    CHECK((test::download_unstaged(scratch) == source));
}

STAGING_TEST("many threads copy at once, within the bounds, while another keeps changing them") {
    const StagingOptions bounds{.max_threads = 3, .max_pinned_bytes = 64 * mebibyte};
    const auto round_trips = [&](unsigned seed) {
        const Stream own(gpu);
        const Bytes source = noise(4 * mebibyte + seed, seed);
        const DeviceBuffer<std::uint8_t> buffer(own, source.size());
        bool right = true;
        for (int trip = 0; trip < 6; ++trip) {
            Bytes back(source.size());
            own.fill(buffer, 0);
            own.copy(source, buffer);
            own.copy(buffer, back);
            const StagingUsage usage = staging_usage();
            right = right && back == source && usage.worker_threads <= 2 && usage.pinned_bytes <= 64 * mebibyte;
        }
        return right;
    };
    for (const bool disturb : {false, true}) {
        configure_staging(bounds);
        std::vector<std::future<bool>> threads;
        for (unsigned seed = 1; seed <= 5; ++seed)
            threads.push_back(std::async(std::launch::async, round_trips, seed));
        for (std::future<bool>& thread : threads) {
            while (disturb && thread.wait_for(std::chrono::milliseconds(30)) != std::future_status::ready)
                configure_staging(bounds);
            CHECK(thread.get());
        }
        CHECK((disturb || staging_usage().copies != 0));
    }
}

STAGING_TEST("a copy that waits for its stream holds up no other") {
    const Stream blocked(gpu);
    const DeviceBuffer<std::uint8_t> target(blocked, scratch.size());
    const Bytes source = noise(scratch.size());
    std::future<void> waiting;
    {
        const test::Gate gate(blocked);
        waiting = std::async(std::launch::async, [&] { blocked.copy(source, target); });
        const std::size_t before = staging_usage().copies;
        for (int turn = 0; turn < 3; ++turn)
            stream.copy(source, scratch);
        CHECK(staging_usage().copies == before + 3);
    }
    waiting.get();
    CHECK((test::download_unstaged(target) == source));
}

STAGING_TEST("a driver failure at any point of a staged copy throws, and the next copy works" * test::simulator) {
    const Bytes source = noise(scratch.size());
    // Only in a context of the user's own does every copy make its events.
    const Context own = Context::create();
    const Stream own_stream(own);
    const DeviceBuffer<std::uint8_t> own_scratch(own, scratch.size());
    for (const bool upload : {true, false}) {
        for (const std::string function :
             {upload ? "cuMemcpyHtoDAsync" : "cuMemcpyDtoHAsync", "cuEventRecord", "cuEventQuery", "cuEventCreate"}) {
            for (const std::uint64_t after : {0, 3, 7}) {
                // The memory goes at once, so a sanitizer sees any thread that is still at work on it.
                Bytes host = source;
                sim::fail(function, sys::error_unknown, {.after = after, .times = 1});
                const StreamRef on = function == "cuEventCreate" ? own_stream : stream;
                const auto& buffer = function == "cuEventCreate" ? own_scratch : scratch;
                CHECK_ERROR(function.c_str(), upload ? on.copy(host, buffer) : on.copy(buffer, host));
                CHECK(on.query());
            }
        }
    }
    const std::size_t before = staging_usage().copies;
    stream.copy(source, scratch);
    CHECK(staging_usage().copies == before + 1);
    CHECK((test::download_unstaged(scratch) == source));
}

STAGING_TEST("where memory cannot be pinned, the driver copies, and latecu does not ask again" * test::simulator) {
    configure_staging({});
    sim::fail("cuMemHostRegister", sys::error_out_of_memory);
    const std::uint64_t asked = sim::call_count("cuMemHostRegister");
    const Bytes source = noise(scratch.size());
    for (int turn = 0; turn < 12; ++turn)
        stream.copy(source, scratch);
    CHECK(sim::call_count("cuMemHostRegister") == asked + 1);
    CHECK(staging_usage() == StagingUsage{});
    CHECK((test::download_unstaged(scratch) == source));
}

STAGING_TEST("threads and pinned memory come only when they would pay, and go on release") {
    release_primary_context();
    CHECK(staging_usage() == StagingUsage{});
    configure_staging({});
    copy(noise(scratch.size()), scratch);
    CHECK(staging_usage() == StagingUsage{});

    test::warm_up(scratch);
    CHECK(staging_usage().pinned_bytes == 32 * mebibyte);
    CHECK(staging_usage().worker_threads >= 1);

    configure_staging({});
    const DeviceBuffer<std::uint8_t> large(gpu, Bytes(96 * mebibyte));
    CHECK(staging_usage().copies == 1);
}

STAGING_TEST("the options bound staging, or switch it off") {
    const Bytes source = noise(scratch.size());
    const auto usage_with = [&](const StagingOptions& options) {
        configure_staging(options);
        CHECK(staging_options() == options);
        test::warm_up(scratch);
        copy(source, scratch);
        CHECK((test::download_unstaged(scratch) == source));
        return staging_usage();
    };
    CHECK(usage_with({.max_threads = 2}).worker_threads == 1);
    CHECK(usage_with({.max_pinned_bytes = 3 * mebibyte}).pinned_bytes == 2 * mebibyte);
    CHECK(usage_with({.max_pinned_bytes = SIZE_MAX}).pinned_bytes == 32 * mebibyte);
    for (const StagingOptions off : {StagingOptions{.enabled = false},
                                     {.max_threads = 1},
                                     {.max_threads = 0},
                                     {.max_pinned_bytes = mebibyte - 1},
                                     {.max_pinned_bytes = 0}})
        CHECK(usage_with(off) == StagingUsage{});
}
