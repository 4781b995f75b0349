#include "corpus.hpp"
#include "kernels/mathematics.cuh"

#include <latecu/sim.hpp>
#include <latecu/texture.hpp>

#include <algorithm>
#include <cstring>

namespace {

using namespace corpus;
using latecu::cover;
using std::size_t;

constexpr size_t tile = 384;

Numbers running_sums(const Numbers& in, size_t by = SIZE_MAX) {
    return table(in.size(), [&](size_t i) { return sum(in, i / by * by, i + 1); });
}

Numbers sorted(Numbers all, size_t by) {
    for (size_t start = 0; start < all.size(); start += by)
        std::sort(all.data() + start, all.data() + std::min(start + by, all.size()));
    return all;
}

#ifdef __MINGW32__
constexpr bool host_sine_is_rough = true; // For a large angle, it is too far off to compare doubles with.
#else
constexpr bool host_sine_is_rough = false;
#endif

template <class Real>
void check_functions(const char* kernel) {
    const Numbers in = numbers(128);
    for_each_trial(
        "numbers",
        [&](Trial& trial) {
            Real found[128][function_count], expected[function_count];
            std::memcpy(found, trial.run(kernel, one_block, in, sizeof found / sizeof(int)).data(), sizeof found);
            for (size_t i = 0; i < in.size(); ++i) {
                apply_functions(in[i], expected);
                for (int f = host_sine_is_rough && sizeof(Real) == sizeof(double) ? 1 : 0; f < function_count; ++f)
                    CHECK_MESSAGE(std::abs(found[i][f] - expected[f]) <=
                                      16 * std::numeric_limits<Real>::epsilon() * std::abs(expected[f]),
                                  "function ", f, " of ", in[i]);
            }
        },
        1);
}

} // namespace

TEST_CASE("CUB's block algorithms" * nvcc) {
    const Numbers in = numbers(tile + 170), few = numbers(77), block = numbers(128);
    const latecu::LaunchConfig two_blocks{.grid = 2, .block = 128};
    check("cub", "scan_tiles", two_blocks, in, running_sums(in, tile));
    check("cub", "radix_sort", two_blocks, in, sorted(in, tile));
    check("cub", "merge_sort", two_blocks, in, sorted(in, tile));
    check("cub", "flag_rises", two_blocks, in,
          table(in.size(), [&](size_t i) { return i % tile == 0 || in[i - 1] < in[i]; }));
    check("cub", "largest", one_block, few, Numbers(2, std::ranges::max(few)));
    check("cub", "count_sixteens", one_block, block, histogram(block));
}

TEST_CASE("CUB's warp algorithms" * nvcc) {
    const Numbers in = numbers(128);
    check("cub", "sort_by_eights", one_block, in, sorted(in, 8));
    check("cub", "scan_seven", one_block, in, table(8, [&](size_t i) { return sum(in, 0, i < 7 ? i + 1 : 5); }));
}

TEST_CASE("CUB's scan that looks back" * nvcc) {
    const Numbers in = numbers(6 * tile + 5), expected = running_sums(in);
    for_each_trial("cub", [&](Trial& trial) {
        trial.run("prepare_scan", one_block, in, 1);
        CHECK(trial.run("scan", {.grid = 7, .block = 128}, in, in.size()) == expected);
    });
}

TEST_CASE("cooperative groups" * nvcc) {
    const Numbers in = numbers(300);
    for_each_trial("groups", [&](Trial& trial) {
        // With nvcc 13.0's -G, an H100 gets this wrong, also in a program that uses NVIDIA's runtime alone.
        if (latecu::sim::active() || trial.compiler != "nvcc debug")
            CHECK(trial.run("scan_in_grid", {.grid = 3, .block = 128, .cooperative = true}, in, in.size()) ==
                  running_sums(in));
    });
    check("groups", "sum_tiles", one_block, in,
          table(128, [&](size_t i) { return sum(in, i / 8 * 8, i + 1) + sum(in, i / 64 * 64, i / 64 * 64 + 64); }));
    check("groups", "sum_alike", one_block, in, table(128, [&](size_t i) {
              return sum(table(128, [&](size_t j) { return in[j] % 3 == in[i] % 3 ? in[j] : 0; }), i / 32 * 32,
                         i / 32 * 32 + 32);
          }));
    Numbers odd = sorted(in, in.size());
    std::erase_if(odd, [](int number) { return number % 2 == 0; });
    for_each_trial("groups", [&](Trial& trial) {
        CHECK(sorted(trial.run("keep_odd", cover(in.size(), 128), in, odd.size()), odd.size()) == odd);
    });
}

TEST_CASE("a cluster of cooperative groups" * nvcc) {
    const Numbers in = numbers(512);
    for_each_trial("groups", [&](Trial& trial) {
        if (trial.compiler == "nvcc 90")
            CHECK(trial.run("count_in_cluster", {.grid = 4, .block = 128, .cluster = 4}, in, 16) == histogram(in));
    });
}

TEST_CASE("libcu++'s atomics, barriers and asynchronous copies" * nvcc) {
    const Numbers in = numbers(384), block = numbers(128);
    check("groups", "scan_in_chain", cover(in.size(), 128), in, running_sums(in));
    check("groups", "count_in_bytes", one_block, block, histogram(block));
    check("groups", "count_in_last_bytes", one_block, block, Numbers(128, 3 * 128));
    for (const char* kernel :
         {"reverse_in_bulk", "reverse_with_barrier", "reverse_with_pipeline", "reverse_with_group"})
        check("groups", kernel, one_block, in, table(in.size(), [&](size_t i) { return in[i ^ 127]; }));
}

TEST_CASE("libdevice's mathematics" * nvcc) {
    check_functions<float>("functions_of_floats");
    check_functions<double>("functions_of_doubles");
}

TEST_CASE("halves, bfloats and matrices" * nvcc) {
    const Numbers in = numbers(1024), small = table(1024, [&](size_t i) { return in[i] % 8; });
    const int above_one = sum(table(128, [&](size_t i) { return small[i] > 1; }), 0, 128);
    for (const char* kernel : {"halves", "bfloats"})
        check("numbers", kernel, one_block, in, table(128, [&](size_t i) {
                  const int x = small[i];
                  return x * x + 1 + std::max(small[i ^ 1], 1) - x + x / 2 + 1000 * above_one;
              }));
    check("numbers", "multiply_matrices", one_block, in, table(1024, [&](size_t i) {
              return sum(table(32, [&](size_t k) { return small[i / 32 * 32 + k] * small[i % 32 * 32 + k]; }), 0, 32);
          }));
}

TEST_CASE("textures" * nvcc) {
    const Numbers in = numbers(128);
    const std::vector<float> texels(in.begin(), in.end());
    for_each_trial(
        "numbers",
        [&](Trial& trial) {
            latecu::Array<float> array(trial.gpu, {16, 8});
            trial.stream.copy(texels, array);
            const latecu::Texture line(latecu::DeviceBuffer<int>(trial.stream, in)),
                plane(array, {.filter = latecu::Filter::linear});
            latecu::DeviceBuffer<int> out(trial.stream, 128);
            trial.stream.launch(trial.module.kernel<latecu::sys::TexObject, latecu::sys::TexObject, int*>("sample"),
                                one_block, line, plane, out);
            Numbers found(128);
            trial.stream.copy(out, found);
            trial.stream.synchronize();
            CHECK(found == table(128, [&](size_t i) { return 2 * in[i] + in[i % 16 == 15 ? i : i + 1]; }));
        },
        1);
}
