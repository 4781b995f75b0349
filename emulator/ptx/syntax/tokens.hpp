// The lexer: splits PTX text into names, numbers, strings and punctuation.
#pragma once

#include "support/text.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace latecu::ptx {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// A piece of the text for a message: in quotes, cut short, and with no control characters.
std::string quote(std::string_view text);

[[noreturn]] void vfail(std::uint32_t line, fmt::string_view format, fmt::format_args arguments);

/// Throws ParseError.
template <class... Arguments>
[[noreturn]] void fail_at(std::uint32_t line, fmt::string_view format, const Arguments&... arguments) {
    vfail(line, format, fmt::make_format_args(arguments...));
}

class Tokens {
public:
    /// A dot starts a word, so "ld.u32" is a name and a dotted word.
    enum class Kind { end, name, dotted, number, string, punctuation };

    explicit Tokens(std::string_view text);

    Kind kind() const { return kind_; }
    std::string_view peek() const { return token_; }
    std::uint32_t line() const { return line_; }
    bool at(char punctuation) const { return token_.size() == 1 && token_[0] == punctuation; }

    std::string_view take();
    std::string_view take(Kind kind);

    bool accept(char punctuation) { return at(punctuation) && (advance(), true); }
    bool accept(std::string_view token) { return token_ == token && (advance(), true); }
    void expect(char punctuation);

    template <class... Arguments>
    [[noreturn]] void fail(fmt::string_view format, const Arguments&... arguments) const {
        fail_at(line_, format, arguments...);
    }
    [[noreturn]] void fail_expecting(std::string_view what) const;

    /// Counts one level of the parser's recursion for as long as it lives.
    class Nested {
    public:
        explicit Nested(Tokens& in);
        Nested(const Nested&) = delete;
        ~Nested() { --in_.depth_; }

    private:
        Tokens& in_;
    };

private:
    void advance();
    void skip_blanks();
    void skip_word();
    char ahead(std::size_t by = 0) const { return next_ + by < text_.size() ? text_[next_ + by] : '\0'; }

    std::string_view text_, token_;
    std::size_t next_ = 0, depth_ = 0;
    std::uint32_t line_ = 1;
    Kind kind_ = Kind::end;
};

} // namespace latecu::ptx
