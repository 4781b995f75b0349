// Tells the program's frames on the host's stack from those of latecu, of CUDA's headers and of the system.
#pragma once

#include "emulator/sim/report/symbolizer.hpp"

#include <span>

namespace latecu::emulator {

struct HostCall {
    std::string image; ///< Its file's name.
    const Symbol* symbol;
};

/// The frames of these calls that the program's author would look for. Both lists are innermost first.
std::vector<Frame> programs_frames(std::span<const HostCall> calls);

} // namespace latecu::emulator
