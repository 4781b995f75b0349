#include "api/stream/pending_work.hpp"

#include <vector>

namespace latecu::detail {

void PendingWork::add(const StreamBase& stream) {
    end_postponed(Cost::quick); // The events that earlier calls dropped under the lock.
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Event> event;
    // Work ends roughly in order, so the oldest event is the one to try again. Asking would spoil a capture.
    while (!event && this_thread.capture == nullptr && !events_.empty() && events_.front()->query()) {
        if (events_.front().use_count() == 1 && events_.front()->context() == stream.context())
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
        event->synchronize();

    const std::scoped_lock again(mutex_);
    for (const auto& event : awaited)
        if (!events_.empty() && events_.front() == event)
            events_.pop_front();
}

} // namespace latecu::detail
