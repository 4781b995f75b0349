// Paths cross the tests' interfaces as UTF-8, whatever the platform's own encoding.
#pragma once

#include <filesystem>
#include <string>

namespace test {

inline std::filesystem::path to_path(const std::string& text) {
    return std::u8string(text.begin(), text.end());
}

inline std::string to_text(const std::filesystem::path& path) {
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

} // namespace test
