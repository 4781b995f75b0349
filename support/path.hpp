// Paths cross latecu's interface as UTF-8, which on Windows is not what a std::filesystem::path takes a char for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace latecu::detail {

inline std::filesystem::path path_from_utf8(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

inline std::string utf8_of(const std::filesystem::path& path) {
    const std::u8string letters = path.u8string();
    return {letters.begin(), letters.end()};
}

} // namespace latecu::detail
