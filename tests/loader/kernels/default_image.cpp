// The image that clang builds when no architecture is named, and which part of it each GPU gets.
#include "by_default.hpp"
#include "tests/harness/test.hpp"

#include <latecu/image_info.hpp>
#include <latecu/latecu.hpp>
#include <latecu/sim.hpp>

#include <array>

using namespace latecu;

namespace {

struct Outcome {
    int served, architecture;
};

Outcome take_lock_in_one_warp() {
    const Context gpu;
    const Stream stream(gpu);
    const Module module(gpu, by_default::image);
    const DeviceBuffer<int> words(stream, {0, 0, 0});
    stream.launch(module.kernel<int*, int*, int*>("take_in_turn"), {.block = 32}, words.data(), words.data() + 1,
                  words.data() + 2);
    std::array<int, 3> result{};
    copy(words, result);
    return {result[1], result[2]};
}

const test::Needs simulator{"the simulator", [] { return sim::active(); }};

} // namespace

TEST_CASE("by default there is PTX for 52 and for 75, which every supported driver takes") {
    const ImageInfo info = inspect_image(by_default::image);
    CHECK(info.summary == "a fatbin that holds no machine code, and PTX 6.3 for sm_52 and PTX 6.3 for sm_75");
    CHECK(info.runs_on({5, 2}, 11040));
    CHECK(info.runs_on({12, 0}, 12080));
    CHECK_FALSE(info.runs_on({5, 0}));
}

TEST_CASE("a GPU from 75 on gets the PTX in which every lane of a warp can take a lock") {
    REQUIRE(probe());
    const bool is_recent = probe().devices()[0].compute_capability >= ComputeCapability{7, 5};
    const Outcome outcome = take_lock_in_one_warp();
    CHECK(outcome.architecture == (is_recent ? 750 : 520));
    CHECK((outcome.served == 32 || !is_recent));
}

TEST_CASE("an older GPU gets the PTX for 52" * simulator) {
    if (!test::isolated())
        return;
    sim::set_device_attribute(0, sys::device_attribute_compute_capability_major, 6);
    CHECK(take_lock_in_one_warp().architecture == 520);
}
