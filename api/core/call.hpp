// Calling the driver and checking the result. A wrapper throws in one of two ways: fail() when the driver returned an
// error, and refuse() when latecu rejects a request without asking it.
#pragma once

#include "api/core/capture_mode.hpp"
#include "loader/core/entries.hpp"
#include "loader/core/table.hpp"
#include "support/text.hpp"

#include <latecu/error.hpp>

#include <string_view>
#include <utility>

namespace latecu::detail {

/// Throws the Error for a driver's result. `details` are further sentences on this particular call.
[[noreturn]] void fail(sys::Result result, const char* function, std::string_view details = {});

/// Throws the Error for a request that is known to be wrong without asking the driver.
[[noreturn]] void refuse(const char* operation, std::string_view reason, sys::Result code = sys::error_invalid_value);

/// Throws if the driver is too old for an option, which the driver itself would only call an invalid value.
void require_version(const char* operation, const char* option, int version);

/// Whether the driver can run PTX but no machine code, as the simulator does.
bool runs_only_ptx() noexcept;

/// Passes a failure that cannot be thrown to the error handler, unless it only follows from the process's exit or
/// from a kernel fault that was reported before.
void report(sys::Result result, const char* function) noexcept;
void report(const Error& error) noexcept;

// Each of the following takes an entry of the table, as in call<&Driver::StreamQuery>(stream). They do not load the
// driver: a wrapper gets here only by way of a Device or another object, which has.

template <auto entry>
const char* name_of() noexcept {
    return entry_name(entry_index(entry));
}

template <auto entry>
bool has() noexcept {
    return table.has(entry);
}

template <auto entry, class... Args>
[[nodiscard]] sys::Result try_call(Args... arguments) noexcept {
    if constexpr (needs_relaxed_mode<entry>) {
        const RelaxedCaptureMode relaxed;
        return (table.*entry)(arguments...);
    } else {
        return (table.*entry)(arguments...);
    }
}

template <auto entry, class... Args>
void call(Args... arguments) {
    if (const sys::Result result = try_call<entry>(arguments...); result != sys::success) [[unlikely]]
        fail(result, name_of<entry>());
}

/// Calls a function whose first parameter is its output, and returns that.
template <class Output, auto entry, class... Args>
Output ask(Args... arguments) {
    Output output{};
    call<entry>(&output, arguments...);
    return output;
}

/// Calls a function that answers "done" or "not yet".
template <auto entry, class... Args>
bool is_ready(Args... arguments) {
    const sys::Result result = try_call<entry>(arguments...);
    if (result != sys::success && result != sys::error_not_ready) [[unlikely]]
        fail(result, name_of<entry>());
    return result == sys::success;
}

/// The call for destructors.
template <auto entry, class... Args>
void call_or_report(Args... arguments) noexcept {
    if (const sys::Result result = try_call<entry>(arguments...); result != sys::success) [[unlikely]]
        report(result, name_of<entry>());
}

/// Converts a count to the narrower type that the driver takes. Throws if it does not fit.
template <class Narrow>
Narrow narrow(std::size_t value, const char* operation, const char* what) {
    if (!std::in_range<Narrow>(value))
        refuse(operation, text("{} is {}, which is more than the driver can take", what, value));
    return static_cast<Narrow>(value);
}

inline sys::Deviceptr device_address(const void* pointer) noexcept {
    return reinterpret_cast<sys::Deviceptr>(pointer);
}

inline void* as_pointer(sys::Deviceptr address) noexcept {
    return reinterpret_cast<void*>(address);
}

} // namespace latecu::detail
