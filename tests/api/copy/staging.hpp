// What the tests of staged copies share.
#pragma once

#include "tests/api/suite.hpp"

#include "support/host/host.hpp"

#include <latecu/pinned_buffer.hpp>
#include <latecu/staging.hpp>

#include <cstring>
#include <random>

namespace test {

using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline const Needs two_processors{"two processors", [] { return detail::host::cpu_allowance() >= 2; }};

/// The CPU device reads pageable memory where it is.
inline const Needs staging{"two processors, and a GPU or the simulator",
                           [] { return two_processors.met() && any_gpu.met(); }};

/// Bytes that repeat only at a distance which no chunk, task or row has.
inline Bytes noise(std::size_t size, unsigned seed = 1) {
    constexpr std::size_t period = 10007;
    Bytes bytes(size + period);
    std::minstd_rand random(seed);
    for (std::size_t index = 0; index < period; ++index)
        bytes[index] = static_cast<std::uint8_t>(random());
    for (std::size_t start = period; start < size; start += period)
        std::memcpy(&bytes[start], bytes.data(), period);
    bytes.resize(size);
    return bytes;
}

/// What is on the device, by a way that staging has no part in.
inline Bytes download_unstaged(DeviceSpan<std::uint8_t> memory) {
    const PinnedBuffer<std::uint8_t> pinned(memory.context(), memory.size());
    copy(memory, pinned);
    return {pinned.begin(), pinned.end()};
}

/// Copies enough for staging to start, if it may.
inline void warm_up(DeviceSpan<std::uint8_t> scratch) {
    const Bytes zeros(scratch.size());
    for (std::size_t copied = 0; copied <= 16 * mebibyte; copied += zeros.size())
        copy(zeros, scratch);
}

/// Staging that has started, with a slab so small that each copy goes round it.
struct Staging : Gpu {
    DeviceBuffer<std::uint8_t> scratch{stream, 4 * mebibyte};

    Staging() {
        configure_staging({.max_pinned_bytes = 2 * mebibyte});
        warm_up(scratch);
    }
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging() { configure_staging({}); }
};

} // namespace test

using StagingFixture = test::Staging;
#define STAGING_TEST(...) TEST_CASE_FIXTURE(StagingFixture, __VA_ARGS__* test::staging)
