// How much memory Linux would let the process have, by /proc/meminfo and its control groups.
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
std::size_t field(const std::string& lines, std::string_view word, std::size_t otherwise = 0) {
    const std::size_t at = text("\n{}", lines).find(text("\n{} ", word));
    return at != std::string::npos ? number_in(&lines[at + word.size()], otherwise) : otherwise;
}

Memory of_machine(std::string_view root) {
    const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const std::string lines = read_system_file(text("{}/proc/meminfo", root));
    const std::size_t total = field(lines, "MemTotal:", installed / 1024);
    return {total * 1024, field(lines, "MemAvailable:", total) * 1024};
}

std::size_t number_in_file(const ControlGroup& group, const char* file, std::size_t otherwise) {
    return number_in(group.read(file).c_str(), otherwise);
}

std::size_t limit_of(const ControlGroup& group) {
    // Beyond memory.high the kernel does not kill the process, but slows it to a crawl.
    if (!group.is_version_1)
        return std::min(number_in_file(group, "memory.max", SIZE_MAX), number_in_file(group, "memory.high", SIZE_MAX));
    // The second covers the ancestors that a container cannot see.
    return std::min(number_in_file(group, "memory.limit_in_bytes", SIZE_MAX),
                    field(group.read("memory.stat"), "hierarchical_memory_limit", SIZE_MAX));
}

/// What is charged to the group, less the caches that the kernel would drop. Version 1 does not say how much of the
/// kernel's own memory is such a cache.
std::size_t in_use(const ControlGroup& group) {
    const std::string stat = group.read("memory.stat");
    const std::size_t charged =
        number_in_file(group, group.is_version_1 ? "memory.usage_in_bytes" : "memory.current", 0);
    const std::size_t reclaimable =
        group.is_version_1
            ? field(stat, "total_inactive_file") + field(stat, "total_active_file")
            : field(stat, "inactive_file") + field(stat, "active_file") + field(stat, "slab_reclaimable");
    return charged - std::min(charged, reclaimable);
}

} // namespace

Memory memory(std::string_view root) {
    const Memory machine = of_machine(root);
    Memory least = machine;
    for (const ControlGroup& group : control_groups("memory", root)) {
        const std::size_t limit = limit_of(group);
        if (limit >= machine.total)
            continue;
        least.total = std::min(least.total, limit);
        least.available = std::min(least.available, limit - std::min(limit, in_use(group)));
    }
    return least;
}

} // namespace latecu::detail::host
