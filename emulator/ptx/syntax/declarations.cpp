// Parses types, array sizes and initial values.
#include "declarations.hpp"

#include <bit>

namespace latecu::ptx {
namespace {

using Kind = Tokens::Kind;

bool can_be_declared(Type type) {
    return type == Type::pred || type == Type::f16 || type == Type::f16x2 || type == Type::f32 || type == Type::f64 ||
           is_opaque(type) || (!is_float(type) && bits_of(type) >= 8 && type != Type::u16x2 && type != Type::s16x2);
}

std::uint64_t read_alignment(Tokens& in) {
    const std::uint64_t alignment = read_number(in);
    if (!std::has_single_bit(alignment))
        in.fail("an alignment of {} is not a power of two", alignment);
    return alignment;
}

// All that comes before the names.
Declaration read_type(Tokens& in) {
    Declaration declared{{.space = Space::generic, .line = in.line()}};
    Variable& variable = declared.variable;
    std::uint64_t alignment = 0;
    while (variable.type == Type::none) {
        const std::string_view word = in.kind() == Kind::dotted ? in.peek().substr(1) : "";
        if (in.accept(".align")) {
            alignment = read_alignment(in);
        } else if (in.accept(".attribute")) {
            for (in.expect('('); !in.accept(')');)
                if (in.at('('))
                    skip_brackets(in, '(', ')');
                else
                    variable.is_managed |= in.take() == ".managed";
        } else if (word == "v2" || word == "v4" || word == "v8") {
            declared.vector = static_cast<std::uint8_t>(in.take()[2] - '0');
        } else if (in.accept(".tex")) { // The old spelling of `.global .texref`, with a type that says nothing.
            variable = {.type = Type::texref, .line = variable.line};
            in.take(Kind::dotted);
        } else if (const auto space = find_space(word); space && variable.space == Space::generic) {
            variable.space = *space;
            in.take();
        } else if (const auto type = find_type(word); type && can_be_declared(*type)) {
            variable.type = *type;
            in.take();
        } else {
            in.fail_expecting("a type");
        }
    }
    if (variable.space == Space::generic || variable.space == Space::shared_cluster)
        in.fail("a state space was expected before the type");
    if (variable.type == Type::pred && variable.space != Space::reg)
        in.fail("a predicate has to be a register");
    variable.size = std::uint64_t{bytes_of(variable.type)} * declared.vector;
    variable.alignment = alignment != 0 ? alignment : variable.size;
    return declared;
}

std::uint64_t times(const Tokens& in, std::uint64_t size, std::uint64_t count) {
    if (count != 0 && size > limits::variable_bytes / count)
        in.fail("a variable is larger than the limit of {} bytes", limits::variable_bytes);
    return size * count;
}

// The size of the whole, of each row and so on, down to that of a scalar. The first is 0 if it is left open.
using Sizes = std::vector<std::uint64_t>;

Sizes read_name(ParserState& parser, Declaration& declared) {
    Tokens& in = parser.in;
    Variable& variable = declared.variable;
    variable.name = parser.keep(in.take(Kind::name));
    if (in.accept('<')) {
        declared.count = static_cast<std::uint32_t>(read_number(in));
        in.expect('>');
    }
    Sizes sizes;
    while (in.accept('[')) {
        sizes.push_back(in.at(']') ? 0 : read_number(in, limits::variable_bytes));
        if (sizes.size() > 1 && sizes.back() == 0)
            in.fail("only the first dimension of {} may be left open", quote(variable.name));
        in.expect(']');
    }
    if (!sizes.empty() && variable.space == Space::reg)
        in.fail("the register {} cannot be an array", quote(variable.name));
    if (declared.vector > 1)
        sizes.push_back(declared.vector);
    sizes.push_back(bytes_of(variable.type));
    for (std::size_t i = sizes.size() - 1; i-- > 0;)
        sizes[i] = times(in, sizes[i + 1], sizes[i]);
    variable.size = sizes[0];
    return sizes;
}

class InitialValue {
public:
    InitialValue(ParserState& parser, Variable& variable) : parser_(parser), in_(parser.in), variable_(variable) {}

    void read(const Sizes& sizes) {
        const std::uint64_t size = read_part(sizes, 0);
        if (variable_.size == 0)
            variable_.size = size;
        variable_.initial = parser_.keep<std::byte>(bytes_);
        const std::span<Relocation> relocations = parser_.keep<Relocation>(relocations_);
        for (Relocation& relocation : relocations)
            if (relocation.is_function)
                parser_.function_references.push_back(&relocation.index);
        variable_.relocations = relocations;
    }

private:
    // Returns how many bytes it spans.
    std::uint64_t read_part(std::span<const std::uint64_t> sizes, std::uint64_t offset) {
        if (sizes.size() == 1) {
            read_scalar(offset);
            return sizes[0];
        }
        const Tokens::Nested nested(in_);
        std::uint64_t count = 0;
        in_.expect('{');
        if (!in_.at('}'))
            do {
                if (sizes[0] != 0 && count == sizes[0] / sizes[1])
                    in_.fail("{} has too many initial values", quote(variable_.name));
                read_part(sizes.subspan(1), offset + times(in_, sizes[1], count++));
            } while (in_.accept(','));
        in_.expect('}');
        return times(in_, sizes[1], count);
    }

