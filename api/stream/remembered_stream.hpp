// The stream that a buffer was made on, kept so that any thread can later wait for it or free the buffer in its order.
#pragma once

#include "api/core/call.hpp"

#include <latecu/stream.hpp>

namespace latecu::detail {

/// A StreamRef that means the same work on every thread. A per-thread default stream can be named only on its own
/// thread, so on any other the legacy stream, which waits for it, stands in.
class RememberedStream {
public:
    RememberedStream() = default;
    explicit RememberedStream(StreamRef stream) noexcept
        : stream_(stream), thread_(stream.native() == sys::stream_per_thread() ? thread_number() : any_thread) {}

    explicit operator bool() const noexcept { return static_cast<bool>(stream_); }

    sys::Stream native() const noexcept {
        return thread_ == any_thread || thread_ == thread_number() ? stream_.native() : sys::stream_legacy();
    }

    StreamRef get() const noexcept {
        StreamRef stream;
        Access::assign(stream, native(), Access::anchor(stream_));
        return stream;
    }

private:
    static constexpr std::size_t any_thread = 0;

    /// Unlike a thread's id, it is never given to a later thread.
    static std::size_t thread_number() noexcept;

    StreamRef stream_;
    std::size_t thread_ = any_thread;
};

} // namespace latecu::detail
