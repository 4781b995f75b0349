// Records, reuses and awaits the events of a PendingWork.
#include "api/stream/pending_work.hpp"

#include <vector>

namespace latecu::detail {
namespace {

/// Portable pinned memory outlives a reset of the other contexts that used it.
bool is_stale(const Event& event) noexcept {
    return Access::anchor(event).resource->is_stale();
}

bool is_done(const Event& event) {
    const RelaxedCaptureMode relaxed;
    return is_stale(event) || event.query();
}

} // namespace

void PendingWork::add(const StreamBase& stream) {
    destroy_deferred(Cost::quick); // The events that earlier calls dropped under the lock.
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Event> event;
    // Work ends roughly in order, so the oldest event is the one to try again. A capturing thread may not ask.
    while (!event && this_thread.capture == nullptr && !events_.empty() && is_done(*events_.front())) {
        if (events_.front().use_count() == 1 && events_.front()->context() == stream.context() &&
            !is_stale(*events_.front()))
            event = std::move(events_.front());
        events_.pop_front();
    }
    if (!event) // GCC's make_shared defines a symbol that would keep a plugin from ever being unloaded.
        event = std::make_unique<Event>(stream.context(), EventOptions{.timing = false});
    event->record(stream);
    events_.push_back(std::move(event));
}

void PendingWork::wait() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<Event>> awaited(events_.begin(), events_.end());
    lock.unlock();
    for (const auto& event : awaited)
        if (!is_stale(*event))
            event->synchronize();

    const std::scoped_lock again(mutex_);
    for (const auto& event : awaited)
        if (!events_.empty() && events_.front() == event)
            events_.pop_front();
}

} // namespace latecu::detail
