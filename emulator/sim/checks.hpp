// Which checks kernels run under, with the shuffle seed and the instruction budget.
#pragma once

#include "emulator/driver/core/process.hpp"

#include <latecu/sim/interface.hpp>

namespace latecu::emulator {

struct CheckSettings {
    sim::Checks checks;
    std::uint64_t seed = 0, budget = 0;
};

/// The checks that are on. A test may change them at any time. For a caller that holds the lock.
inline const sim::Checks& active_checks() {
    return singleton<CheckSettings>().checks;
}

} // namespace latecu::emulator
