// The entry point for libFuzzer, which the seeded test of damaged text shares. docs/ptx.md has the command.
#include "emulator/ptx/syntax/parse.hpp"
#include "emulator/ptx/syntax/queries.hpp"

namespace {

using namespace latecu::ptx;

void require(bool condition) {
    if (!condition)
        throw std::logic_error("the tree points outside itself");
}

void check(const Module& module, const Function& function, std::span<const Operand> operands) {
    using Kind = Operand::Kind;
    for (const Operand& operand : operands) {
        require(operand.kind != Kind::reg || operand.index < function.registers.size());
        require(operand.kind != Kind::variable || operand.index < module.variables.size());
        require(operand.kind != Kind::function || operand.index < module.functions.size());
        require(operand.kind != Kind::label || operand.index <= function.instructions.size());
        check(module, function, operand.elements);
    }
}

void check(const Module& module) {
    for (Index index = 0; index < module.functions.size(); ++index) {
        const Function& function = module.functions[index];
        for (const Instruction& instruction : function.instructions) {
            require(instruction.guard == no_index || instruction.guard < function.registers.size());
            require(instruction.location == no_index || instruction.location < module.locations.size());
            check(module, function, instruction.operands);
        }
        bytes_in(module, reach_of(module, index), Space::shared);
    }
    for (const Variable& variable : module.variables) {
        require(variable.initial.size() <= variable.size);
        for (const Relocation& relocation : variable.relocations)
            require(relocation.offset + relocation.size <= variable.initial.size());
    }
    undefined_names(module);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        check(parse({reinterpret_cast<const char*>(data), size}));
        return 0;
    } catch (const ParseError&) {
        return 0;
    }
}
