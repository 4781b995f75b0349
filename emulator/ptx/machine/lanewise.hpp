// Makes a handler for a whole gang out of a function of one thread's values.
#pragma once

#include "../arithmetic/formats.hpp"
#include "gang.hpp"

#include <tuple>

namespace latecu::ptx {

/// The lane that holds a T: a number, a predicate as `bool`, or any trivially copyable type of 1, 2, 4 or 8 bytes.
template <class T>
using Lane = std::conditional_t<sizeof(T) == 8, u64, u32>;
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, u8, std::conditional_t<sizeof(T) == 2, u16, Lane<T>>>;

template <class T>
LATECU_PTX_INLINE T from_lane(Lane<T> lane) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(lane);
    else
        return std::bit_cast<T>(static_cast<BitsOf<T>>(lane));
}

template <class T>
LATECU_PTX_INLINE Lane<T> to_lane(T value) {
    if constexpr (std::is_same_v<T, bool>)
        return value ? UINT32_MAX : 0;
    else if constexpr (std::is_integral_v<T>)
        return static_cast<Lane<T>>(value);
    else
        return std::bit_cast<BitsOf<T>>(value);
}

/// Whether a function's result is linear, given that its sources are linear or uniform. `inspect` computes every lane
/// and looks.
enum class Linearity { no, yes, inspect };

/// A rule decides that for one instruction, with a `static Linearity check(const Geometry&, const RegisterValue&...
/// sources)`. A comparison's rule has instead a `static bool decide(Gang&, Slot result, bool holds_in_lane_0, const
/// RegisterValue&...)`, which sets the result and returns true if it can do so with no loop.
struct NeverLinear {};

template <class Function, class Signature = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Class, class Result, class... Arguments>
struct Lanewise<Function, Result (Class::*)(Arguments...) const> {
    static constexpr bool has_several_results = requires { std::tuple_size<Result>::value; };
    using Results = std::conditional_t<has_several_results, Result, std::tuple<Result>>;
    static constexpr std::size_t result_count = std::tuple_size_v<Results>;
    static constexpr std::array<bool, sizeof...(Arguments)> wide_sources{(sizeof(Arguments) == 8)...};
    static constexpr auto wide_results = []<std::size_t... r>(std::index_sequence<r...>) {
        return std::array<bool, result_count>{(sizeof(std::tuple_element_t<r, Results>) == 8)...};
    }(std::make_index_sequence<result_count>{});

    /// Calls the function for each active lane.
    static void by_lane(Gang& gang, const Op& op) {
        each_lane(gang, op, std::make_index_sequence<result_count>{}, std::index_sequence_for<Arguments...>{});
    }

    /// Calls it for all lanes of each active warp, in a loop that the compiler can vectorise. It may have a quicker
    /// `static unless_nan`, which is right but for the bits of a NaN.
    template <class Rule>
    static constexpr Handlers by_warp() {
        // Values of 8 and 16 bits wrap round within their lanes, so they do not stay linear.
        constexpr bool fills_lanes = (sizeof(Result) >= 4 || std::is_same_v<Result, bool>)&&(
            (sizeof(Arguments) >= 4 || std::is_same_v<Arguments, bool>)&&...);
        if constexpr (fills_lanes && !std::is_same_v<Rule, NeverLinear>)
            return handlers<Sources<std::index_sequence_for<Arguments...>>::template by_rule<Rule>>;
        else
            return vector_handlers<Sources<std::index_sequence_for<Arguments...>>::unless_uniform>;
    }

private:
    template <std::size_t... r, std::size_t... i>
    static void each_lane(Gang& gang, const Op& op, std::index_sequence<r...>, std::index_sequence<i...>) {
        const auto& function = op.state<Function>();
        const bool is_uniform = (uniform | ... | gang[op.source(i)].shape) == uniform;
        [&](const Mask lanes, const Source<Lane<Arguments>>... sources) {
            for (const unsigned lane : lanes) {
                const Results results{function(from_lane<Arguments>(sources[lane])...)};
                ((gang.scratch<Lane<std::tuple_element_t<r, Results>>>(r)[lane] = to_lane(std::get<r>(results))), ...);
            }
        }(is_uniform ? Mask::first_lanes(1) : gang.active, gang.read<Lane<Arguments>>(op.source(i), i)...);
        if (is_uniform)
            (gang.set_uniform(op.result(r), *gang.scratch<Lane<std::tuple_element_t<r, Results>>>(r)), ...);
        else
            gang.commit_all(op);
    }

