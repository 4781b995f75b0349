// Compilers read memory that the source does not. They widen the loads of neighbouring fields into one vector, and they
// load a variable ahead of the test that guards it. Such a read may meet another thread's write, and do no harm.
#pragma once

#include "../syntax/tree.hpp"

#include <unordered_map>

namespace latecu::ptx {

class InventedReads {
public:
    explicit InventedReads(const Module& module) : module_(module) {}

    /// Whether these bytes, of those that an instruction reads, may be the compiler's own idea.
    bool include(const Instruction& instruction, std::size_t offset, std::size_t size);

    /// `conditional` is for a value that counts only by way of a choice, or of a test that is joined to another.
    enum class Use : std::uint8_t { none, conditional, certain };

private:
    void study_function_of(const Instruction& instruction);

    const Module& module_;
    std::unordered_map<const Operand*, Use> uses_; ///< Of each result, in the functions that have been studied.
};

} // namespace latecu::ptx
