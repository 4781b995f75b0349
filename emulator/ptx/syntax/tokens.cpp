// Scans tokens, skips comments, and formats parse errors.
#include "tokens.hpp"
#include "parse.hpp"

#include <array>

namespace latecu::ptx {
namespace {

constexpr auto word_characters = [] {
    std::array<bool, 256> all{};
    for (char c = 0; c <= 'z'; ++c)
        all[static_cast<unsigned char>(c)] = c >= 'a' || is_digit(c) || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
    return all;
}();

constexpr bool is_word_character(char c) {
    return word_characters[static_cast<unsigned char>(c)];
}

// Whether a sign that follows belongs to the number, as in 1.5e-3.
bool awaits_exponent(std::string_view number) {
    return (number.ends_with('e') || number.ends_with('E')) && number.size() > 1 &&
           number.find_first_not_of("0123456789.") == number.size() - 1;
}

constexpr bool is_two_character_operator(char first, char second) {
    if (second == '=')
        return first == '<' || first == '>' || first == '=' || first == '!';
    return first == second && (first == '<' || first == '>' || first == '&' || first == '|');
}

} // namespace

ParseError::ParseError(std::uint32_t at_line, std::string_view problem, Cause why)
    : std::runtime_error(detail::text("ptx, line {}; error: {}", at_line, problem)), line(at_line), cause(why) {}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 200;
    return detail::text("'{}{}'", detail::printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

void vfail(std::uint32_t line, fmt::string_view format, fmt::format_args arguments) {
    throw ParseError(line, detail::vformat(format, arguments));
}

Tokens::Tokens(std::string_view text) : text_(text) {
    if (text.size() > limits::text_bytes)
        fail("the text is longer than the limit of {} bytes", limits::text_bytes);
    advance();
}

std::string_view Tokens::take() {
    if (kind_ == Kind::end)
        fail("the text ends too soon");
    const std::string_view token = token_;
    advance();
    return token;
}

std::string_view Tokens::take(Kind kind) {
    if (kind_ != kind)
        fail_expecting(kind == Kind::string ? "a string" : kind == Kind::number ? "a number" : "a name");
    return take();
}

void Tokens::expect(char punctuation) {
    if (!accept(punctuation))
        fail_expecting(quote({&punctuation, 1}));
}

void Tokens::fail_expecting(std::string_view what) const {
    if (kind_ == Kind::end)
        fail("the text ends too soon: {} was expected", what);
    fail("syntax error near {}: {} was expected", quote(token_), what);
}

Tokens::Nested::Nested(Tokens& in) : in_(in) {
    if (in.depth_ == limits::nesting)
        in.fail("nesting is deeper than the limit of {}", limits::nesting);
    ++in.depth_;
}

void Tokens::skip_blanks() {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    for (;;) {
        const char c = ahead();
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            line_ += c == '\n';
            ++next_;
        } else if (c == '/' && ahead(1) == '*') {
            const std::size_t end = text_.find("*/", next_ + 2);
            if (end == text_.npos)
                fail("a comment is never closed");
            line_ += static_cast<std::uint32_t>(std::count(&text_[next_], &text_[end], '\n'));
            next_ = end + 2;
        } else if (c == '/' && ahead(1) == '/') {
            next_ = std::min(text_.find('\n', next_), text_.size());
        } else if (c == '#') {
            // Only the line markers that a preprocessor leaves. Messages count the lines of the text itself.
            const std::string_view rest = text_.substr(next_ + 1, text_.find('\n', next_) - next_ - 1);
            const std::string_view words = rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
            if (words.empty() || !(is_digit(words[0]) || words.starts_with("line")))
                fail("{} needs a C preprocessor, which is not run on PTX", quote(text_.substr(next_, rest.size() + 1)));
            next_ += rest.size() + 1;
        } else if (c == byte_order_mark[0] && text_.substr(next_).starts_with(byte_order_mark)) {
            next_ += byte_order_mark.size(); // Not at the start alone: each linked file may have one.
        } else {
            return;
        }
    }
}

void Tokens::skip_word() {
    std::size_t end = next_;
    while (end < text_.size() && is_word_character(text_[end]))
        ++end;
    next_ = end;
}

void Tokens::advance() {
    // Most tokens follow the one before at once, or after one space.
    next_ += ahead() == ' ';
    if (const char c = ahead(); static_cast<signed char>(c) <= '#' || c == '/')
        skip_blanks();
    const std::size_t start = next_;
    const char first = ahead();
    if (start == text_.size()) {
        kind_ = Kind::end;
    } else if (is_digit(first) || (first == '.' && is_word_character(ahead(1)))) {
        kind_ = first == '.' ? Kind::dotted : Kind::number;
        ++next_;
        skip_word();
        while (kind_ == Kind::dotted ? ahead() == ':' && ahead(1) == ':' : ahead() == '.') {
            next_ += kind_ == Kind::dotted ? 2 : 1;
            skip_word();
        }
        if ((ahead() == '-' || ahead() == '+') && awaits_exponent(text_.substr(start, next_ - start))) {
            ++next_;
            skip_word();
        }
    } else if (is_word_character(first) || (first == '%' && is_word_character(ahead(1)))) {
        kind_ = Kind::name;
        ++next_;
        skip_word();
    } else if (first == '"') {
        kind_ = Kind::string;
        next_ = text_.find_first_of("\"\n", start + 1);
        if (next_ == text_.npos || text_[next_++] != '"')
            fail("a string is never closed");
    } else {
        kind_ = Kind::punctuation;
        next_ += is_two_character_operator(first, ahead(1)) ? 2 : 1;
    }
    token_ = text_.substr(start, next_ - start);
}

} // namespace latecu::ptx
