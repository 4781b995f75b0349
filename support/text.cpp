#define FMT_HEADER_ONLY 1
#include "support/text.hpp"

#include <fmt/format.h>

#include <array>

namespace latecu::detail {

std::string vformat(fmt::string_view pattern, fmt::format_args arguments) {
    return fmt::vformat(pattern, arguments);
}

std::string version_text(int cuda_version) {
    return text("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
}

std::string size_text(std::size_t bytes) {
    if (bytes < 1024)
        return text("{} bytes", bytes);
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 * 1024; bytes /= 1024)
        ++unit;
    const std::size_t tenths = (bytes * 10 + 512) / 1024;
    return text("{}.{} {}", tenths / 10, tenths % 10, units[unit]);
}

} // namespace latecu::detail
