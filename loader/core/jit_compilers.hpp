// Makes sure that the driver gets the JIT compilers of its own release.
//
// The driver loads them by bare name, on the way to its first PTX. If the system's loader answers with those of another
// release, the process crashes. Loading the right ones first settles the answer, but takes longer than loading the
// driver itself, so until `cuInit` it is done only where the system's loader would not get there by itself.
#pragma once

#include "loader/core/find_driver.hpp"

namespace latecu::detail {

/// Loads the compilers that lie beside the driver if the system's loader would find others first, and optionally also
/// if it would find none.
void load_compilers(const DriverFacts& facts, bool even_if_none_is_found) noexcept;

/// Does both, and loads the PTX compiler in any case, since the prediction can be wrong: the system's loader keeps the
/// library path with which the process started, for one.
void load_compilers_for_init(const DriverFacts& facts) noexcept;

/// The damaged or mismatched PTX compiler that the driver is bound to get; empty if all is well.
String mismatched_compiler(const DriverFacts& facts) noexcept;

} // namespace latecu::detail
