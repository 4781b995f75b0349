// Waiting for a context or a stream, as latecu must before it unmaps memory, without invalidating a capture that it can
// see.
#pragma once

#include "api/core/call.hpp"

namespace latecu::detail {

/// The result of a wait, and the driver function that gave it.
struct WaitResult {
    sys::Result result = sys::success;
    const char* function = "";

    bool was_forbidden_by_capture() const noexcept { return result == sys::error_stream_capture_unsupported; }

    /// For Resource::prepare_to_destroy(). Failures other than a capture are reported, since time would not cure them.
    bool allows_destruction() const noexcept;
};

/// Waits for all the work in a context, which must be current.
[[nodiscard]] WaitResult wait_for_context(sys::Context context) noexcept;

/// The same by cuCtxSynchronize, after which pools can release what was freed before it. This does invalidate the
/// capture of a non-blocking stream that latecu did not make.
[[nodiscard]] WaitResult synchronize_context(sys::Context context) noexcept;

/// Waits for a stream of the current context.
[[nodiscard]] WaitResult wait_for_stream(sys::Stream stream) noexcept;

} // namespace latecu::detail
