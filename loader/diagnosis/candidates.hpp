// The facts of a search, put into words.
#pragma once

#include "loader/core/search.hpp"

#include <string>
#include <vector>

namespace latecu::detail {

/// The outcome as a phrase that follows the path: "is an empty file".
std::string outcome_phrase(const Attempt& attempt);

/// The path and that phrase.
std::string outcome_sentence(const Attempt& attempt);

/// What the user can do about the attempt's file. `product` is what they would reinstall: "the NVIDIA driver".
std::string remedy(const Attempt& attempt, std::string_view product);

/// A sentence, with a space before it, on the first folder that the search could not or would not look in. Or nothing.
std::string blind_spot(const Attempt* attempts);

std::vector<Candidate> candidates_of(const Attempt* attempts);

} // namespace latecu::detail
