#include "invented_reads.hpp"

#include <functional>
#include <utility>

namespace latecu::ptx {
namespace {

void note_registers(std::span<const Operand> operands, bool are_written, std::vector<Index>& found) {
    for (const Operand& operand : operands) {
        if (operand.kind == Operand::Kind::reg && operand.is_written == are_written)
            found.push_back(operand.index);
        note_registers(operand.elements, are_written, found);
    }
}

// Those on which its result depends whatever their values are.
std::span<const Operand> sure_sources(const Instruction& instruction) {
    const Form& form = *instruction.form;
    if (form.type() == Type::pred && (form.opcode == Opcode::and_ || form.opcode == Opcode::or_))
        return {};
    return form.opcode == Opcode::selp ? instruction.operands.last(1) : instruction.operands;
}

} // namespace

InventedReads::Uses InventedReads::uses_in(const Module& module, const Function& function) {
    Uses uses(function.registers.size());
    std::vector<std::vector<Index>> made_from(uses.size());
    std::vector<Index> certain;
    for (const Instruction& instruction : function.instructions) {
        std::vector<Index> read, written;
        note_registers(instruction.operands, false, read);
        note_registers(instruction.operands, true, written);
        for (const Index source : read)
            uses[source] = Use::conditional;
        if (instruction.guard != no_index)
            certain.push_back(instruction.guard);
        if (written.empty() || instruction.form->opcode == Opcode::call ||
            std::ranges::any_of(instruction.operands, [](const Operand& operand) { return operand.is_address; }))
            certain.insert(certain.end(), read.begin(), read.end());
        else
            for (const Index result : written)
                note_registers(sure_sources(instruction), false, made_from[result]);
    }
    for (const Index result : function.results)
        if (module.variables[result].space == Space::reg)
            return Uses(uses.size(), Use::certain);

    while (!certain.empty()) {
        const Index reg = certain.back();
        certain.pop_back();
        if (std::exchange(uses[reg], Use::certain) != Use::certain)
            certain.insert(certain.end(), made_from[reg].begin(), made_from[reg].end());
    }
    return uses;
}

const InventedReads::Uses& InventedReads::uses_around(const Instruction& instruction) {
    const auto [entry, is_new] = by_load_.try_emplace(&instruction);
    if (is_new) {
        const Function& function = *std::ranges::find_if(module_.functions, [&](const Function& each) {
            const Instruction* const first = each.instructions.data();
            return !std::less()(&instruction, first) && std::less()(&instruction, first + each.instructions.size());
        });
        entry->second = &by_function_[&function];
        if (entry->second->empty())
            *entry->second = uses_in(module_, function);
    }
    return *entry->second;
}

bool InventedReads::include(const Instruction& instruction, std::size_t offset, std::size_t size) {
    if (instruction.form->opcode != Opcode::ld)
        return false;
    const Uses& uses = uses_around(instruction);
    const auto use_of = [&](const Operand& to) { return to.kind == Operand::Kind::reg ? uses[to.index] : Use::none; };
    const Operand& result = instruction.operands[0];
    const std::span<const Operand> all = result.elements.empty() ? std::span(&result, 1) : result.elements;
    const unsigned each = bytes_of(instruction.form->type());
    const auto greatest = [&](std::span<const Operand> some) { return use_of(std::ranges::max(some, {}, use_of)); };
    const Use use = greatest(all.subspan(offset / each, (size + each - 1) / each));

    // Only a variable, at a fixed offset, is known to be there whatever the test would have said.
    const bool is_fixed = instruction.operands[1].kind == Operand::Kind::variable;
    return use == Use::none ? greatest(all) != Use::none : use == Use::conditional && is_fixed;
}

} // namespace latecu::ptx
