// latecu-bench-cpu one-core|all-cores [--quick]: the part of latecu-bench that links the CPU device. It prints its rows
// as JSON. The device's threads are counted when it starts, so each number of cores takes a process.
#include "rows.hpp"

#include <latecu/latecu.hpp>

#include <sched.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace {

void keep_to_this_core() {
    cpu_set_t only{};
    CPU_SET(sched_getcpu(), &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot keep to one core");
}

bench::Rows rows_on(bool is_one_core, bool is_quick) {
    if (is_one_core)
        keep_to_this_core();
    setenv("LATECU_CPU", "1", 1);
    if (const auto& cuda = latecu::probe(); !cuda)
        return {{.name = is_one_core ? "cpu, one core" : "cpu, all cores", .skipped = cuda.summary()}};

    const latecu::Context device;
    const int threads = device.device().info().multiprocessors;
    bench::Rows rows;
    if (is_one_core || threads > 1)
        rows = bench::kernel_rows(device, threads, is_quick);
    if (!is_one_core)
        for (bench::Row& row : bench::overhead_rows(device, is_quick))
            rows.push_back(std::move(row));
    return rows;
}

} // namespace

int main(int argc, char** argv) try {
    const std::string cores = argc > 1 ? argv[1] : "";
    const bool is_quick = argc > 2 && argv[2] == std::string("--quick");
    if (cores != "one-core" && cores != "all-cores")
        throw std::invalid_argument("run 'latecu-bench cpu' instead");
    std::fputs(bench::to_json_text({"", rows_on(cores == "one-core", is_quick)}).c_str(), stdout);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "latecu-bench-cpu: %s\n", error.what());
    return 1;
}
