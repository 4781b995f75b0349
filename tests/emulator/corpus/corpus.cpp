#include "corpus.hpp"

#include <latecu/sim.hpp>

#ifdef LATECU_CLANG_CORPUS
#include "mistakes_by_clang.hpp"
#include "patterns_by_clang.hpp"
#endif

#include <algorithm>
#include <numeric>
#include <random>

namespace corpus {
namespace {

namespace sim = latecu::sim;

/// Images, by who made them.
std::map<std::string, std::string> images_of([[maybe_unused]] const std::string& source) {
    std::map<std::string, std::string> images;
#ifdef LATECU_CLANG_CORPUS
    if (source == "mistakes" || source == "patterns") {
        const auto image = source == "mistakes" ? mistakes_by_clang::image : patterns_by_clang::image;
        images["clang"].assign(image.begin(), image.end());
    }
#endif
#ifdef LATECU_NVCC_CORPUS
    for (const std::string variant : {"75", "90", "debug"})
        images["nvcc " + variant] =
            test::read_file(test::beside_program(("corpus/" + source).append('-' + variant + ".ptx")));
#endif
    return images;
}

} // namespace

const test::Needs nvcc{"nvcc and LATECU_NVCC_CORPUS", [] { return !images_of("cub").empty(); }};
const test::Needs a_compiler{"nvcc or clang", [] { return !images_of("patterns").empty(); }};

Numbers Trial::run(const char* kernel, const latecu::LaunchConfig& config, const Numbers& in, std::size_t out_size) {
    const latecu::DeviceBuffer<int> input(stream, in);
    latecu::DeviceBuffer<int> output(stream, out_size);
    stream.launch(module.kernel<const int*, int*, int*, int>(kernel), config, input, output, zeros,
                  static_cast<int>(in.size()));
    Numbers out(out_size);
    stream.copy(output, out);
    stream.synchronize();
    return out;
}

void for_each_trial(const std::string& source, const std::function<void(Trial&)>& test, unsigned seeds) {
    static std::map<std::string, std::map<std::string, latecu::Module>> loaded;
    if (sim::active())
        sim::set_checks({.races = true, .init = true});
    const latecu::Context gpu;
    if (!loaded.contains(source))
        for (const auto& [compiler, image] : images_of(source))
            if (compiler == "clang" || compiler == "nvcc 75" || gpu.device().compute_capability().major >= 9)
                loaded[source].try_emplace(compiler, gpu, image);

    for (const auto& each : loaded[source])
        for (unsigned seed = 0; seed < seeds; ++seed) {
            INFO(each.first, ", seed ", seed);
            if (sim::active())
                sim::set_shuffle_seed(seed);
            Trial trial{gpu, each.second, each.first};
            CHECK_NOTHROW(test(trial));
            if (sim::active())
                sim::clear_fault();
        }
}

void check(const std::string& source, const char* kernel, const latecu::LaunchConfig& config, const Numbers& in,
           const Numbers& expected) {
    INFO(std::string(kernel));
    for_each_trial(source, [&](Trial& trial) {
        const Numbers found = trial.run(kernel, config, in, expected.size());
        const auto first = std::ranges::mismatch(found, expected);
        if (first.in1 != found.end())
            CHECK_MESSAGE(*first.in1 == *first.in2, "at index ", first.in1 - found.begin());
        CHECK(found == expected);
    });
}

std::string line_of(const std::string& source, const std::string& comment) {
    std::string text = test::read_file(LATECU_KERNELS + source + ".cu");
    std::erase(text, '\r');
    const std::string before = text.substr(0, text.find("// " + comment + '\n'));
    return source + ".cu:" + std::to_string(std::ranges::count(before, '\n') + 1);
}

Numbers numbers(std::size_t count) {
    std::mt19937 random(1);
    return table(count, [&](std::size_t) { return static_cast<int>(random() % 1000); });
}

Numbers table(std::size_t count, const std::function<int(std::size_t)>& value) {
    Numbers all;
    for (std::size_t i = 0; i < count; ++i)
        all.push_back(value(i));
    return all;
}

int sum(const Numbers& all, std::size_t first, std::size_t end) {
    return std::accumulate(all.data() + first, all.data() + end, 0);
}

Numbers histogram(const Numbers& all) {
    Numbers bins(16);
    for (const int number : all)
        ++bins[static_cast<std::size_t>(number % 16)];
    return bins;
}

} // namespace corpus
