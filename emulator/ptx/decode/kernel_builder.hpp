// Decodes a kernel and every function that it may call, and joins them into one DecodedKernel.
#pragma once

#include "decoder.hpp"

#include <deque>
#include <map>

namespace latecu::ptx {

/// Throws a Fault if the kernel reaches something that is not implemented.
std::unique_ptr<DecodedKernel> decode_kernel(const Module& module, Index function, const InstructionSet& instructions,
                                             bool is_instrumented);

/// What the decoders of one kernel's functions share.
class KernelBuilder {
public:
    KernelBuilder(const Module& source, const InstructionSet& set, DecodedKernel& into)
        : module(source), instructions(set), code(into) {}

    void link(Index kernel);

    /// The function's index in DecodedKernel::routines. A new one is queued for decoding.
    Index routine_of(Index function);
    /// A routine whose frame has only its parameters and results.
    Routine signature_of(Index function) const;
    /// The entry in DecodedKernel::pointer_targets for a call through a pointer. Its functions are queued for decoding.
    Index pointer_targets_of(const Call& call);

    Value value_of(const PreloadedValue& preloaded);
    u64 place_in_shared(Index variable);
    PreloadedValue dynamic_shared(const Variable& variable, u64 offset);

    const Module& module;
    const InstructionSet& instructions;
    DecodedKernel& code;
    std::size_t inlined_instructions = 0;

private:
    /// The sizes of a function's parameters, and of its results.
    using Sizes = std::array<std::vector<u32>, 2>;
    struct Targets {
        std::vector<Index> functions;
        Index index = no_index; ///< Into DecodedKernel::pointer_targets, once a call has needed it.
    };

    static Sizes sizes_of(const std::vector<FrameRange>& parameters, const std::vector<FrameRange>& results);
    std::map<Sizes, Targets> find_pointer_targets() const;
    bool uses_shared_memory_by_number() const;
    /// The size of the redzone after the last shared variable so far.
    u64 shared_redzone() const;

    std::deque<IrFunction> functions_; ///< By routine.
    std::map<Index, Index> routines_;
    std::optional<std::map<Sizes, Targets>> pointer_targets_;
    std::map<PreloadedValue, Value> preloaded_values_;
    std::map<Index, u64> shared_places_;
    u64 dynamic_alignment_ = 16;
    bool names_dynamic_shared_ = false;
};

/// Lays the functions out as ops, and replaces their values by slots.
void assemble(std::deque<IrFunction>& functions, DecodedKernel& code);

} // namespace latecu::ptx
