#include "speculative_loads.hpp"

#include <functional>
#include <utility>

namespace latecu::ptx {
namespace {

using Use = SpeculativeLoads::Use;

template <class Visit>
void for_each_register(std::span<const Operand> operands, bool is_written, const Visit& visit) {
    for (const Operand& operand : operands) {
        if (operand.kind == Operand::Kind::reg && operand.is_written == is_written)
            visit(operand);
        for_each_register(operand.elements, is_written, visit);
    }
}

// The operands on which an instruction's result depends, whatever their values are.
std::span<const Operand> unconditional_sources(const Instruction& instruction) {
    const Form& form = *instruction.form;
    if (form.type() == Type::pred && (form.opcode == Opcode::and_ || form.opcode == Opcode::or_))
        return {};
    return form.opcode == Opcode::selp ? instruction.operands.last(1) : instruction.operands;
}

bool only_computes(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    return instruction.form->opcode != Opcode::call && !operands.empty() && operands[0].is_written &&
           std::ranges::none_of(operands, [](const Operand& operand) { return operand.is_address; });
}

/// Finds how each value in a function is used. Each instruction's result is a value. So is each register, which stands
/// for whatever it holds on entry to a basic block.
class DataFlow {
public:
    DataFlow(const Module& module, const Function& function) : values_(function.registers.size()) {
        std::vector<bool> is_target(function.instructions.size() + 1);
        for (const Instruction& instruction : function.instructions)
            for (const Operand& operand : instruction.operands)
                for (const Operand& each : operand.elements.empty() ? std::span(&operand, 1) : operand.elements)
                    if (each.kind == Operand::Kind::label)
                        is_target[each.index] = true;
        for (std::size_t at = 0; at < function.instructions.size(); ++at) {
            if (is_target[at])
                latest_ = decltype(latest_)();
            add(function.instructions[at]);
        }
        if (std::ranges::any_of(function.results, [&](Index i) { return module.variables[i].space == Space::reg; }))
            for (Index reg = 0; reg < function.registers.size(); ++reg)
                certain_.push_back(reg);

        while (!certain_.empty()) {
            Value& value = values_[certain_.back()];
            certain_.pop_back();
            if (std::exchange(value.use, Use::certain) != Use::certain)
                certain_.insert(certain_.end(), value.made_from.begin(), value.made_from.end());
        }
    }

    void store_uses(std::unordered_map<const Operand*, Use>& uses) const {
        for (const Value& value : values_)
            if (value.result)
                uses[value.result] = std::max(value.use, values_[value.result->index].use);
    }

private:
    struct Value {
        const Operand* result = nullptr;
        std::vector<std::size_t> made_from;
        Use use = Use::none;
    };

    std::size_t value_in(Index reg) const {
        const auto found = latest_.find(reg);
        return found != latest_.end() ? found->second : reg;
    }

    void add(const Instruction& instruction) {
        const bool is_guarded = instruction.guard != no_index, computes = only_computes(instruction);
        if (is_guarded)
            certain_.push_back(value_in(instruction.guard));
        for_each_register(instruction.operands, false, [&](const Operand& source) {
            values_[value_in(source.index)].use = Use::conditional;
            if (!computes)
                certain_.push_back(value_in(source.index));
        });
        std::vector<std::size_t> sources;
        for_each_register(unconditional_sources(instruction), false,
                          [&](const Operand& source) { sources.push_back(value_in(source.index)); });
        for_each_register(instruction.operands, true, [&](const Operand& result) {
            values_[result.index].made_from.push_back(values_.size());
            latest_[result.index] = is_guarded ? result.index : values_.size();
            values_.push_back({&result, sources});
        });
    }

    std::vector<Value> values_;                     ///< The registers are first.
    std::unordered_map<Index, std::size_t> latest_; ///< What the current basic block has put in a register.
    std::vector<std::size_t> certain_;
};

} // namespace

void SpeculativeLoads::analyze_function_of(const Instruction& instruction) {
    const Function& function = *std::ranges::find_if(module_.functions, [&](const Function& each) {
        const Instruction* const first = each.instructions.data();
        return !std::less()(&instruction, first) && std::less()(&instruction, first + each.instructions.size());
    });
    DataFlow(module_, function).store_uses(uses_);
}

bool SpeculativeLoads::may_be_speculative(const Instruction& instruction, std::size_t offset, std::size_t size) {
    if (instruction.form->opcode != Opcode::ld)
        return false;
    const auto use_of = [&](const Operand& result) {
        if (result.kind == Operand::Kind::reg && !uses_.contains(&result))
            analyze_function_of(instruction);
        return uses_[&result];
    };
    const auto greatest = [&](std::span<const Operand> results) {
        Use use = Use::none;
        for (const Operand& result : results)
            use = std::max(use, use_of(result));
        return use;
    };
    const Operand& first = instruction.operands[0];
    const std::span<const Operand> all = first.elements.empty() ? std::span(&first, 1) : first.elements;
    const std::size_t each = bytes_of(instruction.form->type());
    const Use use = greatest(all.subspan(offset / each, (size + each - 1) / each));

    // Only a variable, at a fixed offset, is known to be there whatever the test would have said.
    const bool is_fixed = instruction.operands[1].kind == Operand::Kind::variable;
    return use == Use::none ? greatest(all) != Use::none : use == Use::conditional && is_fixed;
}

} // namespace latecu::ptx
