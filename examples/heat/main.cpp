// Spreads heat along a rod. The kernel is compiled at run time, and a hundred steps of it are replayed as one graph.
#include <latecu/graph.hpp>
#include <latecu/latecu.hpp>
#include <latecu/nvrtc.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

namespace {

constexpr const char* source = R"(
template <class T>
__global__ void diffuse(const T* from, T* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < CELLS)
        to[i] = (from[max(i - 1, 0)] + 2 * from[i] + from[min(i + 1, CELLS - 1)]) / 4;
}
)";

constexpr int cells = 1024;
constexpr int steps_per_graph = 100;
constexpr int most_steps = 10'000; // The heat has yet to come back from the ends.

void diffuse(std::span<double> rod, int steps) {
    latecu::Context gpu;
    latecu::Stream stream(gpu);
    const latecu::nvrtc::Program program(gpu.device(), source,
                                         {.defines = {"CELLS=" + std::to_string(cells)}, .names = {"diffuse<double>"}});
    const auto step = program.load(gpu).kernel<const double*, double*>(program.symbol("diffuse<double>"));

    latecu::DeviceBuffer<double> even(stream, rod), odd(stream, cells);
    const latecu::ExecutableGraph many_steps(latecu::Graph::capture(stream, [&] {
        for (int done = 0; done < steps_per_graph; done += 2) {
            stream.launch(step, latecu::cover(cells), even, odd);
            stream.launch(step, latecu::cover(cells), odd, even);
        }
    }));
    for (int done = 0; done < steps; done += steps_per_graph)
        stream.launch(many_steps);
    stream.copy(even, rod);
}

/// A step is two tosses of a coin, so the peak is the chance of as many heads as tails.
double expected_peak(int steps) {
    double chance = 1;
    for (int step = 1; step <= steps; ++step)
        chance *= 1 - 0.5 / step;
    return chance;
}

int give_up(const std::string& reason) {
    std::printf("%s\nNothing was computed.\n", reason.c_str());
    return 0;
}

} // namespace

int main(int argc, char** argv) try {
    const long steps = argc > 1 ? std::strtol(argv[1], nullptr, 10) : most_steps;
    if (argc > 2 || steps <= 0 || steps > most_steps || steps % steps_per_graph != 0) {
        std::fputs("usage: heat [STEPS], a multiple of 100 up to 10000\n", stderr);
        return 2;
    }
    if (const auto& cuda = latecu::probe(); !cuda)
        return give_up(cuda.summary());
    if (const auto& compiler = latecu::nvrtc::library(); !compiler)
        return give_up(compiler.summary());

    std::vector<double> rod(cells);
    rod[cells / 2] = 1;
    diffuse(rod, static_cast<int>(steps));

    const double heat = std::accumulate(rod.begin(), rod.end(), 0.0), peak = expected_peak(static_cast<int>(steps));
    const bool is_right = std::abs(heat - 1) < 1e-9 && std::abs(rod[cells / 2] - peak) < 1e-9;
    std::printf("After %ld steps the heat is %.6f and its peak %.6f (theory: %.6f). The result is %s.\n", steps, heat,
                rod[cells / 2], peak, is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
} catch (const latecu::Error& error) {
    std::fprintf(stderr, "heat: %s\n", error.what());
    return 1;
}
