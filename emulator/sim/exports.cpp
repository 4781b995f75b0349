// Every export of the newest driver. Each level is linked with a list that hides those that came after it.
#include "emulator/sim/gate.hpp"

namespace latecu::sim {
namespace {

template <class Function>
struct Door;

template <class... Args>
struct Door<void (*)(Args...)> {
    Export which;

    sys::Result operator()(Args... args) const {
        const auto call = [&](AnyFunction function) { reinterpret_cast<void (*)(Args...)>(function)(args...); };
        const auto invoke = [](AnyFunction function, const void* closure) {
            (*static_cast<decltype(&call)>(closure))(function);
        };
        return pass_gate(which, invoke, &call);
    }
};

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LATECU_ENTRY(name, since, parameters, arguments, names)                                                        \
    extern "C" sys::Result cu##name parameters {                                                                       \
        return Door<decltype(Model::name)>{Export::name} arguments;                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY

AnyFunction export_address(Export which) {
    static const AnyFunction addresses[] = {
#define LATECU_ENTRY(name, since, parameters, arguments, names) reinterpret_cast<AnyFunction>(cu##name),
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
    };
    return addresses[static_cast<std::size_t>(which)];
}

} // namespace latecu::sim
