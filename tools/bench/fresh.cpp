#include "fresh.hpp"

#include "example.hpp"
#include "process.hpp"

#include <latecu/latecu.hpp>

#include <dlfcn.h>

#include <numeric>

namespace bench {
namespace {

/// An arm in milliseconds, from a command that prints seconds.
Arm child_arm(const std::string& name, const std::vector<std::string>& command) {
    return {name, [command] { return std::stod(output_of(command)) * 1e3; }};
}

Arm sample_arm(const std::string& name, const std::string& work, std::size_t bytes = 0) {
    return child_arm(name, {"/proc/self/exe", "--sample", work, "--bytes", std::to_string(bytes)});
}

double time_first_upload(std::size_t bytes, bool by_latecu) {
    const latecu::Context gpu;
    const latecu::ContextScope current(gpu);
    const latecu::Stream stream(gpu);
    std::vector<unsigned> source(bytes / sizeof(unsigned));
    std::iota(source.begin(), source.end(), 1U);
    const latecu::DeviceBuffer<unsigned> target(gpu, source.size());
    const auto address = reinterpret_cast<latecu::sys::Deviceptr>(target.data());

    const double taken = seconds([&] {
        if (by_latecu)
            stream.copy(source, target);
        else
            latecu::check(latecu::driver().MemcpyHtoDAsync_v2(address, source.data(), bytes, stream.native()),
                          "cuMemcpyHtoDAsync");
        stream.synchronize();
    });
    std::vector<unsigned> arrived(source.size());
    latecu::copy(target, arrived);
    verify(arrived == source, "the first copy");
    return taken;
}

} // namespace

Rows loading_rows() {
    constexpr Rounds rounds{.timed = 41, .warm_up = 2};
    const std::string without = "probe() with no driver";
    const std::string with = "Load the driver, before cuInit";
    if (latecu::driver().version() == 0)
        return {measure({without, "ms"}, {sample_arm("latecu", "probe")}, rounds),
                {.name = with, .skipped = "this machine has no driver"}};
    // Every child is told the path, so that this arm does not have to search for it.
    setenv("LATECU_BENCH_DRIVER", latecu::driver().path(), 1);
    return {{.name = without, .skipped = "this machine has a driver"},
            measure({with, "ms"}, {sample_arm("latecu", "load"), sample_arm("dlopen", "dlopen")}, rounds)};
}

Rows first_copy_rows() {
    Rows rows;
    // The last is the least for which latecu sets staging up at once, and so its worst case.
    for (const std::size_t bytes : {4 << 10, 8 << 20, 96 << 20})
        rows.push_back(
            measure({"A process's first upload, " + size_name(bytes), "ms"},
                    {sample_arm("latecu", "latecu-upload", bytes), sample_arm("driver", "driver-upload", bytes)},
                    {.timed = 5}));
    return rows;
}

Rows example_rows() {
    return {measure(
        {"The example on 100 million floats, second call", "ms"},
        {sample_arm("latecu", "example"), child_arm("runtime", {beside_program("latecu-bench-linked"), "example"})},
        {.timed = 3})};
}

double take_sample(const std::string& work, std::size_t bytes) {
    if (work == "probe")
        return seconds([] { verify(!latecu::probe(), "probe()"); });
    if (work == "load")
        return seconds([] { verify(latecu::driver().version() != 0, "driver()"); });
    if (const char* const path = std::getenv("LATECU_BENCH_DRIVER"); work == "dlopen" && path != nullptr)
        return seconds([&] { verify(dlopen(path, RTLD_NOW) != nullptr, "dlopen"); });
    if (work == "latecu-upload" || work == "driver-upload")
        return time_first_upload(bytes, work == "latecu-upload");
    if (work == "example")
        return time_second_call(add_with_latecu);
    throw std::invalid_argument("there is no sample called " + work);
}

} // namespace bench
