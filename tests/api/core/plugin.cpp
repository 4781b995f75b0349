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

/// Runs two callbacks that log, as a graph or directly, on a stream with static storage. Each waits for `go` and then
/// counts its call. With `synchronize`, this waits for them.
extern "C" [[gnu::visibility("default")]] void run_callbacks(const std::atomic<bool>* go, std::atomic<int>* calls,
                                                             void (*log)(), bool as_graph, bool synchronize) {
    static const latecu::Context gpu;
    static const latecu::Stream stream(gpu);
    static const latecu::DeviceBuffer<int> freed_after_the_streams_work(gpu, 1);
    const auto work = [&] {
        for (int turn = 0; turn < 2; ++turn)
            stream.enqueue([=, held = latecu::Event(gpu)] {
                while (!*go)
                    std::this_thread::yield();
                log();
                ++*calls;
            });
    };
    if (as_graph) {
        static const latecu::ExecutableGraph graph(latecu::Graph::capture(stream, work));
        stream.launch(graph);
    } else {
        work();
    }
    if (synchronize)
        stream.synchronize();
}

/// Has a static destructor enqueue `log` and wait for it.
extern "C" [[gnu::visibility("default")]] void log_at_unload(void (*log)()) {
    struct Logger {
        ~Logger() {
            stream.enqueue(log);
            stream.synchronize();
        }

        void (*log)();
        latecu::Stream stream{latecu::Context()};
    };
    static const Logger logger{log};
}
