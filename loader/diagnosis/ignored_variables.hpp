// Finds the LATECU_ variables whose values were not understood, for the report.
#pragma once

#include <latecu/probe.hpp>

namespace latecu::detail {

/// The library's own, and then the simulator's if that is the driver.
std::vector<IgnoredVariable> find_ignored_variables();

/// "LATECU_CPU=gpu was ignored: ... was expected."
std::string ignored_variable_sentence(const IgnoredVariable& variable);

} // namespace latecu::detail
