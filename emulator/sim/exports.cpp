// Every export of the newest driver. Each version is linked with a list that hides those that came after it.
#include "emulator/sim/simulator.hpp"

namespace latecu::emulator {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LATECU_ENTRY(name, since, parameters, arguments, names)                                                        \
    extern "C" sys::Result cu##name parameters {                                                                       \
        return EntryPoint<decltype(Model::name)>{Export::name} arguments;                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY

AnyFunction Simulator::export_address(Export which) const {
    static const AnyFunction addresses[] = {
#define LATECU_ENTRY(name, since, parameters, arguments, names) reinterpret_cast<AnyFunction>(cu##name),
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
    };
    return addresses[static_cast<std::size_t>(which)];
}

} // namespace latecu::emulator
