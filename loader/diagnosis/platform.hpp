// Looks at the system for the cause of a failed `cuInit`, and gives advice that suits it. platform_linux.cpp and
// platform_other.cpp supply it.
#pragma once

#include <optional>
#include <string>

namespace latecu::detail {

/// A device node that the driver needs and this process may not open.
struct DeniedNode {
    std::string path;
    std::string group;   ///< The group that owns it.
    bool group_may_open; ///< Whether joining that group would help.
};

std::optional<DeniedNode> denied_device_node();

/// How to get a driver on this platform.
std::string install_advice();

/// The likely cure when the driver sees no GPU.
std::string no_device_advice();

/// The likely cure for the driver's "unknown error".
std::string unknown_error_advice();

/// False only if this process is known not to be a forked copy of its parent.
bool may_be_forked_copy();

bool under_address_sanitizer();

} // namespace latecu::detail
