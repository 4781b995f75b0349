// One function on a kernel's call stack or the host's.
#pragma once

#include <cstdint>
#include <string>

namespace latecu::findings {

/// What is not known is empty, or 0.
struct Frame {
    std::string function; ///< Demangled.
    std::string file;
    std::uint32_t line = 0;
    std::string position; ///< For code with no line information: "line 345 of the PTX", "libapp.so+0x1a2b".
};

} // namespace latecu::findings
