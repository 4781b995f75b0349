// How the wrappers report failure.
#pragma once

#include <latecu/sys/types.hpp>

#include <stdexcept>
#include <string>

// The one class that a static build exports, so that an Error thrown in one plugin is caught in another.
#if defined(__GNUC__) && !defined(_WIN32)
#define LATECU_DETAIL_VISIBLE [[gnu::visibility("default")]]
#else
#define LATECU_DETAIL_VISIBLE
#endif

namespace latecu {

namespace detail {
bool loses_context(sys::Result result) noexcept;
} // namespace detail

/// What every wrapper throws. what() says what failed, why, and what can be done about it.
class LATECU_DETAIL_VISIBLE Error : public std::runtime_error {
public:
    Error(sys::Result code, const char* function, const std::string& message)
        : std::runtime_error(message), code_(code), function_(function) {}

    /// The driver's code, or the nearest one where latecu refused before calling the driver.
    sys::Result code() const noexcept { return code_; }

    /// The export that failed ("cuMemAlloc_v2"), or the operation that latecu refused ("copy").
    const char* function() const noexcept { return function_; }

    /// Whether a kernel's fault or the hardware's has ended the context. Every later call then fails in the same way,
    /// and only a new process can use the GPU again.
    bool is_context_lost() const noexcept { return detail::loses_context(code_); }

private:
    sys::Result code_;
    const char* function_;
};

/// Hears of failures that cannot be thrown: those in a destructor, and exceptions that leave a stream callback.
/// It may be called on any thread.
using ErrorHandler = void (*)(const Error&);

/// Installs a handler and returns the one before it. Without one, which is the default, such failures are dropped.
ErrorHandler set_error_handler(ErrorHandler handler) noexcept;

/// Throws an Error unless `result` is success; for calls made directly through driver().
/// `function` must outlive the exception, as a string literal does. Where `check` is a macro, as in Unreal Engine,
/// call it as it is declared here: `(latecu::check)(...)`.
void(check)(sys::Result result, const char* function);

} // namespace latecu
