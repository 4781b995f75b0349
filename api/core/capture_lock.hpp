// Locks that keep latecu's own calls out of other threads' captures.
//
// Using a stream that is being captured, or waiting for its context, invalidates the capture. Asking first is not
// enough, because a capture may begin between the question and the call. These locks close that gap.
#pragma once

#include "support/listed.hpp"

#include <latecu/sys/types.hpp>

#include <mutex>

namespace latecu::detail {

/// The readers' side of a readers-writer lock: while one is held, latecu brings no stream into a capture. Hold it only
/// around calls that return at once, and only one at a time. Unless a capture is just beginning, it costs two atomic
/// operations.
class SharedCaptureLock {
public:
    SharedCaptureLock() noexcept;
    SharedCaptureLock(const SharedCaptureLock&) = delete;
    SharedCaptureLock& operator=(const SharedCaptureLock&) = delete;
    ~SharedCaptureLock();

    /// Whether using a stream of the current context would join or invalidate a capture, whoever began it.
    bool is_in_capture(sys::Stream stream) const noexcept;
};

/// The writer's side, held around a call that may bring a stream into a capture.
class ExclusiveCaptureLock {
public:
    ExclusiveCaptureLock() noexcept;
    ExclusiveCaptureLock(const ExclusiveCaptureLock&) = delete;
    ExclusiveCaptureLock& operator=(const ExclusiveCaptureLock&) = delete;
    ~ExclusiveCaptureLock();

private:
    std::scoped_lock<std::mutex> writer_;
};

/// A lock on one context, which either any number of captures share, or any number of calls that concern all its
/// streams. Unlike the two above, it may be held for long.
class ContextCaptureLock : public Listed<ContextCaptureLock> {
public:
    enum class For { capture, all_streams };

    /// A capture waits for the lock. A call on all streams only tries, and must test the result.
    ContextCaptureLock(sys::Context context, For purpose) noexcept;
    ContextCaptureLock(const ContextCaptureLock&) = delete;
    ContextCaptureLock& operator=(const ContextCaptureLock&) = delete;
    ~ContextCaptureLock();

    explicit operator bool() const noexcept { return is_held_; }

private:
    bool is_held_for(For purpose, const List& locks = List()) const noexcept;

    sys::Context context_;
    For purpose_;
    bool is_held_ = false;
};

} // namespace latecu::detail
