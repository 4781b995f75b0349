// Which checks kernels run under, with the shuffle seed and the instruction budget.
#pragma once

#include <latecu/sim/interface.hpp>

#include <string_view>

namespace latecu::emulator {

struct CheckSettings {
    sim::Checks checks;
    std::uint64_t seed = 0, budget = 0;
};

/// Writes one line to standard error.
void print_finding(std::string_view finding);

} // namespace latecu::emulator
