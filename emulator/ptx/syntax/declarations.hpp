// Parses declarations of registers, variables and parameters.
#pragma once

#include "parser_state.hpp"

namespace latecu::ptx {

struct Declaration {
    Variable variable;
    std::uint8_t vector = 1;
    std::optional<std::uint32_t> count; ///< The n of `name<n>`.
};

/// Whether the next word starts a declaration.
bool at_declaration(const Tokens& in);

/// Reads `.global .align 8 .u32 a[2] = {1, 2}, b<4>`, and stops at the semicolon. Numbered variables come back one by
/// one, and numbered registers as one.
std::vector<Declaration> read_declarations(ParserState& parser);

/// Reads `(.param .u32 a, .reg .f32 b)` if it is there, and gives each its offset.
std::vector<Declaration> read_parameters(ParserState& parser);

/// Puts a variable after those that end at `end`, which it moves. Returns its offset.
std::uint64_t place(const Tokens& in, const Variable& variable, std::uint64_t& end);

/// Skips up to and including the bracket that closes the next one.
void skip_brackets(Tokens& in, char open, char close);

/// Skips what follows `.pragma`.
void skip_pragma(Tokens& in);

} // namespace latecu::ptx
