// The facts of a search, put into words. Nothing here needs the C++ runtime.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

/// As `printable`: text from outside, made safe for one line of a terminal.
String shown(std::string_view raw) noexcept;

/// The outcome as a phrase that follows the path: "is an empty file".
String outcome_phrase(const Attempt& attempt) noexcept;

/// The path and that phrase.
String outcome_sentence(const Attempt& attempt) noexcept;

/// What the user can do about the attempt's file. `product` is what they would reinstall: "the NVIDIA driver".
String remedy(const Attempt& attempt, std::string_view product) noexcept;

/// A sentence, with a space before it, on the first folder that the search could not or would not look in. Or nothing.
String blind_spot(const Attempt* attempts) noexcept;

/// As `version_text`: 13020 is "13.2".
String cuda_version_words(int version) noexcept;

} // namespace latecu::detail
