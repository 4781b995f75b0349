// The two tables that the drop-in's assembly exports jump through, and the function that fills them on the first call.
#include "loader/core/table.hpp"

#include <atomic>
#include <cstring>

namespace {

using namespace latecu;
using AtomicFunction = std::atomic<detail::AnyFunction>;

#define LATECU_ENTRY(name, ...) "cu" #name "\0"
constexpr char extra_names[] =
#include "support/generated/legacy.inc"
#include "support/generated/undeclared.inc"
    ;
#undef LATECU_ENTRY

constexpr std::size_t count_extra_names() {
    std::size_t count = 0;
    for (const char c : extra_names)
        count += c == '\0';
    return count - 1;
}

// In the order of exports.S: cuInit, and then the exports that are not in the table.
constinit AtomicFunction extras[1 + count_extra_names()] = {};

sys::Result init(unsigned int flags) {
    detail::before_init();
    return driver().Init(flags);
}

} // namespace

extern "C" {

// Both are null until the first call. Exports read the entries anew each time, so they follow tracing's changes.
constinit std::atomic<const sys::Table*> latecu_dropin_entries = nullptr;
constinit std::atomic<const AtomicFunction*> latecu_dropin_extras = nullptr;

// Threads may race through here. The loader lets one of them load, and they all store the same values.
void latecu_dropin_bind() noexcept {
    AtomicFunction* slot = extras;
    *slot++ = reinterpret_cast<detail::AnyFunction>(init);
    for (const char* name = extra_names; *name != '\0'; name += std::strlen(name) + 1)
        *slot++ = detail::resolve(name);
    latecu_dropin_extras = extras;
    latecu_dropin_entries = &driver();
}
}
