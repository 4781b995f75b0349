// The driver's functions, and what each is allowed.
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

struct Entry {
    Export which{};
    std::string_view name;   ///< It ends in a NUL.
    std::string_view family; ///< The name with no suffix.
    int since = 0;
    AnyFunction model = nullptr;
    bool per_thread = false;
    bool always_works = false;  ///< Before cuInit, in a callback, and at exit.
    bool ignores_fault = false; ///< It concerns the machine or the thread, and not a context.
    bool releases = false;      ///< It does its work even as it fails, so that failing it is not in itself a leak.
};

std::span<const Entry> entries();

/// The functions that concern the driver itself.
void model_driver(Model& cu);

} // namespace latecu::emulator
