#include "support/environment/variable.hpp"

#include "support/environment/process.hpp"

#include <algorithm>
#include <cstring>

namespace latecu::detail {

namespace {

// Not <cctype>, whose answers depend on the program's locale.
bool is_space(char letter) noexcept {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

char lower_case(char letter) noexcept {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

} // namespace

EnvironmentVariable::EnvironmentVariable(const char* name) noexcept : text_(copy_environment_value(name)) {
    if (!text_)
        return;
    const std::string_view value = trimmed(text_);
    std::memmove(text_, value.data(), value.size());
    text_[value.size()] = '\0';
}

std::string_view trimmed(std::string_view text) noexcept {
    while (!text.empty() && is_space(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_space(text.back()))
        text.remove_suffix(1);
    return text;
}

bool is_word(std::string_view text, std::string_view word) noexcept {
    text = trimmed(text);
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return lower_case(a) == lower_case(b); });
}

std::optional<bool> parse_switch(std::string_view text) noexcept {
    for (const char* yes : {"1", "true", "yes", "on"})
        if (is_word(text, yes))
            return true;
    for (const char* no : {"0", "false", "no", "off"})
        if (is_word(text, no))
            return false;
    return std::nullopt;
}

} // namespace latecu::detail
