// Inspects the program and the shared libraries that are loaded in the process.
#pragma once

#include "loader/core/string.hpp"

#include <link.h>

#include <span>
#include <string_view>

namespace latecu::detail::os {

/// Calls `visit` with each loaded object, the program first, until it returns true. It may not load anything.
template <class Visit>
void find_loaded(Visit visit) noexcept {
    dl_iterate_phdr([](dl_phdr_info* object, std::size_t,
                       void* data) { return static_cast<int>((*static_cast<Visit*>(data))(*object)); },
                    &visit);
}

/// A text from a loaded object's dynamic section, such as its DT_SONAME; empty if it has none. A tag may repeat.
const char* dynamic_text(const dl_phdr_info& object, int tag, int index = 0) noexcept;

/// An address in the binary that `calling_binary(index)` names; null past the last.
const void* calling_address(int index) noexcept;

/// What $ORIGIN means in the library that holds an address; empty if the linker does not say.
String linker_origin(const void* address) noexcept;

} // namespace latecu::detail::os
