#include "linked.hpp"

#include <latecu/late_library.hpp>
#include <latecu/memory_pool.hpp>

extern "C" CUcontext call_directly(int count);
extern "C" CUcontext call_through_dropin(int count);

namespace bench {
namespace {

constexpr Rounds rounds{.timed = 201, .warm_up = 5};

/// The twin of call_loop.cpp.
CUcontext call_through_table(int count) {
    const latecu::Driver& cu = latecu::driver();
    CUcontext context = nullptr;
    for (int call = 0; call < count; ++call)
        if (cu.CtxGetCurrent(&context) != latecu::sys::success)
            return nullptr;
    return context;
}

Arm loop_arm(const std::string& name, CUcontext (*loop)(int), latecu::ContextRef gpu) {
    return {name, [=] {
                constexpr int count = 20'000;
                return seconds([&] { verify(loop(count) == gpu.native(), name); }) / count * 1e9;
            }};
}

/// An arm in nanoseconds a call. The stream is idle when each sample starts.
template <class Call>
Arm call_arm(const std::string& name, latecu::StreamRef stream, std::size_t runs, Call call) {
    return {name, [=] {
                const double taken = seconds(call, runs);
                stream.synchronize();
                return taken * 1e9;
            }};
}

Row library_row() {
    const std::string name = "A call through cuBLAS's drop-in";
    std::vector<Arm> arms;
    // The drop-in goes first, and the linked arm then gets the copy that it found.
    for (const auto& [arm, way] : {std::pair("latecu", "dropin"), std::pair("linked", "linked")}) {
        const latecu::LateLibrary module(
            {.file_names = {std::string("liblatecu-bench-cublas-") + way + ".so"}, .required = {"call_cublas"}});
        const auto loop = module.find<int(int)>("call_cublas");
        const int major = module ? loop(1) : 0;
        if (major == 0)
            return {.name = name, .skipped = module ? "no cuBLAS was found" : module.summary()};
        arms.push_back({arm, [=] {
                            constexpr int count = 20'000;
                            return seconds([&] { verify(loop(count) == major, name); }) / count * 1e9;
                        }});
    }
    return measure({name, "ns"}, arms, rounds);
}

} // namespace

Rows call_rows(latecu::ContextRef gpu) {
    const latecu::Stream stream(gpu);
    const latecu::Event event(gpu, {.timing = false});
    const Arm linked = loop_arm("driver", call_directly, gpu);
    constexpr std::size_t runs = 1000;

    const auto query = [&] {
        if (!stream.query()) [[unlikely]]
            verify(false, "Stream::query()");
    };
    Rows rows{
        measure({"A call through the table", "ns"}, {loop_arm("latecu", call_through_table, gpu), linked}, rounds),
        measure({"A call through the drop-in", "ns"}, {loop_arm("latecu", call_through_dropin, gpu), linked}, rounds),
        library_row(),
        measure({"Query a stream", "ns"},
                {call_arm("latecu", stream, runs, query),
                 call_arm("driver", stream, runs, [&] { must(cuStreamQuery(stream.native())); }),
                 call_arm("runtime", stream, runs, [&] { must(cudaStreamQuery(stream.native())); })},
                rounds),
        measure({"Record an event", "ns"},
                {call_arm("latecu", stream, runs, [&] { event.record(stream); }),
                 call_arm("driver", stream, runs, [&] { must(cuEventRecord(event.native(), stream.native())); }),
                 call_arm("runtime", stream, runs, [&] { must(cudaEventRecord(event.native(), stream.native())); })},
                rounds)};
    verify(event.query(), "Event::record()");
    return rows;
}

Rows allocation_rows(latecu::ContextRef gpu) {
    const std::string name = "Make and drop 16 MiB on a stream, and synchronise";
    if (!gpu.device().supports(latecu::Feature::memory_pools))
        return {{.name = name, .skipped = gpu.device().info().why_not(latecu::Feature::memory_pools)}};
    constexpr std::size_t bytes = std::size_t{16} << 20;
    const latecu::Stream stream(gpu);
    const latecu::MemoryPool pool(gpu.device());

    const auto with_latecu = [&] {
        latecu::DeviceBuffer<std::byte>(stream, bytes).reset();
        stream.synchronize();
    };
    const auto with_pool = [&] {
        CUdeviceptr memory = 0;
        must(cuMemAllocFromPoolAsync(&memory, bytes, pool.native(), stream.native()));
        must(cuMemFreeAsync(memory, stream.native()));
        must(cuStreamSynchronize(stream.native()));
    };
    const auto with_runtime = [&] {
        void* memory = nullptr;
        must(cudaMalloc(&memory, bytes));
        must(cudaFree(memory));
    };
    const Row row =
        measure({name, "ns"},
                {call_arm("latecu", stream, 200, with_latecu), call_arm("driver's pool", stream, 200, with_pool),
                 call_arm("runtime", stream, 10, with_runtime)},
                rounds);
    const latecu::PoolUsage usage = latecu::MemoryPoolRef::shared(gpu.device()).usage();
    verify(usage.used_bytes == 0 && usage.reserved_bytes >= bytes, "the pool");
    return {row};
}

} // namespace bench
