// Loading libnvrtc-builtins, without which NVRTC cannot compile.
#pragma once

#include "loader/search/description.hpp"

namespace latecu::detail {

/// NVRTC opens that library by bare name when it first compiles, which fails in a folder off the library path. Loading
/// it now makes the name known. False, with the attempt saying why, if there is none of NVRTC's own version.
bool load_nvrtc_builtins(Attempt& attempt, Version version) noexcept;

} // namespace latecu::detail
