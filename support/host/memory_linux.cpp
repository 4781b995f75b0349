#include "support/host/control_groups.hpp"
#include "support/host/host.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace latecu::detail::host {
namespace {

/// The number that a text starts with; `otherwise` for "max", and for a file that is not there.
std::size_t number_in(const char* text, std::size_t otherwise) {
    char* end = nullptr;
    const std::size_t number = std::strtoull(text, &end, 10);
    return end != text ? number : otherwise;
}

/// The number after the word that starts one of these lines.
std::size_t figure(const std::string& lines, std::string_view word, std::size_t otherwise = 0) {
    const std::size_t at = text("\n{}", lines).find(text("\n{} ", word));
    return at != std::string::npos ? number_in(&lines[at + word.size()], otherwise) : otherwise;
}

Memory of_machine(std::string_view root) {
    const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const std::string lines = read_system_file(text("{}/proc/meminfo", root));
    const std::size_t total = figure(lines, "MemTotal:", installed / 1024);
    return {total * 1024, figure(lines, "MemAvailable:", total) * 1024};
}

std::size_t in_use(const ControlGroup& group) {
    const bool old = group.is_version_1;
    const std::size_t charged = number_in(group.read(old ? "memory.usage_in_bytes" : "memory.current").c_str(), 0);
    const std::string lines = group.read("memory.stat");
    const std::size_t cached = figure(lines, old ? "total_inactive_file" : "inactive_file") +
                               figure(lines, old ? "total_active_file" : "active_file");
    return charged - std::min(charged, cached);
}

} // namespace

Memory memory(std::string_view root) {
    const Memory machine = of_machine(root);
    Memory least = machine;
    for (const ControlGroup& group : control_groups("memory", root)) {
        const std::size_t limit =
            number_in(group.read(group.is_version_1 ? "memory.limit_in_bytes" : "memory.max").c_str(), SIZE_MAX);
        if (limit >= machine.total)
            continue;
        least.total = std::min(least.total, limit);
        least.available = std::min(least.available, limit - std::min(limit, in_use(group)));
    }
    return least;
}

} // namespace latecu::detail::host
