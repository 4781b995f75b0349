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

String path_in(std::string_view folder, std::string_view name) noexcept {
    while (!folder.empty() && std::string_view(os::separators).find(folder.back()) != std::string_view::npos)
        folder.remove_suffix(1);
    return {folder, {os::separators, 1}, name};
}

bool list_contains(std::string_view list, char separator, std::string_view item) noexcept {
    while (!list.empty())
        if (take_until(list, separator) == item)
            return true;
    return false;
}

int leading_number(std::string_view text) noexcept {
    int number = 0;
    for (; !text.empty() && text.front() >= '0' && text.front() <= '9' && number < 1000; text.remove_prefix(1))
        number = number * 10 + (text.front() - '0');
    return number;
}

void keep_if_next(std::string_view entry, std::string_view prefix, std::string_view last, String& next) noexcept {
    if (std::string_view rest = entry; entry != "." && entry != ".." && take_prefix(rest, prefix) && entry > last &&
                                       (next.empty() || entry < next.view()))
        next = {entry};
}

} // namespace latecu::detail