    void read_scalar(std::uint64_t offset) {
        const unsigned size = bytes_of(variable_.type);
        Relocation relocation{.offset = offset, .size = static_cast<std::uint8_t>(size)};
        std::uint64_t bits = 0;
        if (at_address()) {
            read_address(relocation);
        } else if (const Constant constant = read_constant(in_); !in_.accept('(')) {
            bits = bits_of_constant(constant);
        } else { // `0xff00(value)` picks one byte.
            const int shift = std::countr_zero(constant.bits) & 56;
            if (constant.bits != 0xFFULL << shift)
                in_.fail("a mask has to cover exactly one byte");
            relocation.size = 1;
            relocation.shift = static_cast<std::uint8_t>(shift);
            if (at_address())
                read_address(relocation);
            else
                bits = read_integer(in_) >> shift & 0xFF;
            in_.expect(')');
        }
        parser_.expand(offset - bytes_.size());
        bytes_.resize(offset);
        for (unsigned i = 0; i < size; ++i)
            bytes_.push_back(static_cast<std::byte>(i < 8 ? bits >> 8 * i : 0));
    }

    std::uint64_t bits_of_constant(const Constant& constant) const {
        const Type type = variable_.type;
        if (constant.is_integer() && !is_float(type))
            return constant.bits;
        if (!constant.is_integer() && (type == Type::f32 || type == Type::b32))
            return constant.bits_as(Type::f32);
        if (!constant.is_integer() && (type == Type::f64 || type == Type::b64))
            return constant.bits_as(Type::f64);
        in_.fail("an initial value of {} does not suit its type, .{}", quote(variable_.name), spelling(type));
    }

    bool at_address() const { return in_.kind() == Kind::name && in_.peek() != "WARP_SZ"; }

    void read_address(Relocation relocation) {
        std::string_view name = in_.take();
        relocation.is_generic = name == "generic" && in_.accept('(');
        if (relocation.is_generic) {
            name = in_.take(Kind::name);
            in_.expect(')');
        }
        const auto found = parser_.scopes.find(name);
        if (!found)
            in_.fail("{} is not declared", quote(name));
        relocation.index = found->symbol.index;
        relocation.is_function = found->symbol.kind == Symbol::Kind::function;
        const Space space = found->symbol.kind == Symbol::Kind::variable
                                ? parser_.module.variables[relocation.index].space
                                : Space::reg;
        if (!relocation.is_function && space != Space::global && space != Space::constant)
            in_.fail("{} is not in global or constant memory, so its address is no initial value", quote(name));
        if (relocation.size > 8 || is_float(variable_.type))
            in_.fail("{} cannot hold an address", quote(variable_.name));
        if (in_.accept('+'))
            relocation.addend = read_integer(in_);
        relocations_.push_back(relocation);
    }

    ParserState& parser_;
    Tokens& in_;
    Variable& variable_;
    std::vector<std::byte> bytes_;
    std::vector<Relocation> relocations_;
};

} // namespace

bool at_declaration(const Tokens& in) {
    const std::string_view word = in.peek();
    return in.kind() == Kind::dotted && (find_space(word.substr(1)) || word == ".align" || word == ".tex");
}

std::vector<Declaration> read_declarations(ParserState& parser) {
    Tokens& in = parser.in;
    const Declaration type = read_type(in);
    std::vector<Declaration> all;
    do {
        Declaration declared = type;
        Variable& variable = declared.variable;
        const Sizes sizes = read_name(parser, declared);
        if (!declared.count && in.accept('=')) {
            if (variable.space != Space::global && variable.space != Space::constant)
                in.fail("{} cannot have an initial value in .{}", quote(variable.name), spelling(variable.space));
            if (is_opaque(variable.type))
                skip_brackets(in, '{', '}');
            else
                InitialValue(parser, variable).read(sizes);
        }
        if (!declared.count || variable.space == Space::reg) {
            all.push_back(declared);
            continue;
        }
        parser.expand(*declared.count * (sizeof declared + variable.name.size()));
        for (std::uint32_t i = 0; i < *declared.count; ++i) {
            all.push_back({variable, declared.vector});
            all.back().variable.name = parser.keep(std::string(variable.name) + std::to_string(i));
        }
    } while (in.accept(','));
    if (!in.at(';'))
        in.fail_expecting("';'");
    return all;
}

std::vector<Declaration> read_parameters(ParserState& parser) {
    Tokens& in = parser.in;
    std::vector<Declaration> all;
    if (!in.accept('(') || in.accept(')'))
        return all;
    std::uint64_t end = 0;
    do {
        Declaration declared = read_type(in);
        if (declared.variable.space != Space::param && declared.variable.space != Space::reg)
            in.fail("a parameter has to be .param or .reg");
        if (in.accept(".ptr")) { // What it points to is only a hint.
            if (in.kind() == Kind::dotted && find_space(in.peek().substr(1)))
                in.take();
            if (in.accept(".align"))
                read_alignment(in);
        } else if (in.accept(".align")) {
            declared.variable.alignment = read_alignment(in);
        }
        read_name(parser, declared);
        if (declared.count)
            in.fail("parameters cannot be numbered");
        declared.variable.offset = place(in, declared.variable, end);
        all.push_back(declared);
    } while (in.accept(','));
    in.expect(')');
    return all;
}

std::uint64_t place(const Tokens& in, const Variable& variable, std::uint64_t& end) {
    const std::uint64_t offset = (end + variable.alignment - 1) & ~(variable.alignment - 1);
    end = offset + variable.size;
    if (end > limits::variable_bytes)
        in.fail("parameters take more than the limit of {} bytes", limits::variable_bytes);
    return offset;
}

void skip_brackets(Tokens& in, char open, char close) {
    in.expect(open);
    for (int depth = 1; depth > 0; in.take())
        depth += in.at(open) - in.at(close);
}

void skip_pragma(Tokens& in) {
    do
        in.take(Kind::string);
    while (in.accept(','));
    in.expect(';');
}

} // namespace latecu::ptx
