// A mistake of the program's, as every check reports it.
#pragma once

#include "emulator/driver/core/host_stack.hpp"
#include "emulator/findings/frame.hpp"
#include "emulator/findings/kind.hpp"

#include <latecu/sys/types.hpp>

#include <vector>

namespace latecu::emulator {

using findings::Frame;

struct Finding {
    using Kind = findings::Kind;

    /// An access, a call or an allocation that has a part in the mistake.
    struct Side {
        std::string label;                ///< A noun phrase: "the earlier write", "the allocation".
        std::string kernel;               ///< Demangled. Empty for what the host did, such as a copy.
        std::vector<Frame> kernel_frames; ///< Innermost first.
        HostStack host = nullptr;         ///< Where it was launched, queued, allocated or freed.
        /// Set it for a side that only helps to explain, as an allocation does. The others are the mistake's place, by
        /// which repeats are recognised.
        bool is_context = false;
    };

    Kind kind = Kind::faults;
    std::string message;     ///< One line that makes sense alone, since it is also the explanation of an error.
    std::vector<Side> sides; ///< The first is where to look first.
    std::uint64_t count = 1;
    sys::Result code = sys::error_launch_failed; ///< What later calls return, if it sets a fault.
};

} // namespace latecu::emulator
