// A finding with its call stacks resolved, so that it can be printed or leave its process.
#pragma once

#include "emulator/findings/frame.hpp"
#include "emulator/findings/kind.hpp"

#include <vector>

namespace latecu::findings {

/// An access, a call or an allocation that has a part in a mistake.
struct Side {
    std::string label, kernel;
    std::vector<Frame> kernel_frames, host_frames; ///< Innermost first.
    bool is_context = false;                       ///< Whether it only helps to explain, as an allocation does.
};

/// Its texts are UTF-8, with no control characters.
struct Entry {
    Kind kind = Kind::faults;
    std::string program; ///< The name of the process, if the system tells it.
    std::string message;
    std::vector<Side> sides;
    std::uint64_t count = 1;
    bool is_suppressed = false;
};

/// Stands for the place of a mistake. It is the same in every process, and for either order of the sides.
using Fingerprint = std::uint64_t;
Fingerprint fingerprint_of(const Entry& entry);

/// "blur(float*) at filters.cu:12".
std::string text_of(const Frame& frame);
/// The message, and then each side's call stacks on indented lines. It does not end in a line feed.
std::string text_of(const Entry& entry);

} // namespace latecu::findings
