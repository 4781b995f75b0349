// Paths cross the tests' interfaces as UTF-8, whatever the platform's own encoding.
#pragma once

#include "support/path.hpp"

namespace test {

inline std::filesystem::path to_path(const std::string& text) {
    return latecu::detail::path_from_utf8(text);
}

inline std::string to_text(const std::filesystem::path& path) {
    return latecu::detail::utf8_of(path.generic_u8string());
}

} // namespace test
