#include "support/host/control_groups.hpp"

#include "support/take.hpp"
#include "support/text.hpp"

#include <fstream>

namespace latecu::detail::host {

std::string read_system_file(const std::string& path) {
    std::string contents;
    std::getline(std::ifstream(path), contents, '\0');
    return contents;
}

std::vector<ControlGroup> control_groups(std::string_view controller, std::string_view root) {
    std::vector<ControlGroup> groups;
    const std::string listed = read_system_file(text("{}/proc/self/cgroup", root));
    for (std::string_view lines = listed; !lines.empty();) {
        std::string_view path = take_until(lines, '\n'); // id:controllers:/path
        take_until(path, ':');
        const std::string_view controllers = take_until(path, ':');
        const bool version_1 = text(",{},", controllers).find(text(",{},", controller)) != std::string::npos;
        if (!version_1 && !controllers.empty())
            continue;
        const std::string top = text("{}/sys/fs/cgroup/{}", root, version_1 ? controller : "");
        for (; path.starts_with('/'); path = path.substr(0, path.rfind('/')))
            groups.push_back({text("{}{}", top, path), version_1});
        groups.push_back({top, version_1});
    }
    return groups;
}

} // namespace latecu::detail::host
