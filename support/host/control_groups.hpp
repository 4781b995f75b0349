// Linux's control groups, which bound a process's processor time and memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace latecu::detail::host {

/// Empty if there is no such file.
std::string read_system_file(const std::string& path);

struct ControlGroup {
    std::string read(const char* file) const { return read_system_file(folder + '/' + file); }

    std::string folder;
    bool is_version_1 = false;
};

/// The process's groups for a controller ("cpu"), and their ancestors. A container may see only the last of these.
std::vector<ControlGroup> control_groups(std::string_view controller, std::string_view root);

} // namespace latecu::detail::host
