// A decoded kernel.
#pragma once

#include "../host/observer.hpp"
#include "../syntax/tree.hpp"
#include "vectors.hpp"

#include <new>
#include <type_traits>

namespace latecu::ptx {

class Gang;
struct Op;

/// A place in a gang's registers. The PTX registers that share one are never needed at the same time.
using Slot = u32;

/// Runs an op for a gang's active lanes. It returns the next op, or null if no lane can go on.
using Handler = const Op*(Gang&, const Op&);
using Handlers = Variants<Handler>;

/// One step of the machine. An instruction becomes none, one or a few.
struct Op {
    /// What the decoder left for the handler.
    template <class State>
    const State& state() const {
        return *std::launder(reinterpret_cast<const State*>(storage));
    }
    template <class State>
    void set_state(const State& state) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a state may be a pointer.
        static_assert(sizeof(State) <= sizeof storage && std::is_trivially_copyable_v<State>, "see Decoder::keep");
        new (storage) State(state);
    }
    Slot result(unsigned i = 0) const { return slots[i]; }
    Slot source(unsigned i = 0) const { return slots[results + i]; }

    Handlers run{};
    const Slot* slots = nullptr; ///< The results, then the sources.
    alignas(u64) std::byte storage[24]{};
    Site site = 0;
    u16 results = 0, sources = 0;
};

template <auto body>
LATECU_PTX_INLINE const Op* run_body(Gang& gang, const Op& op) {
    if constexpr (std::is_void_v<decltype(body(gang, op))>) {
        body(gang, op);
        return &op + 1;
    } else {
        return body(gang, op);
    }
}

/// `body` is a Handler, or returns nothing and is followed by the next op.
template <auto body>
inline constexpr Handlers handlers{run_body<body>, run_body<body>, run_body<body>};
template <auto body>
inline constexpr Handlers vector_handlers = vectorized<run_body<body>>;

/// A register that is set before a block starts, and never written.
struct Preset {
    enum class Kind : u8 {
        constant,
        variable,       ///< Launch::variables[index], plus `value`.
        parameter,      ///< The `type` at offset `value` of the kernel's parameters.
        special,        ///< As in an Operand.
        dynamic_shared, ///< Where dynamic shared memory starts, plus `value`.
        computed        ///< By Code::prologue. Its `type` is `b32` or `b64`.
    };
    auto operator<=>(const Preset&) const = default; // NOLINT(modernize-use-nullptr): it means the 0 in `<=> 0`.

    Kind kind{};
    Type type{};
    Index index = 0;
    u64 value = 0;
};

/// Bytes in a function's frame, which is in local memory.
struct Extent {
    u32 offset = 0, size = 0;
};

/// A function of the kernel's, or the kernel.
struct Routine {
    Index function = 0;
    u64 address = 0;
    const Op* entry = nullptr;
    u32 length = 0;
    u32 frame_bytes = 0, frame_alignment = 16;
    u32 stack_bytes = 0; ///< The least that a GPU's frame would take: it passes arguments in registers.
    std::vector<Extent> parameters, results;
    std::string refusal; ///< Why it has no code, if it has none. Only a call through a pointer finds that out.
};

struct SharedVariable {
    std::string_view name;
    u64 address = 0, size = 0;
};

struct Code {
    Place place(Site site) const;
    std::string name() const { return std::string(module->functions[routines.front().function].name); }

    const Module* module = nullptr;
    std::vector<Routine> routines; ///< The kernel is first.
    /// For each signature that is called through a pointer: the routines that have it, in the order of their functions.
    std::vector<std::vector<Index>> pointer_targets;
    /// Callees come before their callers, and the whole of a loop before what follows it. So lanes that have parted
    /// meet again if those at the earliest op always run first.
    std::vector<Op> ops;
    std::vector<Op> prologue; ///< Runs for all lanes once a launch, when the other presets are set.
    std::vector<u64> needed;  ///< For each op, bit `slot % 64` of each slot that a lane waiting there may still read.
    std::vector<const Instruction*> sites;

    /// The slots are the presets, then those of 32 bits, then those of 64.
    std::vector<Preset> presets;
    u32 narrow_slots = 0, wide_slots = 0;
    u32 most_results = 2, most_sources = 4; ///< Of one op, or else as many as any handler may count on.

    u64 parameter_bytes = 0;
    std::vector<SharedVariable> shared_variables;
    u64 shared_start = 0, shared_end = 0, dynamic_shared_start = 0;
    u64 callee_frame_bytes = 0;          ///< The frames of its deepest chain of calls, if none of them recurses.
    u64 static_stack_bytes = 0;          ///< The sum of Routine::stack_bytes.
    bool has_dynamic_stack = false;      ///< Whether it has recursion or `alloca`.
    bool uses_heap = false;              ///< Whether it calls `malloc`.
    bool moves_stack = false;            ///< Whether it has calls or `alloca`.
    bool has_elaborate_barriers = false; ///< Any but `__syncthreads`.
    bool polls = false;                  ///< Whether it reads memory in a way that could wait for another thread.

    std::vector<Slot> operands;                    ///< What Op::slots points into.
    std::vector<std::shared_ptr<const void>> kept; ///< What the ops' states point to.
};

/// Where an instruction is.
Place place_of(const Module& module, const Instruction& instruction);
/// What a pointer to one of Module::functions holds.
u64 address_of_function(const Module& module, Index function);
/// The function that an address stands for, if it stands for any.
inline Index function_at(u64 address) {
    return static_cast<Index>(address >> 4);
}

/// Generic addresses of what is not global memory. No host has addresses as high.
namespace window {
inline constexpr u64 size = u64{1} << 32;
inline constexpr u64 shared = u64{0x10} << 56, local = u64{0x11} << 56, parameters = u64{0x12} << 56;
inline constexpr u64 functions = u64{0x13} << 56;
inline constexpr u64 grid = u64{0x14} << 56; ///< What a cooperative grid synchronises through.
} // namespace window

/// Where shared variables start. As on a GPU, cooperative groups may use what lies before.
inline constexpr u64 reserved_shared_bytes = 1024;
/// Where a kernel's parameters start in their space. Lower addresses are a function's, which are in local memory.
inline constexpr u64 first_parameter = u64{1} << 30;
inline constexpr u64 most_local_bytes = u64{1} << 20, most_shared_bytes = u64{1} << 24;

} // namespace latecu::ptx
