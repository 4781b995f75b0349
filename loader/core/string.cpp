#include "loader/core/string.hpp"

#include "loader/core/os.hpp"

#include <algorithm>

namespace latecu::detail {

String::String(std::initializer_list<std::string_view> parts) noexcept {
    std::size_t size = 0;
    for (const std::string_view part : parts)
        size += part.size();
    text_ = static_cast<char*>(std::malloc(size + 1));
    if (!text_)
        return;
    char* end = text_;
    for (const std::string_view part : parts)
        end = std::copy(part.begin(), part.end(), end);
    *end = '\0';
}

std::string_view file_name(std::string_view path) noexcept {
    path.remove_prefix(path.find_last_of(os::separators) + 1); // npos + 1 is 0
    return path;
}

std::string_view folder_of(std::string_view path) noexcept {
    path.remove_suffix(std::min(file_name(path).size() + 1, path.size()));
    return path;
}

} // namespace latecu::detail
