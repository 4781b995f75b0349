// Reads PTX text.
#pragma once

#include "tree.hpp"

#include <stdexcept>

namespace latecu::ptx {

/// Text that goes past one of these is refused.
namespace limits {
inline constexpr std::size_t text_bytes = std::size_t{1} << 30;
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 40;
inline constexpr std::size_t nesting = 256; ///< Of scopes, of braces in an initial value, and of expressions.
inline constexpr std::size_t numbered_variables = 4096; ///< The n of `name<n>` in memory. Registers have no limit.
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
