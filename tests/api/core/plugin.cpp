// A plugin with a copy of latecu of its own, which it leaves holding threads, pinned memory, a pool or work.
#include <latecu/graph.hpp>
#include <latecu/latecu.hpp>
#include <latecu/staging.hpp>

#include <atomic>
#include <thread>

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

/// Destroys all its objects, while a callback has yet to count its call.
extern "C" [[gnu::visibility("default")]] void leave_work_running(std::atomic<int>* calls, bool as_graph) {
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    const auto work = [&] {
        stream.enqueue([calls, held = latecu::Event(gpu)] {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            ++*calls;
        });
    };
    if (as_graph)
        stream.launch(latecu::ExecutableGraph(latecu::Graph::capture(stream, work)));
    else
        work();
}
