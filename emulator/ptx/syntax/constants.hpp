// Parses literals and constant expressions.
#pragma once

#include "keywords.hpp"
#include "tokens.hpp"

namespace latecu::ptx {

struct Constant {
    bool is_integer() const { return !is_float(type); }
    /// Its bits as an `f32` or an `f64`. It must not be an integer.
    std::uint64_t bits_as(Type real) const;

    Type type = Type::s64; ///< `s64`, `u64`, `f64`, or `f32` for a literal like 0f3F800000.
    std::uint64_t bits = 0;
};

Constant read_constant(Tokens& in);

/// An expression that must give an integer.
std::uint64_t read_integer(Tokens& in);

/// One integer literal, no greater than `most`.
std::uint64_t read_number(Tokens& in, std::uint64_t most = UINT32_MAX);

/// The value of a run of decimal digits, if that is all there is and it fits.
std::optional<std::uint32_t> to_decimal(std::string_view digits);

} // namespace latecu::ptx
