// Which modifiers and operands each opcode takes. The rules themselves are in rules.inc.
#pragma once

#include "tree.hpp"

namespace latecu::ptx {

/// What may stand as one operand of a form.
struct OperandRule {
    enum class Kind : std::uint8_t {
        value,   ///< A register or a constant, or a list of them.
        address, ///< `[base+offset]`.
        image,   ///< `[texture, {x, y}]`, or `[texture]` alone.
        label
    };

    Kind kind = Kind::value;
    Type type = Type::none; ///< `none` takes any type, as a scalar or a list.
    std::uint8_t count = 0; ///< The length of a list, or the least number of coordinates. 0 for a scalar.
    std::uint8_t space = 0; ///< Which of the form's spaces an address is in.
    bool is_written = false, is_optional = false, is_constant = false;
    bool may_be_wider = false, may_be_sink = false, may_be_paired = false, may_select = false;
};

struct Syntax {
    Form form; ///< Without its name and modifiers, which have to be kept somewhere.
    std::vector<Modifier> modifiers;
    std::vector<OperandRule> operand_rules;
};

/// Looks up a spelling such as "ld.global.f32". Throws ParseError, with this line, if PTX has no such instruction.
Syntax syntax_of(std::string_view spelling, std::uint32_t line);

/// Every checked form of an opcode, each with its words in one order.
std::vector<std::string> spellings_of(std::string_view opcode);

/// Frees the table behind all this, for code that is about to be unloaded. No PTX can be parsed afterwards.
void forget_rules();

} // namespace latecu::ptx
