// What the wrappers need to know about stream capture: whether a stream is being captured, and the calling thread's own
// Graph::capture().
#pragma once

#include "api/core/resource.hpp"

#include <latecu/stream.hpp>

namespace latecu::detail {

/// The capture that a thread is running. It collects what the graph must keep alive.
class Capture {
public:
    virtual void keep_alive(Retained<> resource) = 0;

protected:
    ~Capture() = default;

    /// Destroys what died on this thread during the capture. The capture must be over.
    void destroy_what_died() noexcept;

private:
    friend class Destroyer;

    ResourceList died_;
};

/// Asks the driver, so that it also knows of captures begun outside latecu. The stream's context must be current.
bool is_capturing(const StreamBase& stream);

/// Throws if the stream is being captured: `what` cannot be replayed.
void refuse_if_capturing(const StreamBase& stream, const char* operation, const char* what);

/// Throws if using the legacy stream of the current context would invalidate the capture of a blocking stream.
void refuse_if_legacy_stream_is_captured(const char* operation);

} // namespace latecu::detail
