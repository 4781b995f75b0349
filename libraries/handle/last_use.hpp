// Orders a handle's work when it moves from one stream to another. A handle has state on the device, such as a cuFFT
// plan's work area or a cuRAND generator's seeds, which two streams must not use at once.
#pragma once

#include <latecu/stream.hpp>

#include <cstdint>
#include <optional>

namespace latecu::detail {

/// The id of the capture that a stream is in, or nothing. It is 0 for a capture that the stream can add nothing to: one
/// that is already invalid, or for the legacy stream that of a blocking stream. The stream's context must be current.
std::optional<std::uint64_t> capture_id(StreamRef stream);

/// The end of the work that a handle has queued. It is kept in events, which stay valid if the stream is destroyed.
/// The handle's context must be current in every call.
class LastUse {
public:
    explicit LastUse(ContextRef context);

    /// Notes that the handle's work ends with what is on `stream` now.
    void record(StreamRef stream);

    /// Holds later work on `stream` back until the handle's is done. A capture cannot wait for work outside it, so
    /// this blocks instead if the stream is in a capture that the handle is not in yet. It brings no stream into one.
    void precede(StreamRef stream) const;

private:
    Event queued_;                  ///< After the work that was queued to run.
    Event captured_;                ///< After the work that went into a capture.
    std::uint64_t captured_in_ = 0; ///< The id of that capture.
};

} // namespace latecu::detail
