// Owned text for code that may not use the C++ runtime.
#pragma once

#include "support/take.hpp"

#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace latecu::detail {

/// A NUL-terminated string on the C heap. If memory runs out it is empty.
class String {
public:
    constexpr String() = default;
    /// The parts, joined.
    String(std::initializer_list<std::string_view> parts) noexcept;
    String(String&& other) noexcept : text_(std::exchange(other.text_, nullptr)) {}
    String& operator=(String&& other) noexcept {
        std::swap(text_, other.text_);
        return *this;
    }
    ~String() { std::free(text_); }

    /// Takes over a string from malloc, or null.
    static String adopt(char* text) noexcept {
        String owner;
        owner.text_ = text;
        return owner;
    }

    /// Gives up the string, for the caller to free.
    char* release() noexcept { return std::exchange(text_, nullptr); }

    const char* c_str() const noexcept { return text_ ? text_ : ""; }
    std::string_view view() const noexcept { return c_str(); }
    bool empty() const noexcept { return *c_str() == '\0'; }

private:
    char* text_ = nullptr;
};

/// The part of a path after its last separator, and the part before.
std::string_view file_name(std::string_view path) noexcept;
std::string_view folder_of(std::string_view path) noexcept;

String path_in(std::string_view folder, std::string_view name) noexcept;

inline bool contains_text(std::string_view text, std::string_view part) noexcept {
    return text.find(part) != std::string_view::npos;
}

/// Whether `item` is one of those that `separator` divides `list` into.
bool list_contains(std::string_view list, char separator, std::string_view item) noexcept;

/// The number, of up to four digits, that `text` starts with; 0 if there is none.
int leading_number(std::string_view text) noexcept;

/// For `os::next_name`: makes `next` the entry if that has the prefix, and is the closest after `last` so far.
void keep_if_next(std::string_view entry, std::string_view prefix, std::string_view last, String& next) noexcept;

} // namespace latecu::detail
