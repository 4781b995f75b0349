#include "local_depot.hpp"

#include <utility>

namespace latecu::ptx {

u64 local_redzone(u64 size) {
    return round_up(std::min<u64>(size, 256), 16);
}

LocalDepot::LocalDepot(const Module& module, const Function& function) : starts_{0} {
    const auto found = std::ranges::find_if(
        function.variables, [&](Index each) { return module.variables[each].name.starts_with("__local_depot"); });
    if (found == function.variables.end())
        return;
    const Variable& depot = module.variables[depot_ = *found];
    if (depot.space != Space::local ||
        !std::ranges::all_of(function.instructions, [&](const auto& each) { return understands(each, depot.size); }))
        return;
    std::ranges::sort(starts_);
    starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());

    u64 next = 0;
    for (std::size_t i = 0; i < starts_.size(); ++i) {
        const u64 size = (i + 1 < starts_.size() ? starts_[i + 1] : depot.size) - starts_[i];
        variables_.push_back({.address = next, .size = size});
        next += size + round_up(local_redzone(size), depot.alignment);
    }
    if (next > max_local_bytes / 2)
        variables_.clear();
}

bool LocalDepot::is_pointer(const Operand& operand) const {
    return operand.kind == Operand::Kind::reg && (operand.index == local_pointer_ || operand.index == generic_pointer_);
}

bool LocalDepot::takes_address(const Instruction& instruction) const {
    return instruction.form->name == "add.u64" && is_pointer(instruction.operands[1]) &&
           !is_pointer(instruction.operands[0]) && instruction.operands[2].kind == Operand::Kind::immediate;
}

bool LocalDepot::names_depot(const Operand& operand) const {
    return is_pointer(operand) || (operand.kind == Operand::Kind::variable && operand.index == depot_) ||
           std::ranges::any_of(operand.elements, [this](const Operand& each) { return names_depot(each); });
}

bool LocalDepot::understands(const Instruction& instruction, u64 size) {
    const std::span<const Operand> operands = instruction.operands;
    if (takes_address(instruction)) {
        starts_.push_back(operands[2].value);
        return operands[2].value < size;
    }
    const Opcode opcode = instruction.form->opcode;
    if ((opcode == Opcode::mov || opcode == Opcode::cvta) && names_depot(operands[1]) && operands[1].value == 0) {
        Index& pointer = opcode == Opcode::mov ? local_pointer_ : generic_pointer_;
        return operands[0].kind == Operand::Kind::reg && std::exchange(pointer, operands[0].index) == no_index;
    }
    return std::ranges::all_of(operands, [&](const Operand& each) {
        return !names_depot(each) || (each.is_address && is_pointer(each) && each.value < size);
    });
}

u64 LocalDepot::value_of(const Instruction& instruction, const Operand& operand) const {
    if (variables_.empty() ||
        !(operand.is_address ? is_pointer(operand)
                             : takes_address(instruction) && &operand == &instruction.operands[2]))
        return operand.value;
    const auto which = static_cast<std::size_t>(std::ranges::upper_bound(starts_, operand.value) - starts_.begin()) - 1;
    return variables_[which].address + (operand.value - starts_[which]);
}

} // namespace latecu::ptx
