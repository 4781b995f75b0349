// Running a kernel's PTX.
#pragma once

#include "emulator/driver/kernel/launches.hpp"

namespace latecu::emulator {

/// Refuses a kernel that cannot be run. Otherwise gives what runs it: that lets go of the lock meanwhile, and makes a
/// fault of whatever goes wrong.
std::function<void()> prepare_execution(const std::shared_ptr<const PreparedLaunch>& prepared);

} // namespace latecu::emulator
