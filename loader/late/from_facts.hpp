// The public face of a search that was made from a description.
#pragma once

#include "loader/search/library.hpp"

#include <latecu/late_library.hpp>

namespace latecu::detail {

struct LateLibraryAccess {
    /// A copy of the facts.
    static LateLibrary from_facts(const LibraryFacts& facts);

    /// For `os::find_symbol`; null if nothing was loaded.
    static void* handle(const LateLibrary& library) noexcept { return library.handle_; }
};

} // namespace latecu::detail
