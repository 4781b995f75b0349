// The parser's interface: PTX text in, a Module out.
#pragma once

#include "tree.hpp"

#include <stdexcept>

namespace latecu::ptx {

/// Text that goes past one of these is refused.
namespace limits {
inline constexpr std::size_t text_bytes = std::size_t{1} << 30;
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 40;
/// Of scopes, lists and expressions together.
inline constexpr std::size_t nesting = 256;
/// What a text asks for without spelling it out: `name<n>` in memory, and the zeros between rows of initial values.
inline constexpr std::uint64_t expansion_bytes = 16 << 20;
} // namespace limits

/// `what()` is a compiler's log: "ptx, line 5; error: 'frobnicate' is not an instruction".
struct ParseError : std::runtime_error {
    enum class Cause { invalid, version_too_new };

    ParseError(std::uint32_t at_line, std::string_view problem, Cause why = Cause::invalid);

    std::uint32_t line;
    Cause cause;
};

struct ParseOptions {
    int newest_version = 92; ///< 85 refuses anything after `.version 8.5`.
};

/// Several modules may follow one another, each from its `.version`, and are then linked. What stays undefined is not
/// an error here: see `undefined_names`. Throws ParseError.
Module parse(std::string_view text, const ParseOptions& options = {});

} // namespace latecu::ptx