    LATECU_PTX_INLINE static void one_warp(const Function function, Lane<Result>* __restrict results,
                                           const Lane<Arguments>* __restrict... sources) {
        if constexpr (requires { &Function::unless_nan; }) {
            Lane<Result> nans = 0;
            for (std::size_t lane = 0; lane < warp_size; ++lane) {
                const Result result = Function::unless_nan(from_lane<Arguments>(sources[lane])...);
                results[lane] = to_lane(result);
                nans |= arithmetic::is_nan(result) ? ~Lane<Result>{0} : 0;
            }
            if (nans == 0)
                return;
        }
        for (std::size_t lane = 0; lane < warp_size; ++lane)
            results[lane] = to_lane(function(from_lane<Arguments>(sources[lane])...));
    }

    LATECU_PTX_INLINE static void some_warps(const Function function, u32 warps, Lane<Result>* results,
                                             const Source<Lane<Arguments>>... sources) {
        for (const unsigned warp : Bits{warps})
            one_warp(function, results + warp * warp_size, sources.warp(warp)...);
    }

    template <class Indexes>
    struct Sources;

    template <std::size_t... i>
    struct Sources<std::index_sequence<i...>> {
        LATECU_PTX_INLINE static Lane<Result> at(const Op& op, std::conditional_t<true, u64, Arguments>... values) {
            return to_lane(op.state<Function>()(from_lane<Arguments>(static_cast<Lane<Arguments>>(values))...));
        }

        LATECU_PTX_INLINE static void into_spare(Gang& gang, const Op& op, u32 warps) {
            some_warps(op.state<Function>(), warps, gang.scratch<Lane<Result>>(),
                       gang.read<Lane<Arguments>>(op.slots[1 + i], i)...);
        }

        LATECU_PTX_INLINE static void unless_uniform(Gang& gang, const Op& op) {
            if ((gang[op.slots[1 + i]].shape | ...) == uniform)
                return gang.set_uniform(op.result(), at(op, gang[op.slots[1 + i]].base...));
            into_spare(gang, op, gang.active_warps);
            gang.commit(op.result());
        }

        LATECU_PTX_INLINE static const Op* in_lanes(Gang& gang, const Op& op, bool inspects) {
            into_spare(gang, op, inspects ? gang.geometry.warps : gang.active_warps);
            inspects ? gang.commit_and_inspect(op.result()) : gang.commit(op.result());
            return &op + 1;
        }

        // Most index arithmetic stays scalar, so this handler is not vectorised: that makes it cheaper to enter.
        template <class Rule>
        LATECU_PTX_INLINE static const Op* by_rule(Gang& gang, const Op& op) {
            const std::array<const RegisterValue*, sizeof...(i)> in{&gang[op.slots[1 + i]]...};
            const int shape = (in[i]->shape | ...);
            if (shape == uniform)
                return gang.set_uniform(op.result(), at(op, in[i]->base...)), &op + 1;
            Linearity linearity = Linearity::no;
            if constexpr (requires { &Rule::decide; }) {
                if (shape == linear && Rule::decide(gang, op.result(), at(op, in[i]->base...) != 0, *in[i]...))
                    return &op + 1;
            } else if (shape == linear) {
                linearity = Rule::check(gang.geometry, *in[i]...);
            }
            if (linearity == Linearity::yes) {
                using Step = std::make_signed_t<Lane<Result>>;
                const Lane<Result> base = at(op, in[i]->base...);
                gang.set_linear(op.result(), base,
                                static_cast<Step>(at(op, in[i]->base + in[i]->column_step...) - base),
                                static_cast<Step>(at(op, in[i]->base + in[i]->row_step...) - base));
                return &op + 1;
            }
            return vectorized<in_lanes>[gang.variant](gang, op, linearity == Linearity::inspect);
        }
    };
};

/// The rule for sums, differences and truncations.
struct AlwaysLinear {
    static Linearity check(const Geometry& /*geometry*/, const auto&... /*sources*/) { return Linearity::yes; }
};

/// The rule for masks and right shifts, which often leave an index linear.
struct MaybeLinear {
    static Linearity check(const Geometry& /*geometry*/, const auto&... /*sources*/) { return Linearity::inspect; }
};

/// The rule for widening a T, which stays linear unless it wraps round.
template <class T>
struct LinearIfBounded {
    static Linearity check(const Geometry& geometry, const RegisterValue& a) {
        return a.bounds<T>(geometry).are_known ? Linearity::yes : Linearity::no;
    }
};

} // namespace latecu::ptx
