// Reads the instructions of one function, and resolves the names in them.
#pragma once

#include "operands.hpp"
#include "parser_state.hpp"

namespace latecu::ptx {

/// The forms that a text has used so far.
class FormCache {
public:
    struct Entry {
        const Form* form;
        std::span<const OperandRule> operand_rules;
    };

    const Entry& find(ParserState& parser, std::string_view spelling, std::uint32_t line);

private:
    std::unordered_map<std::string_view, Entry, WordHash> known_;
};

class InstructionReader {
public:
    InstructionReader(ParserState& parser, FormCache& forms, Function& function)
        : parser_(parser), in_(parser.in), forms_(forms), function_(function) {}

    /// Reads `@!%p1`, which is to come before the next instruction.
    void read_guard();
    /// Reads what follows the opcode, with the semicolon.
    void read(std::string_view opcode, std::uint32_t line);

    /// The first of the registers that a name stands for, which are numbered when first used.
    Index register_of(std::string_view name, const Scopes::Found& found);

    /// A use of a label, which may be defined further on, in this scope or an outer one.
    struct Jump {
        std::string_view label;
        Operand* operand;
        std::uint32_t line;
    };

    std::vector<Jump> jumps;
    std::vector<std::span<const Operand>> branch_targets; ///< By Symbol::index.
    std::vector<Prototype> prototypes;                    ///< Likewise.
    Index location = no_index;

private:
    void read_operands(const FormCache::Entry& entry);
    void read_call(const Form& form);
    void read_branch();
    void read_indexed_branch(const Form& form);

    Operand read_operand();
    Operand read_term();
    Operand read_list(char open, char close);
    Operand read_address();
    Operand read_name();
    Operand read_register(std::string_view name, const Scopes::Found& found);
    Operand read_special(std::string_view name);
    Operand read_element(Operand array);
    Symbol read_symbol(Symbol::Kind kind, std::string_view what);

    Operand list_of(std::span<const Operand> elements, Operand::Kind kind = Operand::Kind::list);
    Operand compute(std::string_view spelling, Type type, std::initializer_list<Operand> sources);
    void note_uses(std::span<const Operand> operands);

    ParserState& parser_;
    Tokens& in_;
    FormCache& forms_;
    Function& function_;
    Instruction next_;
    std::string spelling_;
    std::vector<Operand> stack_;                         ///< The elements of the lists that are being read.
    std::unordered_map<std::uint64_t, Index> registers_; ///< By declaration and number.
};

} // namespace latecu::ptx
