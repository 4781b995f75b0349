// An op is one step of the interpreter: a handler to call, the registers that it uses, and a little state.
#pragma once

#include "../host/observer.hpp"
#include "../simd/vectors.hpp"

#include <new>
#include <type_traits>

namespace latecu::ptx {

class Gang;
struct Op;

/// An index into a gang's register file. PTX registers that are never live together may share one.
using Slot = u32;

/// Runs an op for a gang's active lanes. It returns the next op, or null if no lane can go on.
using Handler = const Op*(Gang&, const Op&);
using Handlers = Variants<Handler>;

/// An instruction is decoded into any number of ops, usually one.
struct Op {
    /// The constants that the decoder stored for the handler.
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

/// Makes Handlers of a function. `body` is either a Handler, or returns nothing and falls through to the next op.
template <auto body>
inline constexpr Handlers handlers{run_body<body>, run_body<body>, run_body<body>};
template <auto body>
inline constexpr Handlers vector_handlers = vectorized<run_body<body>>;

} // namespace latecu::ptx
