// The one way to read a LATECU_ environment variable. Nothing here needs the C++ runtime.
//
// Spaces and line ends around a value are dropped, words match in any case, and a blank value counts as unset. A
// privileged (setuid) process sees no variables. A word that is not understood must change nothing; settings.hpp
// says how the probe's report comes to name it.
#pragma once

#include "support/take.hpp"

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace latecu::detail {

/// A variable's value as it was when this was made.
class EnvironmentVariable {
public:
    explicit EnvironmentVariable(const char* name) noexcept;
    ~EnvironmentVariable() { std::free(text_); }
    EnvironmentVariable(const EnvironmentVariable&) = delete;
    EnvironmentVariable& operator=(const EnvironmentVariable&) = delete;

    /// Trimmed, and UTF-8 on Windows. Empty if the variable is unset.
    const char* c_str() const noexcept { return text_ ? text_ : ""; }
    std::string_view text() const noexcept { return c_str(); }
    bool is_set() const noexcept { return *c_str() != '\0'; }

private:
    char* text_;
};

/// `text` without the spaces, tabs and line ends around it.
std::string_view trimmed(std::string_view text) noexcept;

/// Whether `text`, trimmed, is `word` in any case.
bool is_word(std::string_view text, std::string_view word) noexcept;

/// True for 1, true, yes or on, false for 0, false, no or off, and nothing for anything else.
std::optional<bool> parse_switch(std::string_view text) noexcept;

/// Nothing unless all of `text`, trimmed, is a decimal number that fits.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) noexcept {
    text = trimmed(text);
    Integer number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Calls `visit` with each item, trimmed, of a list that commas divide. Blank items are skipped.
template <class Visit>
void for_each_item(std::string_view list, Visit visit) {
    while (!list.empty())
        if (const std::string_view item = trimmed(take_until(list, ',')); !item.empty())
            visit(item);
}

} // namespace latecu::detail
