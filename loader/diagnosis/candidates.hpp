// Converts a search's attempts into the public list of candidates.
#pragma once

#include "loader/core/search.hpp"

#include <vector>

namespace latecu::detail {

std::vector<Candidate> candidates_of(const Attempt* attempts);

} // namespace latecu::detail
