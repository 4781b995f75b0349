// Reads a PTX file's header and splits its text into tokens, without parsing it.
#pragma once

#include "support/image/code_object.hpp"

namespace latecu::detail {

/// Reads the `.version` and `.target` lines of text as editors save it. One that is malformed is left zero, for the
/// compiler to explain. Throws BadImage for what is plainly not PTX.
CodeObject read_ptx(std::string_view image);

/// Gives the tokens of PTX one by one, skipping comments and strings.
class PtxTokenizer {
public:
    explicit PtxTokenizer(std::string_view ptx) noexcept : rest_(ptx) {}

    /// A name, a directive, a number or one other character. Empty at the end.
    std::string_view next();

private:
    std::string_view rest_;
};

} // namespace latecu::detail
