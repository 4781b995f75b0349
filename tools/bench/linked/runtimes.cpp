// latecu::dropin_cudart beside NVIDIA's runtime.
#include "linked.hpp"
#include "runtime_work.hpp"

#include <latecu/late_library.hpp>

#include <array>
#include <numeric>

namespace bench {
namespace {

class Runtimes {
public:
    /// `sample` does some work on one of them, and returns its cost.
    template <class Sample>
    Row compare(const Row& row, Rounds rounds, Sample sample) const {
        return measure(row, {{"latecu", [&] { return sample(ours_); }}, {"runtime", [&] { return sample(nvidias_); }}},
                       rounds);
    }

private:
    static RuntimeWork load(const std::string& way) {
        const latecu::LateLibrary module(
            {.file_names = {"liblatecu-bench-cudart-" + way + ".so"}, .required = {"runtime_work"}});
        if (!module)
            throw std::runtime_error(module.summary());
        return module.find<RuntimeWork()>("runtime_work")();
    }

    RuntimeWork ours_ = load("dropin");
    RuntimeWork nvidias_ = load("linked");
};

Rows call_rows(const Runtimes& runtimes, latecu::ContextRef gpu) {
    const latecu::Stream stream(gpu);
    const latecu::Event event(gpu, {.timing = false});
    const latecu::DeviceBuffer<unsigned> counter(gpu, {0U});
    const auto time_each = [&](auto loop, unsigned count, auto... arguments) {
        const double taken = seconds([&] { must(loop(arguments..., stream.native(), count)); });
        stream.synchronize();
        return taken / count * 1e9;
    };
    constexpr Rounds rounds{.timed = 601, .warm_up = 10};
    // Few enough that the driver's queue never fills.
    constexpr unsigned launches = 200;
    Rows rows{
        runtimes.compare({"<<<...>>> through the runtime's drop-in", "ns"}, rounds,
                         [&](const RuntimeWork& work) { return time_each(work.launch, launches, counter.data()); }),
        runtimes.compare({"cudaEventRecord through the drop-in", "ns"}, rounds,
                         [&](const RuntimeWork& work) { return time_each(work.record, 1000, event.native()); }),
        runtimes.compare({"cudaStreamQuery through the drop-in", "ns"}, rounds,
                         [&](const RuntimeWork& work) { return time_each(work.query, 1000); })};
    std::array<unsigned, 1> ticks{};
    stream.copy(counter, ticks);
    verify(ticks[0] == 2 * launches * (rounds.timed + rounds.warm_up), "the launches");
    return rows;
}

void add_copy_rows(Rows& rows, const Runtimes& runtimes, latecu::ContextRef gpu, std::size_t bytes) {
    std::vector<unsigned> sent(bytes / sizeof(unsigned)), received(sent.size());
    std::iota(sent.begin(), sent.end(), 1U);
    const latecu::DeviceBuffer<unsigned> device(gpu, sent.size());
    const auto add = [&](const char* direction, void* to, const void* from, cudaMemcpyKind kind) {
        const Row row{"cudaMemcpy " + size_name(bytes) + direction + " through the drop-in", "us", bytes};
        rows.push_back(runtimes.compare(row, {.timed = 11, .warm_up = 3}, [&](const RuntimeWork& work) {
            return 1e6 * seconds([&] { must(work.copy(to, from, bytes, kind)), must(cuCtxSynchronize()); });
        }));
    };
    add(" up", device.data(), sent.data(), cudaMemcpyHostToDevice);
    add(" down", received.data(), device.data(), cudaMemcpyDeviceToHost);
    verify(received == sent, "the copies");
}

} // namespace

Rows runtime_rows(latecu::ContextRef gpu) {
    const Runtimes runtimes;
    Rows rows = call_rows(runtimes, gpu);
    for (const std::size_t mebibytes : {16, 256})
        add_copy_rows(rows, runtimes, gpu, mebibytes << 20);
    return rows;
}

} // namespace bench
