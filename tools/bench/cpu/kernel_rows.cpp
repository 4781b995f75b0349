#include "rows.hpp"
#include "runners.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ctime>

namespace bench {
namespace {

constexpr const char *plain_loop = "plain loop", *threaded_loop = "threaded loop";

struct Rival {
    std::string name;
    Runner runner;
};

using Timer = double (*)(Job& job);

double elapsed_seconds(Job& job) {
    return seconds([&] { job.run(); });
}

double processor_seconds(Job& job) {
    const std::clock_t start = std::clock();
    job.run();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

Row measure_workload(const Row& row, const Workload& workload, const std::vector<Rival>& rivals, Rounds rounds,
                     Timer timer = elapsed_seconds) {
    Bytes expected(workload.output_bytes);
    workload.loop({0, workload.items}, expected.data());

    std::vector<std::unique_ptr<Job>> jobs;
    std::vector<Arm> arms;
    arms.reserve(rivals.size());
    for (const Rival& rival : rivals)
        arms.push_back({rival.name, [timer, job = jobs.emplace_back(rival.runner(workload)).get()] {
                            job->clear_output();
                            return timer(*job) * 1e3;
                        }});
    Row measured = measure(row, arms, rounds);
    for (std::size_t i = 0; i < jobs.size(); ++i)
        verify(workload.agrees(jobs[i]->output(), expected), rivals[i].name + " in " + row.name);
    return measured;
}

Row with_geometric_means(Row row, const Rows& rows) {
    for (std::size_t arm = 0; arm < rows.front().figures.size(); ++arm) {
        double logarithms = 0, spreads = 0;
        for (const Row& each : rows) {
            logarithms += std::log(each.figures[arm].median);
            spreads += each.figures[arm].spread;
        }
        const auto count = static_cast<double>(rows.size());
        row.figures.push_back({rows.front().figures[arm].arm, std::exp(logarithms / count), spreads / count});
    }
    return row;
}

} // namespace

Rows kernel_rows(latecu::ContextRef device, int threads, bool is_quick) {
    const bool is_alone = threads == 1;
    std::vector<Rival> rivals{{"latecu", device_runner(device)}, {plain_loop, loop_runner(1)}};
    if (!is_alone)
        rivals.push_back({threaded_loop, loop_runner(threads)});
    // PoCL takes many seconds to compile the kernels.
    Runner pocl = is_quick ? nullptr : pocl_runner(threads);
    const bool lacks_pocl = !is_quick && !pocl;
    if (pocl)
        rivals.push_back({"PoCL", std::move(pocl)});

    const std::string cores = is_alone ? "one core" : fmt::format("{} cores", threads);
    const Rounds rounds = is_quick ? Rounds{.timed = 1} : Rounds{.timed = is_alone ? 5 : 9, .warm_up = 1};
    Rows rows;
    for (const Workload& workload : make_workloads(is_quick))
        rows.push_back(measure_workload({workload.name + ", " + cores, "ms"}, workload, rivals, rounds));
    rows.push_back(with_geometric_means({"The kernels' geometric mean, " + cores, "ms"}, rows));
    if (lacks_pocl)
        rows.push_back({.name = "PoCL, " + cores,
                        .skipped = "it is not installed, or this program was built without OpenCL's headers"});
    return rows;
}

Rows check_rows(latecu::ContextRef simulator, int threads, bool is_quick) {
    std::vector<Rival> rivals{{"all", checked_runner(simulator, {.races = true, .init = true, .streams = true})},
                              {plain_loop, loop_runner(1)}};
    if (threads == 1) {
        rivals.push_back({"races", checked_runner(simulator, {.races = true})});
        rivals.push_back({"init", checked_runner(simulator, {.init = true})});
    }
    const std::string where = threads == 1 ? ", checked on one core" : fmt::format(", checked on {} cores", threads);
    Rows rows;
    for (const Workload& workload : make_workloads(is_quick))
        rows.push_back(measure_workload({workload.name + where, "ms"}, workload, rivals, {.timed = is_quick ? 1 : 3},
                                        threads == 1 ? processor_seconds : elapsed_seconds));
    rows.push_back(with_geometric_means({"The kernels' geometric mean" + where, "ms"}, rows));
    return rows;
}

} // namespace bench
