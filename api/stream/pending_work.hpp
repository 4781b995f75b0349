// For what the driver would destroy while streams still use it.
#pragma once

#include "api/core/capture.hpp"

#include <memory>
#include <mutex>
#include <vector>

namespace latecu::detail {

/// An event behind each piece of work that uses something. Synchronising the context would be simpler, but would
/// also wait for unrelated streams, and spoil any capture in another thread.
class PendingWork {
public:
    void add(const StreamBase& stream) {
        const std::scoped_lock lock(mutex_);
        std::shared_ptr<Event> event;
        // Work ends roughly in order, so the oldest event is the one to try again. Asking would spoil a capture.
        while (!event && this_thread.capture == nullptr && !events_.empty() && events_.front()->query()) {
            if (events_.front().use_count() == 1 && events_.front()->context() == stream.context())
                event = std::move(events_.front());
            events_.erase(events_.begin());
        }
        if (!event) // GCC's make_shared defines a symbol that would keep a plugin from ever being unloaded.
            event = std::make_unique<Event>(stream.context(), EventOptions{.timing = false});
        event->record(stream);
        events_.push_back(std::move(event));
    }

    void wait() {
        for (const auto& event : snapshot())
            event->synchronize();
    }

private:
    std::vector<std::shared_ptr<Event>> snapshot() {
        const std::scoped_lock lock(mutex_);
        return events_;
    }

    std::mutex mutex_;
    std::vector<std::shared_ptr<Event>> events_;
};

/// A handle that is destroyed only after the work that note_use() heard of.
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
            call_or_report<&Driver::CtxSynchronize>();
        }
        Owned<destroyer>::destroy();
    }

    PendingWork pending_;
};

} // namespace latecu::detail
