// Recognises the loads that a compiler may have added, so that the race check does not report them. Compilers widen the
// loads of neighbouring fields into one vector, and load a variable ahead of the test that guards it. Such a load may
// race with another thread's write, and do no harm.
#pragma once

#include "../../syntax/tree.hpp"

#include <unordered_map>

namespace latecu::ptx {

class SpeculativeLoads {
public:
    explicit SpeculativeLoads(const Module& module) : module_(module) {}

    /// Whether these bytes, of those that an instruction reads, may be ones that the source code does not read.
    bool may_be_speculative(const Instruction& instruction, std::size_t offset, std::size_t size);

    /// `conditional` is for a value that counts only by way of a choice, or of a test that is joined to another.
    enum class Use : std::uint8_t { none, conditional, certain };

private:
    void analyze_function_of(const Instruction& instruction);

    const Module& module_;
    std::unordered_map<const Operand*, Use> uses_; ///< Of each result, in the functions that have been analysed.
};

} // namespace latecu::ptx
