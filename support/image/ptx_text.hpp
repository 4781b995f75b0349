// What can be told from PTX without parsing it.
#pragma once

#include "support/image/code.hpp"

namespace latecu::detail {

/// Reads the `.version` and `.target` lines of text as editors save it. One that is malformed is left zero, for the
/// compiler to explain. Throws BadImage for what is plainly not PTX.
Code read_ptx(std::string_view image);

/// The words and punctuation of PTX, less its comments and strings.
class PtxWords {
public:
    explicit PtxWords(std::string_view ptx) noexcept : rest_(ptx) {}

    /// A name, a directive, a number or one other character. Empty at the end.
    std::string_view next();

private:
    std::string_view rest_;
};

} // namespace latecu::detail
