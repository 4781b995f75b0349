#include "crowds.hpp"

#include <latecu/latecu.hpp>
#include <latecu/pinned_buffer.hpp>
#include <latecu/staging.hpp>

#include <fmt/format.h>

#include <sched.h>

#include <atomic>
#include <numeric>
#include <thread>

namespace bench {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20;

using Words = std::vector<unsigned>;

Words counting(std::size_t bytes, unsigned first) {
    Words words(bytes / sizeof(unsigned));
    std::iota(words.begin(), words.end(), first);
    return words;
}

void by_driver(latecu::StreamRef stream, std::span<unsigned> host, latecu::DeviceSpan<unsigned> device, bool up) {
    const latecu::ContextScope current(stream.context());
    const auto address = reinterpret_cast<latecu::sys::Deviceptr>(device.data());
    const auto& cu = latecu::driver();
    latecu::check(up ? cu.MemcpyHtoDAsync_v2(address, host.data(), host.size_bytes(), stream.native())
                     : cu.MemcpyDtoHAsync_v2(host.data(), address, host.size_bytes(), stream.native()),
                  "cuMemcpy");
    stream.synchronize();
}

void by_latecu(latecu::StreamRef stream, std::span<unsigned> host, latecu::DeviceSpan<unsigned> device, bool up) {
    up ? stream.copy(host, device) : stream.copy(device, host);
    stream.synchronize();
}

using Copy = decltype(&by_latecu);

template <class Work>
void on_threads(int count, Work work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index)
        threads.emplace_back(work, index);
}

Rows thread_rows(latecu::ContextRef gpu) {
    constexpr std::size_t frame_count = 64;
    constexpr std::size_t frame_words = 3840 * 2160 / sizeof(unsigned);
    const Words original = counting(frame_count * frame_words * sizeof(unsigned), 1);
    Words pageable = original;
    const latecu::PinnedBuffer<unsigned> pinned(gpu, original.size());
    latecu::copy(original, pinned);

    // A frame loses a word while it is away, so that a download which does nothing is seen too.
    const auto round_trips = [&](int threads, unsigned* frames, Copy copy) {
        std::atomic<std::size_t> next = 0;
        return 1e3 * seconds([&] {
                   on_threads(threads, [&](int) {
                       const latecu::Stream stream(gpu);
                       for (std::size_t index; (index = next++) < frame_count;) {
                           const std::span frame(frames + index * frame_words, frame_words);
                           const latecu::DeviceBuffer<unsigned> buffer(stream, frame_words);
                           copy(stream, frame, buffer, true);
                           frame.back() = 0;
                           copy(stream, frame, buffer, false);
                       }
                   });
               });
    };
    Rows rows;
    for (const int threads : {1, 2, 4, 5, 8, 16, 32}) {
        const std::string name = fmt::format("64 round trips of 8 MB, on {} thread(s)", threads);
        rows.push_back(measure({name, "ms"},
                               {{"latecu", [&] { return round_trips(threads, pageable.data(), by_latecu); }},
                                {"driver", [&] { return round_trips(threads, pageable.data(), by_driver); }},
                                {"pinned", [&] { return round_trips(threads, pinned.data(), by_driver); }}},
                               {.timed = 5, .warm_up = 1}));
        verify(pageable == original && std::equal(original.begin(), original.end(), pinned.begin()), name);
    }
    return rows;
}

