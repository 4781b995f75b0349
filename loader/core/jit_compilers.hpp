// Giving the driver its own JIT compilers.
//
// The driver loads them by bare name, on the way to its first PTX. If the system's loader answers with those of another
// release, the process crashes. Loading the right ones first settles the answer, but takes longer than loading the
// driver itself, so until `cuInit` it is done only where the system's loader would not get there by itself.
#pragma once

#include "loader/core/find_driver.hpp"

namespace latecu::detail {

/// Loads the compilers beside the driver if others would be found first or, when `urgent`, if none would.
void load_compilers(const DriverFacts& facts, bool urgent) noexcept;

/// The same, urgently, and the PTX compiler in any case. What the system's loader will do can only be predicted: it
/// keeps the library path with which the process started, for one.
void load_compilers_for_init(const DriverFacts& facts) noexcept;

/// The damaged or mismatched PTX compiler that the driver is bound to get; empty if all is well.
String foreign_compiler(const DriverFacts& facts) noexcept;

} // namespace latecu::detail
