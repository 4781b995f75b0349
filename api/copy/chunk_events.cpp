#include "api/copy/chunk_events.hpp"

#include <algorithm>

namespace latecu::detail {

sys::Event ChunkEvents::of(std::size_t chunk) {
    sys::Event& event = events_[chunk % window];
    if (event == nullptr)
        event = ask<sys::Event, &Driver::EventCreate>(sys::event_disable_timing);
    return event;
}

unsigned long long ChunkEvents::current_context_id() noexcept {
    unsigned long long id = 0;
    return try_call<&Driver::CtxGetId>(nullptr, &id) == sys::success ? id : 0;
}

void ChunkEvents::destroy() noexcept {
    for (const sys::Event event : events_)
        if (event != nullptr)
            call_or_report<&Driver::EventDestroy_v2>(event);
}

Retained<ChunkEvents> EventShelf::take() {
    const unsigned long long id = ChunkEvents::current_context_id();
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](auto& one) { return one->context_id_ == id; });
    if (found == idle_.end())
        return {};
    Retained<ChunkEvents> events = std::move(*found);
    idle_.erase(found);
    return events;
}

void EventShelf::put_back(Retained<ChunkEvents> events) {
    if (events->context_id_ == 0)
        return;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(events));
}

} // namespace latecu::detail
