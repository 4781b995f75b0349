// The one door into the model.
#pragma once

#include "emulator/driver/core/model.hpp"

namespace latecu::sim {

/// The position of each export, in Model and in the gate's own lists.
enum class Export : std::size_t {
#define LATECU_ENTRY(name, since, parameters, arguments, names) name,
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
    count
};

using AnyFunction = void (*)();

/// Counts a call, applies the failures and the rules that all calls share, and then has `invoke` call the model.
sys::Result pass_gate(Export which, void (*invoke)(AnyFunction, const void* closure), const void* closure) noexcept;

/// The exported function itself.
AnyFunction export_address(Export which);

} // namespace latecu::sim
