// Opening a library together with what it needs, all from one installation.
//
// The system's loader takes a dependency from wherever it first finds the name, and LD_LIBRARY_PATH outranks the
// library's own folder. But it takes one that is loaded already without looking, so the right ones are loaded first.
#pragma once

#include "loader/search/description.hpp"

namespace latecu::detail {

/// The loaded library that has one of these names; empty if there is none.
String resident_library(std::span<const char* const> names) noexcept;

/// Loads a candidate after its dependencies, which become part of the trial. On failure the attempt says why, unless
/// the trial is blocked.
void* open_with_dependencies(Attempt& attempt, Trial& trial, const LibraryDescription& description,
                             int wanted_major) noexcept;

} // namespace latecu::detail
