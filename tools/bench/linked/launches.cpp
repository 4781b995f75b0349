#include "linked.hpp"
#include "tick_ptx.h"

#include <latecu/graph.hpp>

#include <array>
#include <future>
#include <latch>

namespace bench {
namespace {

/// Launches in a sample: few enough that the driver's queue never fills, which would time the GPU instead.
constexpr unsigned batch = 200;

/// A stream, and three ways to launch the same small kernel on it.
class Launcher {
public:
    explicit Launcher(latecu::ContextRef gpu)
        : stream(gpu), kernel_(latecu::Module(gpu, tick_ptx).kernel<unsigned*>("tick")), counter_(gpu, {0U}) {}

    void by_latecu() const { stream.launch(kernel_, {1, 1}, counter_); }

    void by_driver() const {
        unsigned* counter = counter_.data();
        void* arguments[] = {&counter};
        must(cuLaunchKernel(kernel_.native(), 1, 1, 1, 1, 1, 1, 0, stream.native(), arguments, nullptr));
    }

    void by_runtime() const {
        static const std::string ptx(std::begin(tick_ptx), std::end(tick_ptx));
        static const void* const kernel = runtime_kernel(ptx, "tick");
        unsigned* counter = counter_.data();
        void* arguments[] = {&counter};
        must(cudaLaunchKernel(kernel, 1, 1, arguments, 0, stream.native()));
    }

    /// Waits for a batch, and checks that all of it ran.
    void finish_batch() {
        std::array<unsigned, 1> ticks{};
        stream.copy(counter_, ticks);
        verify(ticks[0] == (expected_ += batch), "the launches");
    }

    latecu::Stream stream;

private:
    latecu::Kernel<unsigned*> kernel_;
    latecu::DeviceBuffer<unsigned> counter_;
    unsigned expected_ = 0;
};

/// Nanoseconds a launch.
template <auto launch>
double time_batch(Launcher& launcher) {
    const double taken = seconds([&] { (launcher.*launch)(); }, batch);
    launcher.finish_batch();
    return taken * 1e9;
}

/// The same, as each of several threads sees it while all are at it.
template <auto launch>
double time_together(std::vector<Launcher>& launchers) {
    std::latch start(std::ssize(launchers));
    std::vector<std::future<double>> threads;
    threads.reserve(launchers.size());
    for (Launcher& launcher : launchers)
        threads.push_back(std::async(std::launch::async, [&] {
            const latecu::ContextScope current(launcher.stream.context());
            start.arrive_and_wait();
            return time_batch<launch>(launcher);
        }));
    double sum = 0;
    for (std::future<double>& thread : threads)
        sum += thread.get();
    return sum / static_cast<double>(threads.size());
}

Row graph_row(Launcher& launcher) {
    const auto launch_all = [&] {
        for (unsigned launch = 0; launch < batch; ++launch)
            launcher.by_latecu();
    };
    const latecu::ExecutableGraph graph(latecu::Graph::capture(launcher.stream, launch_all));
    const auto time_to_completion = [&](auto submit) {
        const double taken = seconds([&] {
            submit();
            launcher.stream.synchronize();
        });
        launcher.finish_batch();
        return taken * 1e6;
    };
    return measure({"Run 200 small kernels", "us"},
                   {{"graph", [&] { return time_to_completion([&] { launcher.stream.launch(graph); }); }},
                    {"launches", [&] { return time_to_completion(launch_all); }}},
                   {.timed = 201, .warm_up = 5});
}

} // namespace

Rows launch_rows(latecu::ContextRef gpu) {
    std::vector<Launcher> eight;
    while (eight.size() < 8)
        eight.emplace_back(gpu);
    Launcher& one = eight[0];

    return {measure({"Launch a typed kernel", "ns"},
                    {{"latecu", [&] { return time_batch<&Launcher::by_latecu>(one); }},
                     {"driver", [&] { return time_batch<&Launcher::by_driver>(one); }},
                     {"runtime", [&] { return time_batch<&Launcher::by_runtime>(one); }}},
                    {.timed = 601, .warm_up = 10}),
            graph_row(one),
            measure({"Launch from 8 threads on 8 streams", "ns"},
                    {{"latecu", [&] { return time_together<&Launcher::by_latecu>(eight); }},
                     {"driver", [&] { return time_together<&Launcher::by_driver>(eight); }},
                     {"runtime", [&] { return time_together<&Launcher::by_runtime>(eight); }}},
                    {.timed = 61, .warm_up = 3})};
}

} // namespace bench
