// The facts of a search, as programs see them.
#pragma once

#include "loader/core/search.hpp"

#include <vector>

namespace latecu::detail {

std::vector<Candidate> candidates_of(const Attempt* attempts);

} // namespace latecu::detail
