// The words and literals of PTX.
#pragma once

#include "emulator/driver/core/core.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <locale>
#include <optional>
#include <sstream>
#include <string_view>

namespace latecu::sim {

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

inline bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}

inline std::optional<std::uint64_t> to_integer(std::string_view text, int base) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

inline std::optional<std::uint64_t> to_integer(std::string_view text) {
    if (text.ends_with('U'))
        text.remove_suffix(1);
    if (text.starts_with("0x") || text.starts_with("0X"))
        return to_integer(text.substr(2), 16);
    return to_integer(text, text.starts_with('0') ? 8 : 10);
}

inline std::optional<double> to_real(std::string_view text) {
    if (text.size() > 2 && text[0] == '0' && std::string_view("fFdD").find(text[1]) != text.npos) {
        const auto bits = to_integer(text.substr(2), 16);
        if (!bits)
            return std::nullopt;
        return text[1] == 'f' || text[1] == 'F' ? std::bit_cast<float>(static_cast<std::uint32_t>(*bits))
                                                : std::bit_cast<double>(*bits);
    }
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    double value = 0;
    return stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
}

/// Splits text into words, numbers, strings and single marks. A dot starts a word, so "ld.u32" is two.
class Tokens {
public:
    explicit Tokens(std::string_view text) : rest_(text) { advance(); }

    bool done() const { return token_.empty(); }
    std::string_view peek() const { return token_; }
    int line() const { return line_; }

    [[noreturn]] void fail(const std::string& what, sys::Result code = sys::error_invalid_ptx) const {
        refuse(code, "ptx, line " + std::to_string(line_) + "; error: " + what);
    }

    std::string_view take() {
        if (done())
            fail("the text ends too soon");
        const std::string_view token = token_;
        advance();
        return token;
    }

    bool accept(std::string_view token) { return token_ == token && !take().empty(); }

    void expect(std::string_view token) {
        if (!accept(token))
            fail("'" + std::string(token) + "' was expected before '" + std::string(token_) + "'");
    }

    std::size_t take_number() {
        const auto number = to_integer(token_);
        if (!number)
            fail("a number was expected, not '" + std::string(token_) + "'");
        take();
        return static_cast<std::size_t>(*number);
    }

    void skip_past(std::string_view token) {
        while (take() != token) {
        }
    }

    /// Skips what remains of a line, for the directives that end with theirs.
    void skip_line(int line) {
        while (!done() && line_ == line)
            take();
    }

private:
    void drop(std::size_t count) {
        const std::string_view dropped = rest_.substr(0, count);
        line_ += static_cast<int>(std::count(dropped.begin(), dropped.end(), '\n'));
        rest_.remove_prefix(dropped.size());
    }

    std::size_t past(std::string_view closing, std::size_t from) const {
        const std::size_t found = rest_.find(closing, from);
        return found == rest_.npos ? rest_.size() : found + closing.size();
    }

    void advance() {
        for (;;) {
            drop(rest_.find_first_not_of(" \t\r\n\f\v"));
            if (rest_.starts_with("//"))
                drop(past("\n", 2));
            else if (rest_.starts_with("/*"))
                drop(past("*/", 2));
            else
                break;
        }
        std::size_t size = 1;
        if (rest_.starts_with('"')) {
            size = past("\"", 1);
        } else if (!rest_.empty() && (rest_[0] == '.' || is_word_character(rest_[0]))) {
            while (size < rest_.size() &&
                   (is_word_character(rest_[size]) || (is_digit(rest_[0]) && rest_[size] == '.')))
                ++size;
        }
        token_ = rest_.substr(0, size);
        rest_.remove_prefix(token_.size());
    }

    std::string_view rest_, token_;
    int line_ = 1;
};

} // namespace latecu::sim
