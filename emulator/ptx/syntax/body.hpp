// Parses a function's body: its scopes, labels and directives.
#pragma once

#include "declarations.hpp"
#include "instructions.hpp"

#include <functional>

namespace latecu::ptx {

/// Adds declarations to Module::variables as those of one function, and returns their places.
std::vector<Index> add_variables(Module& module, std::span<const Declaration> declarations, Index function);

/// Reads from `{` to `}` into `function`, whose parameters and results are already there. `index` is its place to be.
/// `read_directive` is for `.extern` and `.target`, which belong to the module and may yet stand in a body.
void read_body(ParserState& parser, FormCache& forms, Function& function, Index index,
               const std::function<void()>& read_directive);

} // namespace latecu::ptx
