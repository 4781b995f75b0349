// The driver's exports, and the traits that decide when each may be called.
#pragma once

#include "emulator/driver/core/model.hpp"
#include "emulator/driver/core/personality.hpp"

#include <span>
#include <string_view>

namespace latecu::emulator {

/// The position of each export, in Model and among the entries.
enum class Export : std::size_t {
#define LATECU_ENTRY(name, since, parameters, arguments, names) name,
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
    count
};

constexpr auto export_count = static_cast<std::size_t>(Export::count);

/// One export. Its traits come from tools/generate/written/traits.json, which says what each means.
struct Entry {
    /// Its function in the Model; null if it is not modelled.
    AnyFunction implementation() const;
    /// Whether the null stream means the calling thread's own: a _ptds or _ptsz variant.
    bool is_per_thread() const { return which != plain; }

    Export which;
    Export plain;            ///< The same function for the legacy default stream.
    std::string_view name;   ///< It ends in a NUL.
    std::string_view family; ///< The name with no suffix.
    int since;
    bool always_works = false;
    bool ignores_fault = false;
    bool releases = false;
    bool allocates = false;
    bool unsafe_during_capture = false;
};

std::span<const Entry> entries();

/// The functions that concern the driver itself.
void model_driver(Model& cu);

} // namespace latecu::emulator
