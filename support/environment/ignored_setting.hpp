// How the simulator tells the probe which of its variables it did not understand. The two may be built by different
// compilers, so this is plain data.
#pragma once

#include <cstddef>

namespace latecu::detail {

struct IgnoredSetting {
    const char* name;
    const char* value; ///< Of a list, the one item that was ignored.
    const char* reason;
};

/// The type of the simulator's export latecu_sim_ignored_setting. False past the last. The texts last until exit.
using GetIgnoredSetting = bool(std::size_t index, IgnoredSetting* setting);

} // namespace latecu::detail
