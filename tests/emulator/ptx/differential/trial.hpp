// Kernels whose results a GPU and the emulator have to agree on.
#pragma once

#include "values.hpp"

#include <latecu/context.hpp>
#include <latecu/launch.hpp>

#include <span>
#include <string>

namespace differential {

using Values = std::span<const std::uint64_t>;

/// One instruction form or random kernel.
struct Subject {
    std::string name;
    std::string key;         ///< Its line in the recording, which the forms that differ only in types share.
    bool is_variant = false; ///< The form before it again, with other constant operands.
    bool is_approximate = false;
    Type type = Type::none; ///< Of its result.
};

/// A module with the kernel `trial(input, output)`. The output has equally many results for each subject in turn.
struct Trial {
    std::string ptx;
    latecu::Dim3 grid, block;
    std::vector<std::uint64_t> input; ///< For forms, `results_each` values of each operand in turn.
    std::vector<Subject> subjects;
    std::size_t results_each = 0;
    int optimization_level = 4;
};

/// Every form that is implemented of each instruction that computes registers from registers.
std::vector<Trial> form_trials();

/// The forms of the instructions with which a warp multiplies and moves matrices.
std::vector<Trial> matrix_trials();

/// Loads, stores and atomics, and conversions and tests of addresses.
std::vector<Trial> access_trials();

/// Shuffles, votes, matches and reductions, and barriers that count.
std::vector<Trial> collective_trials();

/// Seeded kernels that diverge, and are free of races.
std::vector<Trial> program_trials();

/// Runs on whichever driver is loaded.
std::vector<std::uint64_t> run(latecu::ContextRef gpu, const Trial& trial);

inline constexpr const char* ptx_header = ".version 8.2\n.target sm_90\n.address_size 64\n";

} // namespace differential
