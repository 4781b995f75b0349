// The events that tell a staged copy how far the GPU has come.
//
// Making or destroying an event waits for a lock that the driver holds all through a pageable copy of its own, on any
// thread, and takes again at once for the next. Recording and querying do not. So the events are kept for reuse.
#pragma once

#include "api/core/resource.hpp"

#include <array>
#include <mutex>
#include <vector>

namespace latecu::detail {

/// How many chunks of a copy may be under way at once.
inline constexpr std::size_t window = 8;

/// Those of one copy. Their context must be current.
class ChunkEvents final : public Resource {
public:
    using Resource::Resource;

    /// A chunk shares its event with those a window before and after it.
    sys::Event of(std::size_t chunk);

    Cost cost() const noexcept override { return Cost::quick; }

private:
    void destroy() noexcept override;

    std::array<sys::Event, window> events_{};
};

/// The events that no copy is using.
class EventShelf {
public:
    /// Null if there are none of this context.
    Retained<ChunkEvents> take(sys::Context context);

    /// Whether other code has reset the context of any, which destroyed them.
    bool has_stale_events();

    /// This keeps their context alive.
    void put_back(Retained<ChunkEvents> events);

private:
    std::mutex mutex_;
    std::vector<Retained<ChunkEvents>> idle_;
};

} // namespace latecu::detail
