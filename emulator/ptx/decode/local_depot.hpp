// LLVM, and so nvcc, packs all of a function's local variables into one array, its depot. This finds them again, and
// moves them apart so that an overrun from one lands in a redzone and not in the next.
#pragma once

#include "../code/decoded_kernel.hpp"

namespace latecu::ptx {

/// The compiler takes a variable's address by `add.u64` of a constant to the depot's, and uses that for nothing else.
class LocalDepot {
public:
    /// It has no variables unless the function has a depot, and uses it only as LLVM does.
    LocalDepot(const Module& module, const Function& function);

    bool is(Index variable) const { return !variables_.empty() && variable == depot_; }
    /// Where they are once they have been moved, in rising order.
    const std::vector<PlacedVariable>& variables() const { return variables_; }
    /// An operand's `value`, which has been moved too if it is an offset into the depot.
    u64 value_of(const Instruction& instruction, const Operand& operand) const;

private:
    bool is_pointer(const Operand& operand) const;
    bool takes_address(const Instruction& instruction) const;
    bool names_depot(const Operand& operand) const;
    bool understands(const Instruction& instruction, u64 size);

    Index depot_ = no_index;
    Index local_pointer_ = no_index, generic_pointer_ = no_index; ///< The registers that hold its address.
    std::vector<u64> starts_;                                     ///< Where the compiler put each variable.
    std::vector<PlacedVariable> variables_;
};

/// The size of the redzone after a local variable.
u64 local_redzone(u64 size);

} // namespace latecu::ptx
