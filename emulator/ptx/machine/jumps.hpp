// The handlers of the ops that end a basic block: jumps, branches, jump tables and exit.
#pragma once

#include "gang.hpp"

namespace latecu::ptx {

/// The state of `jump`, which uses the first, and of `branch`.
struct Destinations {
    const Op *if_true, *if_false;
};

inline const Op* jump_to(Gang& gang, const Op& from, const Op* to) {
    return to > &from ? gang.go_to(to) : gang.go_back_to(from, to, &from - to + 1);
}

inline const Op* jump(Gang& gang, const Op& op) {
    return jump_to(gang, op, op.state<Destinations>().if_true);
}

inline const Op* branch(Gang& gang, const Op& op) {
    const auto [if_true, if_false] = op.state<Destinations>();
    if (const RegisterValue& condition = gang[op.source()]; condition.shape == uniform)
        return jump_to(gang, op, static_cast<u32>(condition.base) != 0 ? if_true : if_false);
    const Mask taken = gang.where(op.source());
    if (!taken || taken == gang.active)
        return jump_to(gang, op, taken ? if_true : if_false);
    return gang.split(op, taken, if_true, if_false);
}

/// Its state is a span of the ops that the index in its source chooses from.
inline const Op* jump_by_table(Gang& gang, const Op& op) {
    const auto table = op.state<std::span<const Op* const>>();
    const auto indexes = gang.read<u32>(op.source(), 0);
    std::ptrdiff_t cost = 0;
    for (Mask rest = gang.active; rest;) {
        const u32 index = indexes[rest.first()];
        if (index >= table.size())
            gang.fail(op, rest.first(), Finding::Kind::illegal_instruction,
                      "'brx.idx' is given index " + std::to_string(index) + " of " + std::to_string(table.size()) +
                          " labels");
        Mask alike;
        for (const unsigned lane : rest)
            if (indexes[lane] == index)
                alike.add(lane);
        gang.park(table[index], alike);
        cost = std::max(cost, &op - table[index] + 1);
        rest -= alike;
    }
    return cost > 0 ? gang.resume_after(op, cost) : gang.resume();
}

inline const Op* exit_thread(Gang& gang, const Op& /*op*/) {
    return gang.exit();
}

} // namespace latecu::ptx
