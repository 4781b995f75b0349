// Evaluates constant expressions, with C's precedence and PTX's types.
#include "constants.hpp"

#include <bit>
#include <charconv>
#include <utility>

namespace latecu::ptx {
namespace {

template <class Number, class... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Constant real(double value) {
    return {Type::f64, std::bit_cast<std::uint64_t>(value)};
}

Constant truth(bool value) {
    return {Type::s64, value};
}

double real_of(const Constant& constant) {
    return std::bit_cast<double>(constant.bits_as(Type::f64));
}

std::optional<Constant> to_literal(std::string_view text) {
    const char radix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
    if (radix == 'f' || radix == 'd') {
        const auto bits = to_number<std::uint64_t>(text.substr(2), 16);
        if (!bits || text.size() != (radix == 'f' ? 10 : 18))
            return std::nullopt;
        return Constant{radix == 'f' ? Type::f32 : Type::f64, *bits};
    }
    if (radix != 'x' && text.find_first_of(".eE") != text.npos) {
        const auto value = to_number<double>(text);
        return value ? std::optional(real(*value)) : std::nullopt;
    }
    const bool has_suffix = text.ends_with('U');
    text.remove_suffix(has_suffix);
    const auto value = radix == 'x' || radix == 'b' ? to_number<std::uint64_t>(text.substr(2), radix == 'x' ? 16 : 2)
                                                    : to_number<std::uint64_t>(text, text[0] == '0' ? 8 : 10);
    if (!value)
        return std::nullopt;
    return Constant{has_suffix || *value > INT64_MAX ? Type::u64 : Type::s64, *value};
}

Constant read_literal(Tokens& in) {
    // The tokens cannot tell ".5" from ".2d".
    if (in.kind() != Tokens::Kind::number && !(in.kind() == Tokens::Kind::dotted && is_digit(in.peek()[1])))
        in.fail_expecting("a number");
    const auto literal = to_literal(in.peek());
    if (!literal)
        in.fail("{} is not a number, or is too large", quote(in.peek()));
    in.take();
    return *literal;
}

Constant integer(const Tokens& in, Constant value) {
    if (!value.is_integer())
        in.fail("an integer was expected, not a floating-point number");
    return value;
}

// As in C. 0 for what is not a binary operator.
int precedence(const Tokens& in) {
    constexpr std::pair<std::string_view, int> operators[] = {
        {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
        {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    if (in.kind() == Tokens::Kind::punctuation && !in.at(';') && !in.at(','))
        for (const auto& entry : operators)
            if (entry.first == in.peek())
                return entry.second;
    return 0;
}

template <class Number>
std::optional<Constant> compare(std::string_view op, Number a, Number b) {
    if (op == "==" || op == "!=")
        return truth((a == b) == (op == "=="));
    if (op == "<" || op == "<=")
        return truth(op == "<" ? a < b : a <= b);
    if (op == ">" || op == ">=")
        return truth(op == ">" ? a > b : a >= b);
    return std::nullopt;
}

Constant apply_to_reals(const Tokens& in, std::string_view op, double a, double b) {
    if (const auto result = compare(op, a, b))
        return *result;
    if (op == "+" || op == "-")
        return real(op == "+" ? a + b : a - b);
    if (op != "*" && op != "/")
        in.fail("{} needs integers", quote(op));
    return real(op == "*" ? a * b : a / b);
}

Constant apply(const Tokens& in, std::string_view op, Constant left, Constant right) {
    if (left.is_integer() != right.is_integer())
        in.fail("{} joins an integer and a floating-point number", quote(op));
    if ((op == "/" || op == "%") && (right.is_integer() ? right.bits == 0 : real_of(right) == 0))
        in.fail("a constant is divided by zero");
    if (!left.is_integer())
        return apply_to_reals(in, op, real_of(left), real_of(right));

    const Type type = left.type == Type::u64 ? left.type : right.type;
    const std::uint64_t a = left.bits, b = right.bits;
    const auto signed_a = static_cast<std::int64_t>(a), signed_b = static_cast<std::int64_t>(b);
    if (const auto result = type == Type::u64 ? compare(op, a, b) : compare(op, signed_a, signed_b))
        return *result;
    if (op == "&&" || op == "||")
        return truth(op == "&&" ? a && b : a || b);
    switch (op[0]) {
    case '+':
        return {type, a + b};
    case '-':
        return {type, a - b};
    case '*':
        return {type, a * b};
    case '/':
        if (type == Type::u64)
            return {type, a / b};
        return {type, signed_b == -1 ? 0 - a : static_cast<std::uint64_t>(signed_a / signed_b)};
    case '%':
        return {Type::u64, a % b};
    case '<':
        return {left.type, a << (b & 63)};
    case '>':
        return {left.type, left.type == Type::u64 ? a >> (b & 63) : static_cast<std::uint64_t>(signed_a >> (b & 63))};
    default:
        return {type, op == "&" ? a & b : op == "|" ? a | b : a ^ b};
    }
}

Constant read_unary(Tokens& in) {
    const Tokens::Nested nested(in);
    if (in.kind() != Tokens::Kind::punctuation)
        return in.accept("WARP_SZ") ? Constant{Type::s64, 32} : read_literal(in);
    if (in.accept('+'))
        return read_unary(in);
    if (in.accept('!'))
        return truth(integer(in, read_unary(in)).bits == 0);
    if (in.accept('~'))
        return {Type::u64, ~integer(in, read_unary(in)).bits};
    if (in.accept('-')) {
        const Constant value = read_unary(in);
        return {value.type, value.is_integer() ? 0 - value.bits : value.bits ^ 1ULL << (bits_of(value.type) - 1)};
    }
    if (!in.accept('('))
        in.fail_expecting("a value");
    if (in.peek() == ".s64" || in.peek() == ".u64") {
        const Type type = in.take() == ".s64" ? Type::s64 : Type::u64;
        in.expect(')');
        return {type, integer(in, read_unary(in)).bits};
    }
    const Constant value = read_constant(in);
    in.expect(')');
    return value;
}

Constant read_binary(Tokens& in, int weakest) {
    Constant left = read_unary(in);
    for (int level = 0; (level = precedence(in)) >= weakest;) {
        const Tokens::Nested nested(in);
        const std::string_view op = in.take();
        left = apply(in, op, left, read_binary(in, level + 1));
    }
    return left;
}

} // namespace

std::uint64_t Constant::bits_as(Type real) const {
    if (type == real)
        return bits;
    if (real == Type::f32)
        return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
}

Constant read_constant(Tokens& in) {
    const Constant condition = read_binary(in, 1);
    if (!in.accept('?'))
        return condition;
    const Tokens::Nested nested(in);
    const Constant yes = read_constant(in);
    in.expect(':');
    const Constant no = read_constant(in);
    Constant chosen = integer(in, condition).bits != 0 ? yes : no;
    if (chosen.is_integer() && (yes.type == Type::u64 || no.type == Type::u64))
        chosen.type = Type::u64;
    return chosen;
}

std::uint64_t read_integer(Tokens& in) {
    return integer(in, read_constant(in)).bits;
}

std::uint64_t read_number(Tokens& in, std::uint64_t most) {
    const std::uint32_t line = in.line();
    const std::uint64_t number = in.accept("WARP_SZ") ? 32 : integer(in, read_literal(in)).bits;
    if (number > most)
        fail_at(line, "{} is more than the limit of {}", number, most);
    return number;
}

std::optional<std::uint32_t> to_decimal(std::string_view digits) {
    return to_number<std::uint32_t>(digits, 10);
}

} // namespace latecu::ptx
