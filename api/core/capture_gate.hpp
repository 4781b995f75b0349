// Keeping out of other threads' captures. Using a stream that is being captured, or waiting for its context, spoils the
// capture. Asking first is not enough, since one may begin between the question and the call: these close that gap.
#pragma once

#include "api/core/capture_mode.hpp"
#include "support/listed.hpp"

#include <latecu/sys/types.hpp>

namespace latecu::detail {

/// While one lives, latecu brings no stream into a capture. It takes no lock, and is only for calls that return at
/// once. A thread may have one at a time.
class CapturesHeld {
public:
    CapturesHeld() noexcept;
    CapturesHeld(const CapturesHeld&) = delete;
    CapturesHeld& operator=(const CapturesHeld&) = delete;
    ~CapturesHeld();

    /// Whether using a stream of the current context would join or spoil a capture, whoever began it.
    bool is_in_capture(sys::Stream stream) const noexcept;
};

/// The other side: surrounds a call that may bring a stream into a capture.
class EnteringCapture {
public:
    EnteringCapture() noexcept;
    EnteringCapture(const EnteringCapture&) = delete;
    EnteringCapture& operator=(const EnteringCapture&) = delete;
    ~EnteringCapture();
};

/// A claim on a whole context, for a capture or for a call that concerns all its streams. Each excludes the other kind.
class ContextClaim : public Listed<ContextClaim> {
public:
    enum class For { capture, all_streams };

    /// A claim for a capture always succeeds, after waiting for the others to end.
    ContextClaim(sys::Context context, For purpose) noexcept;
    ContextClaim(const ContextClaim&) = delete;
    ContextClaim& operator=(const ContextClaim&) = delete;
    ~ContextClaim();

    explicit operator bool() const noexcept { return granted_; }

    static bool exists(sys::Context context, For purpose, const List& claims = List()) noexcept;

private:
    sys::Context context_;
    For purpose_;
    bool granted_ = false;
};

} // namespace latecu::detail
