// Runs the kernels of one source as each compiler made them: on the simulator, with every check and several seeds.
#pragma once

#include "tests/harness/test.hpp"

#include <latecu/device_buffer.hpp>
#include <latecu/module.hpp>
#include <latecu/stream.hpp>

#include <functional>

namespace corpus {

using Numbers = std::vector<int>;

extern const test::Needs nvcc, a_compiler;

struct Trial {
    /// Runs a KERNEL and returns `out`. All the kernels of a trial share `zeros`.
    Numbers run(const char* kernel, const latecu::LaunchConfig& config, const Numbers& in, std::size_t out_size);

    latecu::ContextRef gpu;
    const latecu::Module& module;
    std::string_view compiler;
    latecu::Stream stream{gpu};
    latecu::DeviceBuffer<int> zeros{stream, Numbers(4096)};
};

void for_each_trial(const std::string& source, const std::function<void(Trial&)>& test, unsigned seeds = 3);

/// Checks that a KERNEL gives the same in each trial.
void check(const std::string& source, const char* kernel, const latecu::LaunchConfig& config, const Numbers& in,
           const Numbers& expected);

/// "mistakes.cu:12", for the line of a source that ends in a comment.
std::string line_of(const std::string& source, const std::string& comment);

/// Seeded numbers below 1000.
Numbers numbers(std::size_t count);
/// `value(i)` for each i below `count`.
Numbers table(std::size_t count, const std::function<int(std::size_t)>& value);
/// Of the indexes from `first` up to, but not including, `end`.
int sum(const Numbers& all, std::size_t first, std::size_t end);
/// How many leave each remainder by 16.
Numbers histogram(const Numbers& all);

inline constexpr latecu::LaunchConfig one_block{.grid = 1, .block = 128};

} // namespace corpus
