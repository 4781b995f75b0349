// Decodes a kernel and all that it may call, and joins them into one piece of code.
#pragma once

#include "decoder.hpp"

#include <deque>
#include <map>

namespace latecu::ptx {

/// Throws a Fault.
std::unique_ptr<Code> decode_kernel(const Module& module, Index function, const InstructionSet& instructions);

/// What the decoders of one kernel's functions share.
class Linker {
public:
    Linker(const Module& source, const InstructionSet& set, Code& into)
        : module(source), instructions(set), code(into) {}

    void link(Index kernel);

    /// The function will be decoded in its turn.
    Index routine_of(Index function);
    /// A routine whose frame has only its parameters and results.
    Routine signature_of(Index function) const;
    /// The entry in Code::pointer_targets for a call through a pointer. Its functions will be decoded in their turn.
    Index pointer_targets_of(const Call& call);

    Value value_of(const Preset& preset);
    u64 place_in_shared(Index variable);
    Preset dynamic_shared(const Variable& variable, u64 offset);

    const Module& module;
    const InstructionSet& instructions;
    Code& code;
    std::size_t inlined_instructions = 0;

private:
    /// The sizes of a function's parameters, and of its results.
    using Sizes = std::array<std::vector<u32>, 2>;
    struct Targets {
        std::vector<Index> functions;
        Index index = no_index; ///< Into Code::pointer_targets, once a call has needed it.
    };

    static Sizes sizes_of(const std::vector<Extent>& parameters, const std::vector<Extent>& results);
    std::map<Sizes, Targets> find_pointer_targets() const;
    bool uses_shared_memory_by_number() const;

    std::deque<Draft> drafts_; ///< By routine.
    std::map<Index, Index> routines_;
    std::optional<std::map<Sizes, Targets>> pointer_targets_;
    std::map<Preset, Value> presets_;
    std::map<Index, u64> shared_places_;
    u64 dynamic_alignment_ = 16;
    bool names_dynamic_shared_ = false;
};

/// Lays the drafts out as ops, and gives their values slots.
void assemble(std::deque<Draft>& drafts, Code& code);

} // namespace latecu::ptx