Row both_ways_row(latecu::ContextRef gpu) {
    const std::string name = "Upload and download 64 MiB at once";
    constexpr std::size_t runs = 4;
    Words sent = counting(64 * mib, 1);
    Words received(sent.size());
    const Words waiting = counting(64 * mib, 2);
    const latecu::PinnedBuffer<unsigned> pinned_sent(gpu, sent.size()), pinned_received(gpu, sent.size());
    const latecu::Stream up(gpu), down(gpu);
    const latecu::DeviceBuffer<unsigned> target(gpu, sent.size()), source(gpu, waiting);

    // In one direction, the same bytes take two uploads.
    const auto arm = [&](const char* arm_name, std::span<unsigned> from, std::span<unsigned> to) {
        const auto side = [&, from, to](int index) {
            for (std::size_t run = 0; run < (to.empty() ? 2 * runs : runs); ++run)
                index == 0 ? by_latecu(up, from, target, true) : by_latecu(down, to, source, false);
        };
        return Arm{arm_name, [=] { return 1e6 / runs * seconds([&] { on_threads(to.empty() ? 1 : 2, side); }); }};
    };
    const std::span<unsigned> pinned_from(pinned_sent.data(), sent.size());
    Row row = measure({name, "us", 128 * mib},
                      {arm("latecu", sent, received), arm("one way", sent, {}),
                       arm("pinned", pinned_from, {pinned_received.data(), sent.size()}),
                       arm("pinned, one way", pinned_from, {})},
                      {.timed = 9, .warm_up = 1});
    verify(received == waiting, name);
    latecu::fill(target, 0U);
    arm("", sent, received).sample();
    latecu::copy(target, received);
    verify(received == sent, name);
    return row;
}

/// Confines the process to some processors, and keeps some threads spinning on them.
class Scarcity {
public:
    Scarcity(int processors, int busy) {
        sched_getaffinity(0, sizeof before_, &before_);
        cpu_set_t allowed = before_;
        for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&allowed) > processors; --cpu)
            CPU_CLR(cpu, &allowed);
        confine(allowed);
        for (int index = 0; index < busy; ++index)
            busy_.emplace_back([](const std::stop_token& stop) {
                while (!stop.stop_requested()) {
                }
            });
    }
    Scarcity(const Scarcity&) = delete;
    Scarcity& operator=(const Scarcity&) = delete;
    ~Scarcity() { confine(before_); }

private:
    /// Staging reads the affinity when its threads start.
    static void confine(const cpu_set_t& cpus) {
        sched_setaffinity(0, sizeof cpus, &cpus);
        latecu::configure_staging({});
    }

    cpu_set_t before_{};
    std::vector<std::jthread> busy_;
};

Rows scarce_rows(latecu::ContextRef gpu, int processors, int busy) {
    const Scarcity scarcity(processors, busy);
    const latecu::Stream stream(gpu);
    Rows rows;
    for (const std::size_t bytes : {mib, 8 * mib, 64 * mib}) {
        const Words original = counting(bytes, 3);
        Words host = original;
        const latecu::DeviceBuffer<unsigned> device(gpu, host.size());
        for (const bool up : {true, false}) {
            // Long samples, so that each has its share of the times when a thread is not running.
            const auto time = [&](Copy copy) {
                return 1e6 * seconds([&] { copy(stream, host, device, up); }, 64 * mib / bytes);
            };
            const std::string name = fmt::format("{} {}, on {} processors with {} busy", up ? "Upload" : "Download",
                                                 size_name(bytes), processors, busy);
            rows.push_back(
                measure({name, "us", bytes},
                        {{"latecu", [&] { return time(by_latecu); }}, {"driver", [&] { return time(by_driver); }}},
                        {.timed = 5, .warm_up = 1}));
        }
        latecu::fill(device, 0U);
        by_latecu(stream, host, device, true);
        host.assign(host.size(), 0);
        by_latecu(stream, host, device, false);
        verify(host == original, rows.back().name);
    }
    return rows;
}

} // namespace

Rows crowd_rows() {
    const latecu::Context gpu;
    Rows rows = thread_rows(gpu);
    rows.push_back(both_ways_row(gpu));
    const auto all = static_cast<int>(std::thread::hardware_concurrency());
    for (const auto& [processors, busy] : {std::pair{2, 0}, {4, 0}, {4, 4}, {all, all / 2}, {all, all}})
        for (Row& row : scarce_rows(gpu, std::min(processors, all), busy))
            rows.push_back(std::move(row));
    return rows;
}

} // namespace bench
