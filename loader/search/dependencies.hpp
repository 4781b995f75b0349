// Loads a library together with its dependencies, all from one installation.
//
// The dynamic linker takes a dependency from wherever it first finds the name, and LD_LIBRARY_PATH outranks the
// library's own folder. But it takes one that is loaded already without looking, so the right ones are loaded first.
#pragma once

#include "loader/search/description.hpp"

namespace latecu::detail {

/// The path of the loaded library that has one of these names; empty if there is none.
String find_loaded_library(std::span<const char* const> names) noexcept;

/// Loads a candidate after its dependencies, which become part of the trial. On failure the attempt says why, unless
/// the trial is blocked.
void* open_with_dependencies(Attempt& attempt, Trial& trial, const LibraryDescription& description,
                             int wanted_major) noexcept;

} // namespace latecu::detail
