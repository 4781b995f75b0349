// The driver's exports where there is no assembly for them. They are larger, and a call costs a few cycles more.
#include "loader/core/table.hpp"

namespace sys = latecu::sys;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LATECU_ENTRY(name, since, parameters, arguments, parameter_names)                                              \
    extern "C" sys::Result cu##name parameters {                                                                       \
        if constexpr (std::string_view(#name) == "Init")                                                               \
            latecu::detail::before_init();                                                                             \
        return latecu::driver().name arguments;                                                                        \
    }
#include "support/generated/entries.inc"
#undef LATECU_ENTRY

// No 64-bit program has a use for these, so they are not worth a table.
#define LATECU_ENTRY(name, since, parameters, arguments, parameter_names)                                              \
    extern "C" sys::Result cu##name parameters {                                                                       \
        return reinterpret_cast<decltype(&cu##name)>(latecu::detail::resolve("cu" #name)) arguments;                   \
    }
#include "support/generated/legacy.inc"
#include "support/generated/undeclared.inc"
// NOLINTEND(bugprone-macro-parentheses)
