// Pageable copies where they are not alone: among many threads, in both directions, and short of processors.
#pragma once

#include "row.hpp"

namespace bench {

Rows crowd_rows();

} // namespace bench
