// A plugin with a copy of latecu of its own, which it leaves holding threads, pinned memory and a pool.
#include <latecu/latecu.hpp>
#include <latecu/staging.hpp>

namespace {

latecu::DeviceBuffer<int> outlives_the_call;

} // namespace

/// Returns how many copies were staged.
extern "C" [[gnu::visibility("default")]] std::size_t stage_some_copies() {
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    const std::vector<int> values(std::size_t{1} << 21);
    for (int turn = 0; turn < 4; ++turn)
        outlives_the_call = latecu::DeviceBuffer<int>(stream, values);
    return latecu::staging_usage().copies;
}
