// Checks an instruction's operands against its form, and gives them their types.
#pragma once

#include "grammar.hpp"

namespace latecu::ptx {

/// What a call has to agree with.
struct Prototype {
    std::span<const Index> results, parameters; ///< Into Module::variables.
};

/// On entry a register has the type that it was declared with, and a constant `s64`, `u64`, `f32` or `f64`. The
/// elements of lists are changed in place. Each function throws ParseError.
class OperandChecker {
public:
    OperandChecker(const Module& module, const Function& function, const Form& form, std::uint32_t line)
        : module_(module), function_(function), form_(form), line_(line) {}

    void check(std::span<Operand> operands, std::span<const OperandRule> operand_rules);
    void check_call(Operand& results, Operand& arguments, const Prototype& prototype);

private:
    void check_count(std::size_t count, std::size_t least, std::size_t most) const;
    void check_move(std::span<Operand> operands);
    void check_operand(Operand& operand, const OperandRule& expected);
    void check_list(Operand& list, OperandRule expected);
    void check_scalar(Operand& operand, const OperandRule& expected);
    void check_register(const Operand& operand, const OperandRule& expected) const;
    void check_selector(const Operand& operand, const OperandRule& expected) const;
    void convert_constant(Operand& operand, Type type) const;
    void check_address(Operand& operand, const OperandRule& expected) const;
    void check_image(Operand& operand, const OperandRule& expected);
    void check_passed(Operand& list, std::span<const Index> formals, bool is_written);
    [[noreturn]] void fail(std::string_view problem) const;

    const Module& module_;
    const Function& function_;
    const Form& form_;
    std::uint32_t line_;
    std::size_t position_ = 0; ///< Of the operand being checked, from 1.
};

} // namespace latecu::ptx
