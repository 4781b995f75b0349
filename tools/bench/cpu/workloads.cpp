#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace bench {
namespace {

using loops::Byte;

template <class T>
std::span<const T> as(const Bytes& bytes) {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

bool is_equal(const Bytes& found, const Bytes& expected) {
    return found == expected;
}

// Kernels add in another order, and fuse products with sums.
bool is_close(const Bytes& found, const Bytes& expected) {
    return std::ranges::equal(as<float>(found), as<float>(expected),
                              [](float a, float b) { return std::abs(a - b) <= 1e-4F * (1 + std::abs(b)); });
}

// At the edge of the Mandelbrot set, one rounding changes the count.
bool is_nearly_all_equal(const Bytes& found, const Bytes& expected) {
    const std::span<const int> a = as<int>(found), b = as<int>(expected);
    return std::transform_reduce(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus(), std::not_equal_to()) <=
           a.size() / 200;
}

template <class T>
struct Input {
    const T* data() const { return as<T>(*bytes).data(); }

    std::shared_ptr<const Bytes> bytes;
};

template <class T, class Distribution>
Input<T> random_input(std::size_t count, Distribution distribution, unsigned seed) {
    std::minstd_rand random(seed);
    const auto bytes = std::make_shared<Bytes>(count * sizeof(T));
    std::generate_n(reinterpret_cast<T*>(bytes->data()), count, [&] { return static_cast<T>(distribution(random)); });
    return {bytes};
}

struct Sizes {
    int size, items, outputs;
};

template <class Out, class Loop, class... In>
Workload workload(const char* name, const char* kernel, const latecu::LaunchConfig& launch, Sizes sizes, Loop loop,
                  const Input<In>&... inputs) {
    return {.name = name,
            .kernel = kernel,
            .launch = launch,
            .inputs = {inputs.bytes...},
            .output_bytes = sizes.outputs * sizeof(Out),
            .size = sizes.size,
            .items = sizes.items,
            .loop = [=](loops::Part part,
                        std::byte* out) { loop(part, inputs.data()..., reinterpret_cast<Out*>(out), sizes.size); },
            .agrees = std::is_floating_point_v<Out> ? is_close : is_equal};
}

Workload loosely(Workload workload) {
    workload.agrees = is_nearly_all_equal;
    return workload;
}

} // namespace

std::vector<Workload> make_workloads(bool are_small) {
    using latecu::cover;
    // No side is a power of two, whose rows would all fall in the same sets of a cache.
    const int side = are_small ? 160 : 2080, count = side * side, blocks = count / 256;
    const int matrix = are_small ? 48 : 400, stars = are_small ? 300 : 4096, picture = are_small ? 100 : 800;
    const auto square = [](int length, latecu::Dim3 block) { return cover(latecu::Extent{length, length}, block); };

    const auto x = random_input<float>(count, std::uniform_real_distribution(0.5F, 2.0F), 1);
    const auto y = random_input<float>(count, std::uniform_real_distribution(0.5F, 2.0F), 2);
    const auto bytes = random_input<Byte>(std::size_t{3} * count, std::uniform_int_distribution(0, 255), 3);
    const Input<loops::Body> bodies{x.bytes};

    const Sizes by_item{count, count, count}, by_row{side, side, count}, bins{count, count, 256};
    return {
        workload<float>("SAXPY", "saxpy", cover(count), by_item, loops::saxpy, x, y),
        workload<Byte>("RGB to grey", "grey", cover(count), by_item, loops::grey, bytes),
        workload<float>("Five-point stencil", "jacobi", square(side, {16, 16}), by_row, loops::jacobi, x),
        workload<Byte>("Sobel filter on bytes", "sobel", square(side, {16, 16}), by_row, loops::sobel, bytes),
        workload<float>("5 by 5 convolution", "convolve", square(side / 2, {32, 8}), {side / 2, side / 2, count / 4},
                        loops::convolve, x, y),
        workload<float>("Tiled transpose", "transpose", {.grid = {side / 32, side / 32}, .block = {32, 8}},
                        {side, side / 32, count}, loops::transpose, x),
        workload<float>("Tree reduction", "block_sums", cover(count), {count, blocks, blocks}, loops::block_sums, x),
        workload<float>("Matrix times vector", "row_products", {.grid = side, .block = 256}, {side, side, side},
                        loops::row_products, x, y),
        workload<float>("Scan in shared memory", "block_scans", cover(count), {count, blocks, count},
                        loops::block_scans, x),
        workload<unsigned>("Histogram in shared memory", "shared_histogram", cover(count / 64), bins, loops::histogram,
                           bytes),
        workload<unsigned>("Histogram in global memory", "global_histogram", cover(count), bins, loops::histogram,
                           bytes),
        workload<float>("Tiled matrix product", "matrix_product", square(matrix, {16, 16}),
                        {matrix, matrix, matrix * matrix}, loops::matrix_product, x, y),
        workload<float>("All-pairs gravity", "gravity", cover(stars), {stars, stars, 3 * stars}, loops::gravity,
                        bodies),
        loosely(workload<int>("Mandelbrot set", "mandelbrot", square(picture, {16, 16}),
                              {picture, picture, picture * picture}, loops::mandelbrot)),
        workload<float>("Black-Scholes", "black_scholes", cover(count / 4), {count / 4, count / 4, count / 4},
                        loops::black_scholes, x, y),
    };
}

} // namespace bench
