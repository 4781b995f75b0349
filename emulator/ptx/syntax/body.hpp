// A function's body: its scopes, labels and directives.
#pragma once

#include "declarations.hpp"
#include "instructions.hpp"

namespace latecu::ptx {

/// Adds declarations to Module::variables as those of one function, and returns their places.
std::vector<Index> add_variables(Module& module, std::span<const Declaration> declarations, Index function);

/// Reads from `{` to `}` into `function`, whose parameters and results are already there. `index` is its place to be.
void read_body(Reading& reading, Forms& forms, Function& function, Index index);

} // namespace latecu::ptx
