// Questions that a driver asks of a parsed module: what a kernel uses, its sizes, and what is undefined.
#pragma once

#include "tree.hpp"

namespace latecu::ptx {

/// All that a function can come to use: through calls, through addresses that it takes, and through addresses in the
/// initial values of its variables. The function itself is first.
struct Reach {
    std::vector<Index> functions, variables;
};
Reach reach_of(const Module& module, Index function);

/// The bytes that those variables take in one space, each at its alignment: a kernel's static shared memory, say.
std::uint64_t bytes_in(const Module& module, const Reach& reach, Space space);

/// The size of the block that holds a function's parameters.
std::uint64_t parameter_bytes(const Module& module, const Function& function);

/// What the module uses and another has to define, sorted. Functions that a driver provides are left out: `vprintf`,
/// `malloc`, `free`, and those that start with two underscores.
std::vector<std::string_view> undefined_names(const Module& module);

} // namespace latecu::ptx
