// The waits that latecu makes of its own accord, before it takes memory away. None spoils a capture on another thread.
#pragma once

#include "api/core/call.hpp"

namespace latecu::detail {

/// How a wait ended.
struct Waited {
    sys::Result result = sys::success;
    const char* function = "";

    bool was_forbidden_by_capture() const noexcept { return result == sys::error_stream_capture_unsupported; }

    /// For Resource::prepare_to_destroy(). Failures other than a capture are reported, since time would not cure them.
    bool allows_end() const noexcept;
};

/// Waits for all the work in a context, which must be current.
[[nodiscard]] Waited wait_for_context(sys::Context context) noexcept;

/// The same by the driver's own wait, the only kind after which a pool lets go of what was freed before it.
[[nodiscard]] Waited synchronize_context(sys::Context context) noexcept;

/// Waits for a stream of the current context.
[[nodiscard]] Waited wait_for_stream(sys::Stream stream) noexcept;

} // namespace latecu::detail
