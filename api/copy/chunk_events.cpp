#include "api/copy/chunk_events.hpp"

#include <algorithm>

namespace latecu::detail {

sys::Event ChunkEvents::of(std::size_t chunk) {
    sys::Event& event = events_[chunk % max_chunks_in_flight];
    if (event == nullptr)
        event = ask<sys::Event, &Driver::EventCreate>(sys::event_disable_timing);
    return event;
}

void ChunkEvents::destroy() noexcept {
    for (const sys::Event event : events_)
        if (event != nullptr)
            call_or_report<&Driver::EventDestroy_v2>(event);
}

Retained<ChunkEvents> ChunkEventCache::take(sys::Context context) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](auto& one) { return one->context() == context; });
    if (found == idle_.end())
        return {};
    Retained<ChunkEvents> events = std::move(*found);
    idle_.erase(found);
    return events;
}

bool ChunkEventCache::has_stale_events() {
    const std::scoped_lock lock(mutex_);
    return std::any_of(idle_.begin(), idle_.end(), [](auto& events) { return events->is_stale(); });
}

void ChunkEventCache::put_back(Retained<ChunkEvents> events) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(events));
}

} // namespace latecu::detail
