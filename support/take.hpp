// Parsing helpers that consume the front of a string_view. string_view::substr can throw, which would bring in the C++
// runtime; these cannot.
#pragma once

#include <string_view>

namespace latecu::detail {

/// Removes from `text` and returns what comes before the first separator, which is dropped too.
constexpr std::string_view take_until(std::string_view& text, char separator) noexcept {
    const std::size_t at = text.find(separator);
    const std::string_view head(text.data(), at == std::string_view::npos ? text.size() : at);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + 1);
    return head;
}

/// Removes `prefix` from `text` if it starts so, and says whether it did.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
    if (text.size() < prefix.size() || std::string_view(text.data(), prefix.size()) != prefix)
        return false;
    text.remove_prefix(prefix.size());
    return true;
}

} // namespace latecu::detail
