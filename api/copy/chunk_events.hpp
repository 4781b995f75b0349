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

inline constexpr std::size_t max_chunks_in_flight = 8;

/// The events of one copy. Their context must be current.
class ChunkEvents final : public Resource {
public:
    using Resource::Resource;

    /// Chunks that cannot be in flight together may share an event.
    sys::Event of(std::size_t chunk);

    Cost cost() const noexcept override { return Cost::quick; }

private:
    void destroy() noexcept override;

    std::array<sys::Event, max_chunks_in_flight> events_{};
};

/// The events that no copy is using.
class ChunkEventCache {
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
