// The type rules for operands, as ptxas applies them.
#include "operands.hpp"
#include "constants.hpp"

namespace latecu::ptx {
namespace {

using Kind = Operand::Kind;

// The tree shows lists as constant, but until it is finished they are the parser's to change.
std::span<Operand> elements_of(Operand& operand) {
    return {const_cast<Operand*>(operand.elements.data()), operand.elements.size()};
}

bool is_integer(Type type) {
    return is_signed(type) || is_unsigned(type);
}

Type untyped(unsigned bits) {
    return bits == 8 ? Type::b8 : bits == 16 ? Type::b16 : bits == 32 ? Type::b32 : bits == 64 ? Type::b64 : Type::b128;
}

// Whether a register declared as `held` may stand where `wanted` is.
bool suits(Type held, Type wanted, bool may_be_wider) {
    if (held == wanted || held == Type::pred || wanted == Type::pred)
        return held == wanted;
    if (bits_of(held) != bits_of(wanted) && !(may_be_wider && bits_of(held) > bits_of(wanted)))
        return false;
    return is_untyped(held) || is_untyped(wanted) || (is_integer(wanted) && (is_integer(held) || held == Type::f16x2));
}

bool takes_addresses(Opcode opcode) {
    return opcode == Opcode::mov || opcode == Opcode::cvta || opcode == Opcode::mapa || opcode == Opcode::getctarank ||
           opcode == Opcode::isspacep || opcode == Opcode::istypep;
}

} // namespace

void OperandChecker::fail(std::string_view problem) const {
    fail_at(line_, "operand {} of {} {}", position_, quote(form_.name), problem);
}

void OperandChecker::check_count(std::size_t count, std::size_t least, std::size_t most) const {
    if (count < least || count > most)
        fail_at(line_, "{} takes {} operand{}, not {}", quote(form_.name),
                least == most ? std::to_string(most) : detail::text("{} to {}", least, most), most == 1 ? "" : "s",
                count);
}

void OperandChecker::check(std::span<Operand> operands, std::span<const OperandRule> operand_rules) {
    if (form_.opcode == Opcode::mov)
        return check_move(operands);
    const std::size_t required =
        operand_rules.size() - std::ranges::count(operand_rules, true, &OperandRule::is_optional);
    check_count(operands.size(), required, operand_rules.size());
    std::size_t optional_left = operands.size() - required;
    for (const OperandRule& expected : operand_rules) {
        if (expected.is_optional && optional_left == 0)
            continue;
        optional_left -= expected.is_optional;
        check_operand(operands[position_++], expected);
    }
}

// One side of a scalar move may be a list, which the other side is packed from or unpacked into.
void OperandChecker::check_move(std::span<Operand> operands) {
    check_count(operands.size(), 2, 2);
    bool may_split = form_.vector == 1 && is_untyped(form_.type());
    for (Operand& operand : operands) {
        OperandRule expected{.type = form_.type(), .is_written = position_++ == 0};
        const std::size_t parts = operand.elements.size();
        if (form_.vector > 1) {
            expected.count = form_.vector;
        } else if (may_split && (parts == 2 || parts == 4) && bits_of(expected.type) >= 8 * parts) {
            expected.count = static_cast<std::uint8_t>(parts);
            expected.type = untyped(bits_of(expected.type) / expected.count);
            may_split = false;
        }
        check_operand(operand, expected);
    }
}

void OperandChecker::check_operand(Operand& operand, const OperandRule& expected) {
    if (expected.kind == OperandRule::Kind::label)
        return;
    if (expected.kind == OperandRule::Kind::address)
        return check_address(operand, expected);
    if (expected.kind == OperandRule::Kind::image)
        return check_image(operand, expected);
    if (operand.is_address)
        fail("cannot be an address");

    if (operand.kind == Kind::pair) {
        if (!expected.may_be_paired)
            fail("cannot be a pair");
        check_operand(elements_of(operand)[0], expected);
        check_scalar(elements_of(operand)[1], {.type = Type::pred, .is_written = true, .may_be_sink = true});
        operand.is_written = true;
        operand.type = expected.type;
    } else if (expected.count > 0 && !(operand.kind == Kind::none && expected.may_be_sink)) {
        if (operand.kind != Kind::list || operand.elements.size() != expected.count)
            fail(detail::text("has to be a list of {}", expected.count));
        check_list(operand, expected);
    } else if (operand.kind == Kind::list && expected.type == Type::none) {
        check_list(operand, expected);
    } else {
        if (operand.kind == Kind::list && operand.elements.size() == 1)
            operand = operand.elements[0];
        check_scalar(operand, expected);
    }
}

void OperandChecker::check_list(Operand& list, OperandRule expected) {
    expected.may_be_sink = true;
    for (Operand& element : elements_of(list))
        check_scalar(element, expected);
    list.is_written = expected.is_written;
    list.type = expected.type;
}

void OperandChecker::check_scalar(Operand& operand, const OperandRule& expected) {
    if (operand.is_address || operand.kind == Kind::list || operand.kind == Kind::pair)
        fail("has to be a single value");
    if (expected.is_constant && operand.kind != Kind::immediate)
        fail("has to be a constant");
    if (expected.is_written && (operand.is_negated || (operand.kind != Kind::reg && operand.kind != Kind::none)))
        fail("is a result, so it has to be a register");
    if (operand.is_negated && operand.type != Type::pred && form_.opcode != Opcode::vmad)
        fail("cannot be negated");

    Type type = expected.type != Type::none ? expected.type : operand.type;
    switch (operand.kind) {
    case Kind::none:
        if (!expected.is_written || !expected.may_be_sink)
            fail("cannot be the sink, '_'");
        break;
    case Kind::reg:
        check_register(operand, expected);
        break;
    case Kind::immediate:
        if (expected.type == Type::none)
            type = is_float(operand.type) ? Type::f32 : form_.opcode == Opcode::isspacep ? Type::u64 : Type::s32;
        convert_constant(operand, type);
        break;
    case Kind::special:
        if (form_.opcode != Opcode::mov && form_.opcode != Opcode::cvt && expected.count == 0 && type != Type::pred)
            fail("is a special register, which has to be read with mov");
        // Old code reads the indexes as 16 bits, and %gridid as 32.
        if (is_float(type) ||
            !suits(operand.type, type,
                   operand.type == Type::u32 || static_cast<Special>(operand.index) == Special::gridid ||
                       form_.opcode == Opcode::cvt))
            fail(detail::text("is a special register of type .{}", spelling(operand.type)));
        break;
    default:
        if (operand.kind == Kind::variable && !takes_addresses(form_.opcode))
            fail("is a variable, whose address has to be taken with mov");
        if (is_float(type) || bits_of(type) < 16 || bits_of(type) > 64)
            fail(detail::text("is an address, which cannot be a .{}", spelling(type)));
    }
    operand.type = type;
    operand.is_written = expected.is_written;
}

void OperandChecker::check_register(const Operand& operand, const OperandRule& expected) const {
    // In a list, ptxas looks at sizes alone.
    const Type wanted =
        expected.count > 0 && expected.type != Type::pred ? untyped(bits_of(expected.type)) : expected.type;
    if (expected.type != Type::none && !suits(operand.type, wanted, expected.may_be_wider))
        fail(detail::text("has to be a .{}, but {} is a .{}", spelling(expected.type),
                          quote(function_.registers[operand.index].name), spelling(operand.type)));
    if (operand.selector_digits > 0)
        check_selector(operand, expected);
}

void OperandChecker::check_selector(const Operand& operand, const OperandRule& expected) const {
    const char last = form_.name.substr(0, form_.name.find('.')).back();
    const unsigned lanes = is_digit(last) ? last - '0' : 1, parts = operand.selects_halves ? 2 : 4;
    // A source of a SIMD instruction picks each lane from the parts of both sources, and its result names some lanes.
    const bool picks = lanes > 1 && !expected.is_written;
    bool fits = expected.may_select && (lanes == 1 || lanes == parts) &&
                (picks ? operand.selector_digits == lanes : operand.selector_digits <= lanes);
    for (unsigned i = 0; i < operand.selector_digits; ++i)
        fits &= (operand.value >> 4 * i & 15) < (picks ? 2 * parts : parts);
    if (!fits)
        fail("cannot have this selector");
}

void OperandChecker::convert_constant(Operand& operand, Type type) const {
    const Constant constant{operand.type, operand.value};
    if (constant.is_integer() && !is_float(type)) {
        if (type == Type::pred)
            operand.value = operand.value != 0;
        else if (bits_of(type) < 64)
            operand.value &= (1ULL << bits_of(type)) - 1;
    } else if (!constant.is_integer() && (type == Type::f32 || type == Type::b32)) {
        operand.value = constant.bits_as(Type::f32);
    } else if (!constant.is_integer() && (type == Type::f64 || type == Type::b64)) {
        operand.value = constant.bits_as(Type::f64);
    } else {
        fail(detail::text("has to be a .{}, not {} constant", spelling(type),
                          constant.is_integer() ? "an integer" : "a floating-point"));
    }
}

void OperandChecker::check_address(Operand& operand, const OperandRule& expected) const {
    if (!operand.is_address || operand.is_negated || operand.selector_digits > 0 ||
        (operand.kind != Kind::reg && operand.kind != Kind::variable && operand.kind != Kind::immediate))
        fail("has to be an address in brackets");
    if (is_float(operand.type) || bits_of(operand.type) < 8 || bits_of(operand.type) > 64)
        fail(detail::text("is an address, which cannot be a .{}", spelling(operand.type)));

    const Space given = form_.spaces[expected.space], space = given == Space::shared_cluster ? Space::shared : given;
    if (operand.kind == Kind::reg && (space == Space::generic || space == Space::global) &&
        static_cast<int>(bits_of(operand.type)) < module_.address_bits)
        fail(detail::text("needs an address of {} bits", module_.address_bits));
    if (operand.kind != Kind::variable)
        return;
    const Variable& variable = module_.variables[operand.index];
    if (space == Space::generic ? variable.space == Space::param : space != variable.space)
        fail(detail::text("names {}, which is in .{}", quote(variable.name), spelling(variable.space)));
    const auto& parameters = function_.parameters; // They are numbered in a row.
    if (form_.opcode == Opcode::st && !parameters.empty() && operand.index >= parameters.front() &&
        operand.index <= parameters.back())
        fail(detail::text("names the parameter {}, which cannot be written", quote(variable.name)));
}

void OperandChecker::check_image(Operand& operand, const OperandRule& expected) {
    std::span<Operand> handles = operand.kind == Kind::list ? elements_of(operand) : std::span(&operand, 1);
    const bool has_coordinates = handles.size() > 1;
    if (!operand.is_address || handles.size() > 3 || has_coordinates != (expected.count > 0))
        fail("has to be a texture or a surface in brackets, with coordinates unless it is queried");
    if (has_coordinates) {
        Operand& coordinates = handles.back();
        if (coordinates.elements.size() < expected.count || coordinates.elements.size() > 4)
            fail(detail::text("needs {} coordinates", expected.count));
        check_list(coordinates, {.count = expected.count});
        for (const Operand& coordinate : coordinates.elements)
            if (bits_of(coordinate.type) != 32)
                fail("needs coordinates of 32 bits");
        handles = handles.first(handles.size() - 1);
    }
    for (const Operand& handle : handles)
        if (handle.kind == Kind::variable ? !is_opaque(module_.variables[handle.index].type)
                                          : handle.kind != Kind::reg || !suits(handle.type, Type::u64, false))
            fail("needs a reference or a 64-bit handle");
}

void OperandChecker::check_call(Operand& results, Operand& arguments, const Prototype& prototype) {
    position_ = 1;
    check_passed(results, prototype.results, true);
    position_ = results.elements.empty() ? 2 : 3;
    check_passed(arguments, prototype.parameters, false);
}

void OperandChecker::check_passed(Operand& list, std::span<const Index> formals, bool is_written) {
    const std::span<Operand> actuals = elements_of(list);
    // An array of no stated size comes last, takes any size, and may be left out.
    const bool is_open = !formals.empty() && module_.variables[formals.back()].size == 0;
    if (actuals.size() != formals.size() && !(is_open && actuals.size() + 1 == formals.size()))
        fail_at(line_, "the call has {} {}, and the function {}", actuals.size(), is_written ? "results" : "arguments",
                formals.size());
    list.is_written = is_written;
    for (std::size_t i = 0; i < actuals.size(); ++i) {
        Operand& actual = actuals[i];
        const Variable& formal = module_.variables[formals[i]];
        const bool is_scalar = formal.size == bytes_of(formal.type);
        if (actual.kind == Kind::variable && !actual.is_address) {
            const Variable& variable = module_.variables[actual.index];
            if (variable.space != Space::param || actual.value != 0)
                fail(detail::text("passes {}, which is not a .param variable", quote(variable.name)));
            if (formal.size != 0 && variable.size != formal.size)
                fail(detail::text("passes {} bytes for {}, which has {}", variable.size, quote(formal.name),
                                  formal.size));
            actual.is_written = is_written;
        } else if (is_scalar || (actual.kind == Kind::none && is_written)) {
            check_scalar(actual, {.type = formal.type, .is_written = is_written, .may_be_sink = true});
        } else if (actual.kind == Kind::list && actual.elements.size() * bytes_of(formal.type) == formal.size) {
            check_list(actual, {.type = formal.type, .is_written = is_written});
        } else {
            fail(detail::text("needs a .param variable for {}", quote(formal.name)));
        }
    }
}

} // namespace latecu::ptx
