// Tracks the queued work that uses an object, for objects that the driver would destroy without waiting for that work.
#pragma once

#include "api/context/context_wait.hpp"
#include "api/core/capture.hpp"
#include "api/core/deferring_mutex.hpp"
#include "api/core/owned.hpp"

#include <deque>
#include <memory>

namespace latecu::detail {

/// Keeps an event after each piece of work that uses something. Synchronising the context would be simpler, but would
/// also wait for unrelated streams, and spoil any capture in another thread.
class PendingWork {
public:
    void add(const StreamBase& stream);

    /// Blocks until the work so far is done, and forgets it.
    void wait();

private:
    /// Shared with the threads that are waiting for them.
    std::deque<std::shared_ptr<Event>> events_;
    DeferringMutex mutex_;
};

/// A handle that is destroyed only after the work that note_use() recorded.
template <auto destroyer>
class OwnedUntilIdle final : public Owned<destroyer> {
public:
    using Owned<destroyer>::Owned;

    void wait_until_idle() override { pending_.wait(); }

    void note_use(const StreamBase& stream) override {
        try {
            if (!is_capturing(stream))
                pending_.add(stream);
        } catch (...) {
            // The work is queued, and nothing marks its end.
            if (this_thread.capture == nullptr)
                static_cast<void>(try_call<&Driver::StreamSynchronize>(stream.native()));
            throw;
        }
    }

private:
    void destroy() noexcept override {
        try {
            pending_.wait();
        } catch (const Error& error) {
            report(error.code(), error.function());
        } catch (const std::bad_alloc&) {
            static_cast<void>(wait_for_context(this->context()).allows_destruction());
        }
        Owned<destroyer>::destroy();
    }

    PendingWork pending_;
};

} // namespace latecu::detail
