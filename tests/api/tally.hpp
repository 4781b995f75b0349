// The kernel that the tests of graphs, launch attributes and libraries share.
#pragma once

#include "tests/api/suite.hpp"

#include "tally_ptx.h"

#include <latecu/sim.hpp>

namespace test {

inline Image tally_image() {
    return tally_ptx;
}

/// A fixture with that kernel, and a total for it to add to.
struct Tally : Gpu {
    Kernel<int*, int> tally = Module(gpu, tally_image()).kernel<int*, int>("tally");
    DeviceBuffer<int> total{gpu, {0}};

    /// The total once the stream is done. It starts again from zero.
    int take_total() const {
        stream.synchronize();
        const int value = download(total).front();
        fill(total, 0);
        return value;
    }
};

inline constexpr LaunchConfig one_thread{};

} // namespace test

#define TALLY_TEST(...) TEST_CASE_FIXTURE(TallyFixture, __VA_ARGS__)
using TallyFixture = test::Tally;
