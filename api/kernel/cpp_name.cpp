// Brings C++ names to one spelling, so that a user's can be compared with a demangled one.
#include "api/kernel/cpp_name.hpp"

#include "support/take.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <span>

namespace latecu::detail {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_in_word(char letter) {
    return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           letter == '$' || static_cast<unsigned char>(letter) > 127;
}

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), token) != words.end();
}

/// Words, "::" and single characters, less those that make no difference.
Tokens tokens_of(std::string_view written) {
    Tokens tokens;
    while (!written.empty()) {
        if (take_prefix(written, "(anonymous namespace)::"))
            continue;
        const auto word =
            static_cast<std::size_t>(std::find_if_not(written.begin(), written.end(), is_in_word) - written.begin());
        const std::string_view token = written.substr(0, word != 0 ? word : written.starts_with("::") ? 2 : 1);
        written.remove_prefix(token.size());
        // nvcc puts what has internal linkage into a namespace of its own making.
        if (token.starts_with("_INTERNAL_") && take_prefix(written, "::"))
            continue;
        const bool starts_name = tokens.empty() || is_one_of(tokens.back(), {"<", ",", "(", "void", "const"});
        const bool is_blank = static_cast<unsigned char>(token[0]) <= ' ';
        if (!is_blank && !(token == "::" && starts_name) && !is_one_of(token, {"struct", "__restrict__", "__restrict"}))
            tokens.push_back(token);
    }
    return tokens;
}

struct Arithmetic {
    std::string_view name, other_name;
    Scalar scalar;
};

/// `long` and `long long` are taken for one, since std::int64_t may be either.
constexpr Arithmetic arithmetic_types[] = {
    {"int8_t", "char", Scalar::i8},        {"uint8_t", "bool", Scalar::u8},     {"int16_t", "", Scalar::i16},
    {"uint16_t", "", Scalar::u16},         {"int32_t", "", Scalar::i32},        {"uint32_t", "", Scalar::u32},
    {"int64_t", "ptrdiff_t", Scalar::i64}, {"uint64_t", "size_t", Scalar::u64}, {"float", "", Scalar::f32},
    {"double", "", Scalar::f64},
};

Scalar scalar_named(std::string_view name) {
    for (const Arithmetic& type : arithmetic_types)
        if (!name.empty() && (name == type.name || name == type.other_name))
            return type.scalar;
    return Scalar::other;
}

/// Writes the tokens of one name or one parameter in their common spelling.
class NameNormalizer {
public:
    explicit NameNormalizer(std::span<const std::string_view> tokens) : rest_(tokens) {}

    std::string normalize() && {
        while (!rest_.empty())
            if (!take_integer_type() && !take_cast())
                add(take());
        return std::move(spelling_);
    }

private:
    std::string_view peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : ""; }

    std::string_view take() {
        const std::string_view token = rest_.front();
        rest_ = rest_.subspan(1);
        return token;
    }

    /// Every integer type gets the name that <cstdint> has for it.
    bool take_integer_type() {
        if (peek() == "std" && peek(1) == "::" && scalar_named(peek(2)) != Scalar::other)
            rest_ = rest_.subspan(2);
        if (is_one_of(peek(), {"size_t", "ptrdiff_t"})) {
            add(take() == "size_t" ? "uint64_t" : "int64_t");
            return true;
        }
        Tokens words;
        while (is_one_of(peek(), {"signed", "unsigned", "char", "short", "int", "long"}))
            words.push_back(take());
        const auto has = [&](std::string_view word) { return std::count(words.begin(), words.end(), word) != 0; };
        if (words.size() == 1 && has("char"))
            add("char");
        else if (!words.empty())
            add(text("{}int{}_t", has("unsigned") ? "u" : "",
                     has("char")    ? 8
                     : has("short") ? 16
                     : has("long")  ? 64
                                    : 32));
        return !words.empty();
    }

    /// A template's argument comes from the demangler as "(short)3" or "(img::Mode)1".
    bool take_cast() {
        if (peek() != "(" || !(spelling_.ends_with('<') || spelling_.ends_with(',')))
            return false;
        const auto close = std::find(rest_.begin(), rest_.end(), ")");
        rest_ = rest_.subspan(std::min(static_cast<std::size_t>(close - rest_.begin()) + 1, rest_.size()));
        return true;
    }

    void add(std::string_view token) {
        if (token == "const" && !spelling_.ends_with('*')) {
            spelling_.insert(type_starts_.back(), "const ");
            return;
        }
        if (is_digit(token[0]))
            token = token.substr(0, token.find_last_not_of("uUlL") + 1);
        if (!spelling_.empty() && is_in_word(spelling_.back()) && is_in_word(token[0]))
            spelling_ += ' ';
        spelling_ += token;

        if (is_one_of(token, {">", ")", ","}) && type_starts_.size() > 1)
            type_starts_.pop_back();
        if (is_one_of(token, {"<", "(", ","}))
            type_starts_.push_back(spelling_.size());
    }

    std::span<const std::string_view> rest_;
    std::string spelling_;
    /// Where each type that is being written began, which is where its `const` goes.
    std::vector<std::size_t> type_starts_{0};
};

int nesting_of(std::string_view token) {
    return is_one_of(token, {"<", "(", "[", "{"}) ? 1 : is_one_of(token, {">", ")", "]", "}"}) ? -1 : 0;
}

} // namespace

std::string mangle_variable(std::string_view name) {
    const Tokens tokens = tokens_of(name);
    std::string nested;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        if (index % 2 == 0 ? !is_in_word(tokens[index][0]) : tokens[index] != "::")
            return std::string(name);
        if (index % 2 == 0)
            nested += text("{}{}", tokens[index].size(), tokens[index]);
    }
    return tokens.size() >= 3 ? text("_ZN{}E", nested) : std::string(name);
}

CppName::CppName(std::string_view written) {
    const Tokens all = tokens_of(written);
    std::span<const std::string_view> tokens = all;
    if (tokens.size() > 1 && tokens[0] == "void")
        tokens = tokens.subspan(1);

    // The list is read from its end, since a name may have brackets of its own.
    if (!tokens.empty() && tokens.back() == ")") {
        parameters.emplace();
        std::size_t end = tokens.size() - 1;
        int depth = 0;
        for (std::size_t at = end; at-- > 0 && depth <= 0;) {
            depth += nesting_of(tokens[at]);
            if (depth <= 0 && (depth != 0 || tokens[at] != ","))
                continue;
            if (std::string type = NameNormalizer(tokens.subspan(at + 1, end - at - 1)).normalize();
                !type.empty() && type != "void")
                parameters->push_back(std::move(type));
            end = at;
        }
        std::reverse(parameters->begin(), parameters->end());
        tokens = tokens.first(end);
    }
    name = NameNormalizer(tokens).normalize();
}

std::string_view CppName::base() const {
    const std::string_view qualified = std::string_view(name).substr(0, name.find('<'));
    return qualified.substr(qualified.rfind(':') + 1);
}

ParameterType type_named(std::string_view parameter) {
    take_prefix(parameter, "const ");
    if (!parameter.ends_with('*'))
        return {0, scalar_named(parameter), scalar_named(parameter)};
    parameter.remove_suffix(1);
    return {0, Scalar::pointer, parameter.ends_with('*') ? Scalar::pointer : scalar_named(parameter)};
}

} // namespace latecu::detail
